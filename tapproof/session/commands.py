"""Carries out the commands of one session, and words their answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_pod.screen.boxes import draw_boxes
from agent_pod.steps.target_generator import generate_target
from endpoints.mcp.steps import replace_element_numbers
from formats.files import write_atomically
from formats.screen_text import render_screen
from formats.text import one_line
from protocol.errors import BadInput
from protocol.screen import Screen
from protocol.targets import Target
from tapproof.project_files import journey_name
from tapproof.stepper import has_check
from tapproof.studio.editor import StudioEditor
from tapproof.suite import outputs


@dataclass(frozen=True)
class Answer:
    """What a command prints, and its exit code."""

    text: str
    code: int = outputs.PASSED
    is_error: bool = False


class SessionCommands:
    """The studio's editor, as text."""

    def __init__(self, editor: StudioEditor) -> None:
        self._editor = editor
        self._shown: Screen | None = None

    async def screen(self, image: Path | None = None) -> Answer:
        screen = self._shown = await self._editor.stepper.lease.observe()
        if image:
            if screen.image is None:
                raise BadInput("There is no screenshot: the window is protected.")
            outputs.make_folder(image.parent)
            with outputs.writing(image):
                image.write_bytes(draw_boxes(screen))
        return Answer(f"Screen {one_line(screen.foreground, 300)}\n{render_screen(screen)}")

    def _target_of(self, number: int) -> Target:
        """Describe an element of the screen that was last printed. On a newer screen its number may differ."""
        for element in self._shown.elements if self._shown else ():
            if element.index == number and self._shown:
                return generate_target(element, self._shown)
        raise BadInput(f"The last screen shown has no element {number}.", f'For a text, write "#{number}" in quotes.')

    async def step(self, texts: Sequence[str], variables: Mapping[str, str]) -> Answer:
        editor = self._editor
        editor.planner.settings |= variables
        editor.planner.secrets |= {name: variables[name] for name in variables.keys() & editor.planner.secrets.keys()}
        lines = []
        code = outputs.PASSED
        texts = [replace_element_numbers(text, self._target_of) for text in texts]
        for number, text in enumerate(texts, 1):
            try:
                await editor.add(text, more=number < len(texts))
            except BadInput as error:  # The steps before it have run, and the caller must know that.
                lines.append(f"REFUSED: {error}")
                code = outputs.BAD_INPUT
                break
            if failure := editor.progress.failure:
                lines += [f"{failure.result.status.upper()}: {failure.result.text}", f"  {failure.result.message}"]
                lines += [f"  Did you mean: {correction.text}" for correction in failure.corrections]
                code = outputs.APP_FAILED if failure.result.status == "failed" else outputs.OTHER
                break
            lines.append(f"PASSED: {editor.mask(editor.document.draft.steps[-1].text)}")
            lines += [f"  Toast: {one_line(toast, 300)}" for toast in editor.progress.toasts]
        if code != outputs.PASSED and number < len(texts):
            lines.append(f"Steps not run: {len(texts) - number}.")
        if editor.progress.checks:
            lines += ["Checks for what changed:", *(f"  {check}" for check in editor.progress.checks)]
        return Answer("\n".join([*lines, "", (await self.screen()).text]), code)

    def save(self, path: Path, overwrite: bool) -> Answer:
        if path.suffix.lower() not in (".yaml", ".yml"):
            raise BadInput(f"{path.name} is not the name of a journey.", "End it in .journey.yaml.")
        if path.exists() and not overwrite:
            raise BadInput(f"{path} exists already.", "Choose another name, or add --overwrite.")
        planner = self._editor.planner.for_file(path)
        texts = [step.text for step in self._editor.document.draft.steps]
        draft = planner.new_draft(journey_name(path)).splice(0, 0, texts)
        text = planner.text_to_save(draft)
        job = planner.plan(draft)
        outputs.make_folder(path.parent)
        with outputs.writing(path):
            write_atomically(path, text.encode())
        remarks = [f"Saved {path}", "", text.rstrip()]
        if not has_check(job):
            remarks.append("\nIt has no check, so it would pass whatever the app showed. Add a Verify step.")
        if secrets := planner.used_secrets(draft):
            remarks.append(f"\nTo run it, set {', '.join(secrets)} in the environment or in .env.")
        return Answer("\n".join(remarks))
