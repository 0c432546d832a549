"""The sections of the PDF, in the order in which a reader wants them."""

from collections import Counter
from collections.abc import Callable, Sequence

from protocol.result import Analysis, RunResult
from viewer.pdf.blocks import BODY, CODE, GRAVE, LABEL, NOTE, Block, finding_block, move_blocks, step_block, tone
from viewer.pdf.fonts import PACKAGES
from viewer.pdf.sheet import AMBER, LEFT, SOFT, TOP, WHITE, WIDTH, Sheet, Style
from viewer.suite import fault_number
from viewer.wording import counted, duration, meaning, moment, printable, words

MAX_PICTURES = 120
MAX_LISTED = 100  # Of findings, checkpoints or recommendations.
MAX_LOG_LINES = 1000
MAX_PAGES = 150  # Past this no further step is begun.


def _facts(result: RunResult) -> list[tuple[str, str]]:
    usage = result.usage
    statuses = Counter(words(step.status).lower() for step in result.steps)
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return [
        ("Target", result.target),
        ("Device", result.device),
        ("Journey", result.source or ""),
        ("Started", moment(result.started_at) if result.started_at else ""),
        ("Took", duration(result.duration_ms)),
        ("Attempt", str(result.attempt) if result.attempt > 1 else ""),
        ("Steps", ", ".join(f"{count:,} {status}" for status, count in statuses.items()) or "No step ran"),
        ("Model", f"{counted(usage.model_calls, 'call')}, {tokens}" if usage.model_calls else "Not used"),
    ]


