"""A step as a block: its screen, with its account beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from protocol.result import Evidence, Picture, RunResult, StepResult
from protocol.screen import Point
from viewer.pdf.pictures import draw_figure, load_figure
from viewer.pdf.sheet import AMBER, BOTTOM, GREEN, LEFT, RED, RULE, SOFT, WIDTH, Colour, Sheet, Style, height_of
from viewer.wording import counted, duration, words

MAX_ITEMS = 20  # Of one step's evidence, heals, findings or moves.
BODY, STRONG, NOTE = Style(), Style("bold", 10.5), Style(size=8.5, colour=SOFT)
LABEL = Style("bold", 8.5, SOFT)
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
    texts: list[tuple[str, Style, float]] = field(default_factory=list)

    def say(self, text: str, style: Style = BODY, gap: float = 0) -> None:
        self.texts.append((text, style, gap))

    def list_under(self, label: str, items: Sequence[str]) -> None:
        if items:
            self.say(label, LABEL, 1.8)
        for item in items[:MAX_ITEMS]:
            self.say(item)
        if len(items) > MAX_ITEMS:
            self.say(f"{len(items) - MAX_ITEMS:,} more left out.", NOTE)

    def draw(self, sheet: Sheet, read: Callable[[str], bytes], tall: float = 60, heading: str = "") -> None:
        figure = self.picture and load_figure(self.picture, read, 85, tall)
        if self.picture and not figure:
            self.say(f"The screenshot {self.picture.file} is missing or cannot be read.", NOTE, 1.8)
        edge = LEFT + self.indent
        x = edge + 4 + (figure.width + 5 if figure else 0)
        width = LEFT + WIDTH - x
        lines = [line for text, style, gap in self.texts for line in sheet.wrap(text, style, width, gap)]
        height = max(height_of(lines), figure.height if figure else 0)
        if heading:
            sheet.heading(heading, min(height, 120))
        sheet.need(min(height, 120))
        page, top = sheet.page, sheet.y
        sheet.box(edge, top, 0.9, min(height, BOTTOM - top), self.colour)
        if figure:
            draw_figure(sheet, figure, edge + 4, top, self.colour, self.evidence, self.touch)
        sheet.set_y(top)
        sheet.flow(lines, x, width)
        sheet.set_y((top + height if sheet.page == page else sheet.y) + 4)


def _grounds(step: StepResult) -> str:
    if step.proof and step.status in ("passed", "failed"):
        by_code = "Proved by code" if step.status == "passed" else "Checked by code"
        return by_code if step.proof == "proved" else "Judged by a model"
    return _RESOLVERS[step.resolved_by] if step.resolved_by else ""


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
    block.list_under("Healed", [f"Before: {heal.before}\nAfter: {heal.after}" for heal in step.heals])
    block.list_under("During this step", [item.text for item in result.findings if item.step == number])
    if step.status != "skipped":
        notes = (duration(step.duration_ms), step.moves and counted(len(step.moves), "move"), step.origin)
        block.say("  ·  ".join(str(note) for note in notes if note), NOTE, 1.8)
    return block


def move_blocks(step: StepResult) -> list[Block]:
    """The last moves, which led to the outcome."""
    blocks = []
    for number, move in list(enumerate(step.moves, 1))[-MAX_ITEMS:]:
        block = Block(RULE, move.screenshot, touch=move.touch, indent=6)
        if number > 1 and not blocks:
            block.say(f"{counted(number - 1, 'earlier move')} left out.", NOTE)
        block.say(f"Move {number} of {len(step.moves)}", LABEL)
        block.say(move.text)
        block.say(move.reason, NOTE)
        blocks.append(block)
    return blocks
