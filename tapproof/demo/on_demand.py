"""The shop for a gateway's dashboard: started at the first click, and kept until the gateway ends."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import NoReturn

from endpoints.run_request import RunRequest, parse_run_request
from formats.journey_reader import read_journey
from formats.yaml_reader import YamlNode, read_documents
from tapproof.demo.server import JOURNEYS, PASSWORD, serve_shop

_DEFECTS = {"sound": (), "broken": ("wrong-total",)}
_JOURNEY = "checkout.journey.yaml"


def _runs_no_other(node: YamlNode) -> NoReturn:
    raise node.error("The demo's journey must be whole in one file.")


@contextmanager
def shops_on_demand() -> Iterator[Callable[[str], RunRequest]]:
    urls: dict[str, str] = {}
    lock = threading.Lock()

    def checkout(shop: str) -> RunRequest:
        with lock:
            if shop not in urls:
                urls[shop] = running.enter_context(serve_shop(_DEFECTS[shop]))
        # Read under its bare name, so that a failure does not say all of where Tapproof is installed.
        (document,) = read_documents((JOURNEYS / _JOURNEY).read_text(encoding="utf-8"), _JOURNEY)
        options = {"url": urls[shop], "secrets": {"PASSWORD": PASSWORD}}
        journey = read_journey(document, _runs_no_other).spec["journey"]
        return parse_run_request(SimpleNamespace(defaults={"platform": "web"}), options=options | {"journey": journey})

    with ExitStack() as running:
        yield checkout