class Document:
    def __init__(self, result: RunResult, read: Callable[[str], bytes]) -> None:
        self._result, self._read, self._sheet = result, read, Sheet()

    def render(self, facts: Sequence[tuple[str, str]], logs: Sequence[str]) -> bytes:
        result, sheet = self._result, self._sheet
        sheet.set_title(printable(f"{words(result.status)}: {result.name[:200]}"))
        sheet.set_creator("Tapproof")
        self._verdict()
        for label, value in (*_facts(result), *facts):
            if value:
                sheet.row(sheet.wrap(label, Style(colour=SOFT), 28), sheet.wrap(value, BODY, WIDTH - 30))
        if fault := fault_number(result):
            heading = "The step that failed" if result.status == "failed" else "Where the run ended"
            step_block(result, fault, leading=True).draw(sheet, self._read, 105, heading)
        if result.analysis:
            self._analysis(result.analysis)
        self._findings()
        self._steps()
        self._last_screen()
        self._log("The session's log", logs)
        self._app_log()
        if sheet.lacking:
            sheet.heading("About this file")
            lacking = counted(len(sheet.lacking), "character")
            self._say(f"No installed font has {lacking} of this report. Each stands as its code: [U+...].", NOTE)
            self._say(f"The Debian packages {PACKAGES} cover most scripts.", NOTE)
        return sheet.finish(f"Tapproof  ·  {words(result.status)}  ·  Run {result.id}")

    def _say(self, text: str, style: Style = BODY, gap: float = 1) -> None:
        self._sheet.flow(self._sheet.wrap(text, style, gap=gap))

    def _label(self, text: str) -> None:
        self._sheet.need(20)
        self._say(text, LABEL, 2.5)

    def _left_out(self, total: int, noun: str) -> None:
        if total > MAX_LISTED:
            self._say(f"{counted(total - MAX_LISTED, f'more {noun}')} left out.", NOTE)

    def _verdict(self) -> None:
        result, sheet = self._result, self._sheet
        sheet.box(LEFT, TOP, WIDTH, 21, tone(result.status))
        sheet.set_y(TOP + 2.5)
        sheet.flow(sheet.wrap(words(result.status), Style("bold", 20, WHITE)), LEFT + 5)
        sheet.flow(sheet.wrap(meaning(result), Style(size=10, colour=WHITE)), LEFT + 5)
        sheet.set_y(TOP + 25)
        sheet.flow(sheet.wrap(result.name, Style("bold", 15), most=4))
        marks = (
            result.cause and f"Cause: {words(result.cause).lower()}",
            result.flaky and "Flaky",
            result.helped and "Helped by a person",
            any(step.healed for step in result.steps) and "Healed",
        )
        self._say("  ·  ".join(mark for mark in marks if mark), Style("bold", 8.5, AMBER))
        self._say(result.summary)
        if result.answer:
            self._label("Answer")
            self._say(result.answer, gap=0)
        sheet.set_y(sheet.y + 4)

    def _analysis(self, analysis: Analysis) -> None:
        sheet = self._sheet
        sheet.heading("Analysis", 24)
        severity = "" if analysis.severity == "none" else f"{words(analysis.severity)} severity. "
        author = "a model" if analysis.written_by == "model" else "code"
        self._say(f"{severity}Written by {author}, after the verdict.", NOTE, 0)
        self._say(analysis.summary)
        if analysis.checkpoints:
            self._label("Checkpoints")
        for point in analysis.checkpoints[:MAX_LISTED]:
            account = sheet.wrap(point.text, BODY, WIDTH - 30, most=8)
            account += sheet.wrap(point.reason, NOTE, WIDTH - 30, most=8)
            sheet.row(sheet.wrap(words(point.status), Style("bold", colour=tone(point.status))), account)
        self._left_out(len(analysis.checkpoints), "checkpoint")
        if analysis.explanation:
            self._label("Explanation")
            self._say(analysis.explanation, gap=0)
        if analysis.recommendations:
            self._label("Recommendations")
        for number, advice in enumerate(analysis.recommendations[:MAX_LISTED], 1):
            sheet.row(sheet.wrap(f"{number}.", BODY), sheet.wrap(advice, BODY, WIDTH - 7, most=8), 7)
        self._left_out(len(analysis.recommendations), "recommendation")

    def _findings(self) -> None:
        findings = sorted(self._result.findings, key=lambda item: (item.kind not in GRAVE, item.known))
        for index, item in enumerate(findings[:MAX_LISTED]):
            finding_block(item).draw(self._sheet, self._read, 35, "" if index else counted(len(findings), "finding"))
        self._left_out(len(findings), "finding")

    def _steps(self) -> None:
        result, sheet = self._result, self._sheet
        ranked: list[tuple[int, int, Block]] = []
        for number, step in enumerate(result.steps, 1):
            rank = 0 if step.status != "passed" or step.healed else 1 if step.proof else 2
            ranked.append((rank, number, step_block(result, number)))
            ranked += [(3 if rank else 1, number, block) for block in move_blocks(step)]
        shown = dropped = 0
        for *_, block in sorted(ranked, key=lambda item: (item[0], -item[1])):
            wanted = bool(block.picture) + len(block.gallery)
            if shown + wanted > MAX_PICTURES:
                block.picture, block.gallery, dropped = None, (), dropped + wanted
            else:
                shown += wanted
        for index, (_, number, block) in enumerate(ranked):
            if sheet.page > MAX_PAGES:
                self._say(f"Steps {number:,} to {len(result.steps):,} are left out. The HTML report has all.", NOTE)
                break
            block.draw(sheet, self._read, heading="" if index else "Steps")
        if dropped:
            left_out = counted(dropped, "picture")
            self._say(f"{left_out} left out: failures, heals, checks and later steps came first.", NOTE)

    def _last_screen(self) -> None:
        result = self._result
        # A pass, or a step that went wrong, already shows the screen that matters.
        fault = fault_number(result)
        if result.last_screenshot and result.status != "passed" and not (fault and result.steps[fault - 1].screenshot):
            block = Block(SOFT, result.last_screenshot)
            block.say("The screen when the run ended.")
            block.draw(self._sheet, self._read, 105, "The last screen")

    def _app_log(self) -> None:
        if name := self._result.log:
            try:
                lines = self._read(name).decode(errors="replace").splitlines()
            except OSError:
                lines = [f"The file {name} is missing."]
            self._log("The app's log", lines)

    def _log(self, title: str, lines: Sequence[str]) -> None:
        """Its end, which is what explains a failure."""
        if not lines:
            return
        self._sheet.heading(title)
        if len(lines) > MAX_LOG_LINES:
            self._say(f"The first {len(lines) - MAX_LOG_LINES:,} of {len(lines):,} lines are left out.", NOTE, 0)
        for line in lines[-MAX_LOG_LINES:]:
            self._sheet.flow(self._sheet.wrap(line, CODE, most=4))
