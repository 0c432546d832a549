"""Sets up Jinja, and renders self-contained pages."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from viewer import formatting
from viewer.screen_map import screen_map

_HERE = Path(__file__).parent


def _printable(value: object) -> object:
    return formatting.printable(value) if type(value) is str else value


def _inline(*names: str) -> Markup:
    """Join static files. Inlined modules share one scope, so their imports of each other are removed."""
    code = "".join((_HERE / "static" / name).read_text(encoding="utf-8") for name in names)
    return Markup(re.sub(r'(?m)^import \{.*\} from "\.\.?/.*";\n', "", code))


def _csp_source(code: str) -> str:
    """Return the CSP source that allows exactly this style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'" if code else "'none'"


@cache
def templates() -> Environment:
    shared = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shared.filters.update(
        pluralize=formatting.pluralize,
        csp_source=_csp_source,
        duration=formatting.format_duration,
        explain_status=formatting.explain_status,
        utc_time=formatting.format_time,
        cause=formatting.format_cause,
        origin=formatting.format_origin,
        screen_map=screen_map,
        humanize=formatting.humanize,
    )
    return shared


def compile_templates(*names: str) -> None:
    """Compile these templates, and all that they extend, import or include."""
    environment = templates()
    waiting = list(names)
    for name in waiting:
        source = Path(environment.get_template(name).filename or "").read_text(encoding="utf-8")
        waiting += set(re.findall(r'{% (?:extends|from|import|include) "(.+?)"', source)) - set(waiting)


def render_page(template: str, styles: tuple[str, ...], scripts: tuple[str, ...] = (), **values: object) -> str:
    """Render a page with its `styles` and `scripts` from static/ inlined."""
    return templates().get_template(template).render(style=_inline(*styles), script=_inline(*scripts), **values)
