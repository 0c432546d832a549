"""What the studio does: it records into a journey, runs its steps, and edits them."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent_pod.authoring.checks import Background, checks_after
from agent_pod.authoring.device import reading_session
from agent_pod.authoring.inspector import Correction, corrections
from agent_pod.authoring.step_recorder import StepRecorder
from formats.journey_draft import JourneyDraft
from formats.secrets import Secrets, looks_secret
from formats.variables import fill_all
from protocol.actions import Action
from protocol.errors import BadInput
from protocol.journey import Step
from protocol.result import StepResult
from protocol.targets import Target
from tapproof.project_files import keep_in_dotenv
from tapproof.stepper import DraftPlanner, JourneyStepper, StepOutcome, steps_of
from tapproof.studio.document import JourneyDocument
from tapproof.suite.jobs import Job


@dataclass(frozen=True)
class Failure:
    """The step at which a run stopped. A typed step that is not in the journey has no `step_id`."""

    step_id: int | None
    text: str
    result: StepResult
    corrections: list[Correction]


@dataclass
class _Recording:
    """A recorder, and the place of its steps in the draft."""

    recorder: StepRecorder
    start: int
    length: int = 0


@dataclass
class Progress:
    """What has come of the steps since the app was last started."""

    results: dict[int, StepResult] = field(default_factory=dict)  # By the id of a draft's step.
    recorded: set[int] = field(default_factory=set)
    running: int | None = None
    failure: Failure | None = None
    checks: list[str] = field(default_factory=list)  # On offer for the last action.
    warning: str = ""
    background: Background = field(default_factory=Background)
    toasts: tuple[str, ...] = ()  # Of the last step that ran.
    passed: JourneyDraft | None = None  # It has passed from a clean start, with no help.


class StudioEditor:
    """Every page that is open shows this one editor. It does one thing at a time."""

    def __init__(self, document: JourneyDocument, planner: DraftPlanner, stepper: JourneyStepper, folder: Path) -> None:
        self.document = document
        self.planner = planner
        self.stepper = stepper
        self.progress = Progress()
        self.is_recording = not document.draft.steps
        self.activity = ""  # What keeps the device busy.
        self.listeners: set[Callable[[], None]] = set()
        self._folder = folder
        self._recording: _Recording | None = None
        self._lock = asyncio.Lock()
        self._worker: asyncio.Task[object] | None = None
        stepper.pod.manual_control.performer = self._on_input

    def mask(self, text: str) -> str:
        """Put names in place of the secrets in words that come from the screen."""
        return Secrets(self.stepper.lease.variables()[1] | self.planner.secrets | self._typed_secrets).mask_written(
            text
        )

    @property
    def _typed_secrets(self) -> dict[str, str]:
        return self._recording.recorder.secrets if self._recording else {}

    def unkept_secrets(self) -> dict[str, str]:
        """Return the secrets that the journey names, and that a later run would not find."""
        used = self.planner.used_secrets(self.document.draft) | self._typed_secrets
        return {name: value for name, value in used.items() if self.planner.settings.get(name) != value}

    def notify(self) -> None:
        for listener in self.listeners:
            listener()

    @asynccontextmanager
    async def _turn(self, activity: str = "") -> AsyncIterator[None]:
        """Have the journey and the device to oneself. Steps that were recorded until now are final."""
        if self.activity:
            raise BadInput("Steps are running.", "Stop them first.")
        async with self._lock:
            self.activity = activity
            self._worker = asyncio.current_task() if activity else None
            try:
                if self._recording:
                    await self._recording.recorder.finish()
                    self.planner.secrets |= self._typed_secrets
                    self._recording = None
                self.notify()
                yield
            finally:
                self.activity = ""
                self._worker = None
                self.progress.running = None
                self.notify()

    # Recording.

    async def _on_input(self, action: Action) -> None:
        if self.activity:
            raise BadInput("Steps are running, so that was not sent.")
        async with self._lock:
            self.progress.failure = None
            self.progress.checks = []
            self.notify()
            if not self.is_recording:
                await self.stepper.device.perform(action)
                return
            if self._recording is None:
                env, secrets = self.stepper.lease.variables()
                passwords = {name: value for name, value in self.planner.settings.items() if "PASS" in name}
                known = {name: value for name, value in passwords.items() if looks_secret(name)} | env | secrets
                recorder = StepRecorder(self.stepper.device, known | self.planner.secrets, self._show_recorded)
                self._recording = _Recording(recorder, self.document.position)
            await self._recording.recorder.perform(action)

    def _show_recorded(self) -> None:
        if (recording := self._recording) is None:
            return
        texts = recording.recorder.steps
        end = recording.start + len(texts)
        draft = self.document.draft.splice(recording.start, recording.start + recording.length, texts)
        self.document.change(draft, end, undoable=len(texts) > recording.length)
        recording.length = len(texts)
        self.progress.recorded.update(step.id for step in draft.steps[recording.start : end])
        self.progress.checks = recording.recorder.checks
        self.progress.warning = recording.recorder.warning
        self.notify()

    async def set_recording(self, on: bool) -> None:
        async with self._turn():
            self.is_recording = on

    async def add_offered_check(self, text: str) -> None:
        """Add a check without running it. It was proved when it was offered, and a toast may have gone since."""
        if text not in self.progress.checks:
            raise BadInput("The screen has changed since that check was offered.")
        if self._recording:
            self._recording.recorder.add_check(text)
            return
        async with self._turn():
            self._keep(self.document.draft.splice(self.document.position, self.document.position, [text]))
            self.progress.recorded.add(self.document.draft.steps[self.document.position - 1].id)
            self.progress.checks.remove(text)

    # Editing.

    def _keep(self, draft: JourneyDraft) -> None:
        self.document.change(draft, self.document.position + 1)

    async def insert(self, text: str) -> None:
        """Add a step without running it."""
        async with self._turn():
            self.progress.failure = None
            self._keep(self.planner.with_step(self.document.draft, self.document.position, text))

    async def edit(self, step_id: int, text: str) -> None:
        async with self._turn():
            document = self.document
            index = document.draft.index_of(step_id)
            with suppress(BadInput):  # A step may name a variable that is yet to be set.
                text = self.planner.with_step(document.draft, index, text).steps[index].text
            draft = document.draft.edit(index, text)
            self.planner.check_syntax(draft)
            if draft != document.draft:
                self._forget(step_id)
            document.change(draft, document.position)

    async def delete(self, step_id: int) -> None:
        async with self._turn():
            document = self.document
            index = document.draft.index_of(step_id)
            self._forget(step_id)
            document.change(document.draft.delete(index), document.position - (index < document.position))

    async def move(self, step_id: int, to: int) -> None:
        async with self._turn():
            document = self.document
            document.change(document.draft.move(document.draft.index_of(step_id), to), document.position)

    async def place(self, position: int) -> None:
        async with self._turn():
            self.progress.checks = []
            self.document.change(self.document.draft, position)

    async def undo(self) -> None:
        async with self._turn():
            before = {step.id: step for step in self.document.draft.steps}
            self.document.undo()
            for step in self.document.draft.steps:
                if before.get(step.id) != step:
                    self._forget(step.id)
            self.progress.failure = None

    def _forget(self, step_id: int) -> None:
        progress = self.progress
        progress.results.pop(step_id, None)
        progress.recorded.discard(step_id)
        progress.checks = []
        if progress.failure and progress.failure.step_id == step_id:
            progress.failure = None

    # The file.

    async def save(self, overwrite: bool) -> None:
        async with self._turn():
            self.document.save(overwrite)

    async def reload(self) -> None:
        async with self._turn():
            self.document.reload()
            self.progress = Progress()

    async def keep_secrets(self) -> None:
        async with self._turn():
            secrets = self.unkept_secrets()
            keep_in_dotenv(self._folder, secrets)
            self.planner.settings |= secrets

    async def follow_file(self) -> None:
        """Load an edit that was made elsewhere, unless that would lose one made here."""
        document = self.document
        try:
            if not self.activity and document.has_new_version() != document.changed_elsewhere:
                document.changed_elsewhere = not document.changed_elsewhere
                self.notify()
            if document.changed_elsewhere and document.is_saved and not self.activity:
                await self.reload()
        except BadInput as error:  # It is read again until it has been mended.
            self.progress.warning = f"The file was changed elsewhere, and cannot be loaded. {error}"
            self.notify()

    # Running.

    def stop(self) -> None:
        if self._worker:
            self._worker.cancel()

    async def restart(self) -> None:
        async with self._turn("Starting the app"):
            await self._start(self.planner.plan(self.document.draft))

    async def run(self, start: int, stop: int, restart: bool) -> None:
        """Run the steps from `start` up to `stop`, until one does not pass."""
        async with self._turn("Starting the app" if restart else "Running"):
            document = self.document
            draft = document.draft
            job = self.planner.plan(draft)
            if restart:
                await self._start(job)
            self.activity = "Running"
            self.is_recording = False
            stop = min(stop, len(draft.steps))
            for index in range(start, stop):
                step = draft.steps[index]
                document.position = index
                self.progress.running = step.id
                if not await self._run_step(job, draft, index, step.id, more=index + 1 < stop):
                    return
                document.position = index + 1
            if restart and draft.steps and (start, stop) == (0, len(draft.steps)):
                self.progress.passed = draft

    async def add(self, text: str, more: bool = False) -> bool:
        """Run a typed step at once, and keep it if it passes. With `more`, another follows at once."""
        async with self._turn("Running"):
            index = self.document.position
            try:
                draft = self.planner.with_step(self.document.draft, index, text)
                passed = await self._run_step(self.planner.plan(draft), draft, index, None, more)
            except BadInput as error:  # The step is on no line of the file yet.
                raise BadInput(self._without_line(error)) from None
            if passed:
                self._keep(draft)
            return passed

    def _without_line(self, error: BadInput) -> str:
        return re.sub(rf"^{re.escape(str(self.document.path))}:\d+: ", "", str(error))

    async def _start(self, job: Job) -> None:
        self.progress = Progress()
        self.document.position = 0
        self.notify()
        await self.stepper.start(job)

    async def _run_step(self, job: Job, draft: JourneyDraft, index: int, step_id: int | None, more: bool) -> bool:
        progress = self.progress
        progress.failure = None
        progress.passed = None
        progress.warning = ""
        offered, progress.checks = progress.checks, []
        self.notify()
        step = steps_of(job)[index]
        device = self.stepper.device
        before = device.last_screen if more else await device.peek()
        before = before and progress.background.added_to(before)
        actions_before = device.action_count
        try:
            outcome = await self.stepper.run(job, step, more)
        except BadInput as error:
            if step_id is None:
                raise
            outcome = StepOutcome((StepResult(text=step.text, status="error", message=self._without_line(error)),))
        progress.toasts = outcome.toasts
        progress.results[draft.steps[index].id] = outcome.failure or _summary(step, outcome)
        if outcome.failure:
            progress.failure = Failure(step_id, draft.steps[index].text, outcome.failure, self._corrections(step))
        elif device.action_count == actions_before:
            progress.checks = [check for check in offered if check != step.text]
        elif before and device.last_screen and not more:
            checks = await checks_after(reading_session(device), before, device.last_screen, outcome.toasts)
            progress.checks = [check for check in checks if self.mask(check) == check]
        return outcome.failure is None

    def _corrections(self, step: Step) -> list[Correction]:
        target = getattr(step.command, "target", None)
        screen = self.stepper.device.last_screen
        if not (isinstance(target, Target) and screen) or getattr(step.command, "negated", False):
            return []
        env, secrets = self.stepper.lease.variables()
        with suppress(BadInput):  # A variable has no value.
            fixes = corrections(step.text, fill_all(target, env | secrets), screen)
            return [fix for fix in fixes if self.mask(fix.text + fix.summary) == fix.text + fix.summary]
        return []


def _summary(step: Step, outcome: StepOutcome) -> StepResult:
    """Return one result for a step that passed, whatever steps it holds."""
    if len(outcome.results) == 1:
        return outcome.results[0]
    return StepResult(text=step.text, status="passed", duration_ms=sum(one.duration_ms for one in outcome.results))
