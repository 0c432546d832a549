"""A step, move or finding as a block: its screen, with its account beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from protocol.result import Comparison, Evidence, Finding, Picture, RunResult, StepResult
from protocol.screen import Point
from viewer.pdf.pictures import draw_figure, load_figure
from viewer.pdf.sheet import (
    AMBER,
    BOTTOM,
    GREEN,
    LEFT,
    MAX_LINES,
    RED,
    RULE,
    SOFT,
    WIDTH,
    Colour,
    Sheet,
    Style,
    height_of,
)
from viewer.wording import counted, duration, words

MAX_ITEMS = 20  # Of one step's evidence, heals, findings or moves.
BODY, STRONG, NOTE = Style(), Style("bold", 10.5), Style(size=8.5, colour=SOFT)
LABEL, CODE = Style("bold", 8.5, SOFT), Style("mono", 7)
GRAVE = ("crash", "anr")
_RESOLVERS = {
    "plain": "Plain step, no model",
    "recording": "Recording, no model",
    "match": "Local match, no model",
    "model": "Resolved by a model",
}


def tone(status: str) -> Colour:
    return {"passed": GREEN, "failed": RED, "error": AMBER, "timed_out": AMBER, "unproven": AMBER}.get(status, SOFT)


@dataclass
class Block:
    colour: Colour
    picture: Picture | None = None
    evidence: Sequence[Evidence] = ()
    touch: Sequence[Point] = ()
    indent: float = 0
    wide: float = 85  # The most that its picture takes.
    gallery: Sequence[tuple[str, Picture]] = ()  # Up to three captioned pictures, in a row beneath.
    texts: list[tuple[str, Style, float, int]] = field(default_factory=list)

    def say(self, text: str, style: Style = BODY, gap: float = 0, most: int = MAX_LINES) -> None:
        self.texts.append((text, style, gap, most))

    def list_under(self, label: str, items: Sequence[str]) -> None:
        if items:
            self.say(label, LABEL, 1.8)
        for item in items[:MAX_ITEMS]:
            self.say(item)
        if len(items) > MAX_ITEMS:
            self.say(f"{len(items) - MAX_ITEMS:,} more left out.", NOTE)

    def draw(self, sheet: Sheet, read: Callable[[str], bytes], tall: float = 60, heading: str = "") -> None:
        figure = self.picture and load_figure(self.picture, read, self.wide, tall)
        if self.picture and not figure:
            self.say(f"The screenshot {self.picture.file} is missing or cannot be read.", NOTE, 1.8)
        edge = LEFT + self.indent
        x = edge + 4 + (figure.width + 5 if figure else 0)
        width = LEFT + WIDTH - x
        lines = [line for text, style, gap, most in self.texts for line in sheet.wrap(text, style, width, gap, most)]
        height = max(height_of(lines), figure.height if figure else 0)
        gallery_height = min(tall, 80)
        together = min(height + (gallery_height + 9 if self.gallery else 0), 150)
        if heading:
            sheet.heading(heading, together)
        sheet.need(together)
        page, top = sheet.page, sheet.y
        sheet.box(edge, top, 0.9, min(height, BOTTOM - top), self.colour)
        if figure:
            draw_figure(sheet, figure, edge + 4, top, self.colour, self.evidence, self.touch)
        sheet.set_y(top)
        sheet.flow(lines, x, width)
        sheet.set_y((top + height if sheet.page == page else sheet.y) + 3)
        if self.gallery:
            self._draw_gallery(sheet, read, gallery_height)

    def _draw_gallery(self, sheet: Sheet, read: Callable[[str], bytes], tall: float) -> None:
        figures = [(caption, load_figure(picture, read, 54, tall)) for caption, picture in self.gallery]
        height = 5 + max(figure.height if figure else 5 for _, figure in figures)
        sheet.need(height)
        top = sheet.y
        for column, (caption, figure) in enumerate(figures):
            x = LEFT + 4 + 59 * column
            sheet.set_y(top)
            sheet.flow(sheet.wrap(caption if figure else f"{caption}: cannot be read", LABEL), x)
            if figure:
                draw_figure(sheet, figure, x, top + 5, self.colour, (), ())
        sheet.set_y(top + height + 4)


def _grounds(step: StepResult) -> str:
    if step.proof and step.status in ("passed", "failed"):
        by_code = "Proved by code" if step.status == "passed" else "Checked by code"
        return by_code if step.proof == "proved" else "Judged by a model"
    return _RESOLVERS[step.resolved_by] if step.resolved_by else ""


def _compare(block: Block, comparison: Comparison) -> None:
    outcome = {
        "same": "the same",
        "changed": f"{counted(comparison.changed_pixels, 'pixel')} changed",
        "missing": "there was none",
    }[comparison.outcome]
    accepted = " This look was accepted." if comparison.accepted else ""
    block.list_under("Baseline", [f"{comparison.baseline}: {outcome}.{accepted}"])
    if comparison.outcome == "changed":
        pictures = (("Expected", comparison.expected), ("Actual", comparison.actual), ("Difference", comparison.diff))
        block.picture, block.gallery = None, [(caption, picture) for caption, picture in pictures if picture]
    elif not block.picture:
        block.picture, block.evidence, block.touch = comparison.actual, (), ()


def finding_block(item: Finding) -> Block:
    quiet = item.known or item.kind in ("device", "toast")
    grave = item.kind in GRAVE or item.severity in ("high", "critical")
    block = Block(SOFT if quiet else RED if grave else AMBER, item.picture, wide=50)
    marks = (
        "ANR" if item.kind == "anr" else words(item.kind),
        f"{words(item.severity)} severity" if item.severity and item.severity != "none" else "",
        f"Step {item.step}" if item.step else "",
        "Known: it fails nothing" if item.known else "",
    )
    block.say("  ·  ".join(filter(None, marks)), Style("bold", 8.5, block.colour))
    block.say(item.text, most=8)
    block.say(item.detail, CODE, most=20)
    block.say(item.remedy and f"Remedy: {item.remedy}", most=8)
    block.say(
        "  ·  ".join(filter(None, (item.rule, f"WCAG {', '.join(item.wcag)}" if item.wcag else ""))), NOTE, most=8
    )
    return block


def step_block(result: RunResult, number: int, *, leading: bool = False) -> Block:
    """A `leading` step stands ahead of the others, as the reason for the verdict."""
    step = result.steps[number - 1]
    block = Block(tone(step.status), step.screenshot, step.evidence[:MAX_ITEMS], step.touch)
    marks = (f"Step {number}", words(step.status), _grounds(step), "Healed" if step.healed else "")
    block.say("  ·  ".join(filter(None, marks)), Style("bold", 8.5, block.colour))
    if leading:
        block.say("What was expected" if step.proof else "What was to be done", LABEL, 1.8)
    block.say(step.text, BODY if step.status == "skipped" else STRONG)
    if leading and step.message:
        block.say("What happened", LABEL, 1.8)
    block.say(step.message)
    evidence = [f"{index}. {item.text}" for index, item in enumerate(step.evidence, 1)]
    block.list_under("Evidence" if step.status == "passed" else "What was there", evidence)
    if step.comparison:
        _compare(block, step.comparison)
    block.list_under("Healed", [f"Before: {heal.before}\nAfter: {heal.after}" for heal in step.heals])
    block.list_under("During this step", [item.text for item in result.findings if item.step == number])
    if step.status != "skipped":
        notes = (duration(step.duration_ms), step.moves and counted(len(step.moves), "move"), step.origin)
        block.say("  ·  ".join(str(note) for note in notes if note), NOTE, 1.8)
    return block


def move_blocks(step: StepResult) -> list[Block]:
    """The last moves, which led to the outcome."""
    blocks: list[Block] = []
    for number, move in list(enumerate(step.moves, 1))[-MAX_ITEMS:]:
        block = Block(RULE, move.screenshot, touch=move.touch, indent=6)
        if number > 1 and not blocks:
            block.say(f"{counted(number - 1, 'earlier move')} left out.", NOTE)
        block.say(f"Move {number} of {len(step.moves)}", LABEL)
        block.say(move.text)
        block.say(move.reason, NOTE)
        blocks.append(block)
    return blocks
