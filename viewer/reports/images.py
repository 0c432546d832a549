"""Embeds a run's screenshots in a page, each only once."""

import base64
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from markupsafe import Markup

from protocol.exploration import Exploration
from protocol.result import Picture, RunResult, StepResult


@dataclass(frozen=True)
class PageImage:
    """A screenshot that a page defines once, and then refers to by its id."""

    id: str
    uri: Markup
    width: int
    height: int


def pictures_of(steps: Iterable[StepResult]) -> Iterator[Picture | None]:
    for step in steps:
        yield step.screenshot
        yield from (move.screenshot for move in step.moves)
        if (comparison := step.comparison) and comparison.outcome != "same":
            yield from (comparison.expected, comparison.actual, comparison.diff)


def pictures_of_exploration(found: Exploration) -> Iterator[Picture | None]:
    yield from (screen.screenshot for screen in found.screens)
    yield from (bug.screenshot for bug in (*found.bugs, *found.not_repeated))


def _pictures(result: RunResult) -> Iterator[Picture | None]:
    yield from pictures_of_exploration(result.exploration) if result.exploration else pictures_of(result.steps)
    yield from (finding.picture for finding in result.findings)
    yield result.last_screenshot


def embed_images(result: RunResult, read_file: Callable[[str], bytes]) -> dict[str, PageImage]:
    """Return the images by file name. Equal files share one, and a file that cannot be read has none."""
    by_content: dict[bytes, PageImage] = {}
    images: dict[str, PageImage] = {}
    for name, picture in {picture.file: picture for picture in _pictures(result) if picture}.items():
        try:
            content = read_file(name)
        except OSError:
            continue
        if content not in by_content:
            kind = "png" if content.startswith(b"\x89PNG") else "jpeg"
            uri = Markup(f"data:image/{kind};base64,{base64.b64encode(content).decode()}")
            by_content[content] = PageImage(f"image-{len(by_content) + 1}", uri, picture.width, picture.height)
        images[name] = by_content[content]
    return images
