"""The MCP tools that drive a device without a model. Calling agents read the tools' docstrings."""

from collections.abc import Sequence
from typing import Annotated, get_args

from mcp.types import CallToolResult
from pydantic import Field

from endpoints.mcp import arguments as a
from endpoints.mcp.context import ToolContext
from endpoints.mcp.results import (
    MAX_TEXT_CHARS,
    ScreenFilter,
    image_content,
    screen_text,
    steps_text,
    tool_result,
    unsuccessful_steps,
)
from endpoints.mcp.steps import loop_step, parse_flow, plain_step, replace_element_numbers
from formats.grammar import key_named
from formats.text import one_line
from formats.variables import variable_names
from protocol.actions import KeyName
from protocol.errors import BadInput
from protocol.journey import DEFAULT_MAX_ITERATIONS, Group, Loop, Step, flatten
from protocol.lease import DeviceLease, LeaseStepResult
from protocol.result import StepResult
from protocol.screen import Screen
from protocol.steps import PressKeyStep, TypeStep
from protocol.targets import Target, quote

MAX_STEPS_PER_CALL = 200
MAX_LOG_LINE_CHARS = 2000
LITERAL_PASSWORD_NOTE = (
    "Note: a password was typed as it is, and would be saved so. Pass it in secrets, and type ${ITS_NAME}."
)


def _typed_bare_password(step: Step, stepped: LeaseStepResult) -> bool:
    bare = isinstance(step.command, TypeStep) and not any(variable_names(result.text) for result in stepped.results)
    return bare and any(element.focused and element.password and element.value for element in stepped.screen.elements)


def _without_decisions(step: Step, results: Sequence[StepResult]) -> list[StepResult]:
    """Leave out conditions. They are recorded as passed whether true or false, which would mislead an agent."""
    deciding = {
        one.text
        for one in flatten([step])
        if isinstance(one.command, Loop) or (isinstance(one.command, Group) and one.command.when)
    }
    kept = [result for result in results if result.status != "passed" or result.text not in deciding]
    return kept or [StepResult(text="Nothing needed doing", status="passed")]


async def show_screen(lease: DeviceLease, screen: Screen, shown: ScreenFilter = "content") -> str:
    await lease.show(screen)
    return screen_text(screen, shown)


class DeviceTools:
    """Tools that run plain steps on a device session (a lease), and read its screen and its log."""

    def __init__(self, tool_context: ToolContext) -> None:
        self._context = tool_context

    async def do_step(
        self, session_id: a.SessionId, step: str, timeout: a.Timeout = None, image: a.WithImage = False
    ) -> CallToolResult:
        """Do a plain step, or several, one to a line, and show the new screen. The first that fails stops the rest.
        X may also be #7, for element 7 of the last screen shown.{grammar}"""
        lease = await self._context.leases.leased(session_id)
        lines = [line.strip().removeprefix("- ") for line in step.splitlines() if line.strip()]
        if not 0 < len(lines) <= MAX_STEPS_PER_CALL:
            raise BadInput(f"Give between 1 and {MAX_STEPS_PER_CALL} steps, one to a line.")
        named = (replace_element_numbers(line, lambda number: self._target(lease, number)) for line in lines)
        return await self._run_steps(lease, [plain_step(line, timeout) for line in named], image)

    async def press_key(self, session_id: a.SessionId, key: str, image: a.WithImage = False) -> CallToolResult:
        """Press a key, such as enter, back, home, tab, dpad_down, dpad_center or volume_up, and show the new screen."""
        if (name := key_named(key.strip().lower().removeprefix("keycode_").removeprefix("remote "))) is None:
            raise BadInput(f"There is no key {key!r}.", f"Use one of: {', '.join(get_args(KeyName))}.")
        return await self._run_one(session_id, plain_step(str(PressKeyStep(key=name))), image)

    async def check_visible(self, session_id: a.SessionId, text: str, timeout: a.Timeout = None) -> CallToolResult:
        """Check that these whole words are on the screen, perhaps inside a longer text. If not, it is an error."""
        return await self._run_one(session_id, plain_step(f"Verify the screen contains {quote(text)}", timeout))

    async def check_focused(self, session_id: a.SessionId, text: str, timeout: a.Timeout = None) -> CallToolResult:
        """Check that the focused element has these whole words. If not, it is an error."""
        return await self._run_one(session_id, plain_step(f"[?focused] {quote(text)}", timeout))

    async def run_loop(
        self,
        session_id: a.SessionId,
        action: Annotated[str, Field(description="A plain step, such as Scroll down, or a key's name.")],
        until: Annotated[str, Field(description='Words on the screen, or a check such as "Play" is focused.')],
        max: Annotated[int, Field(ge=1, le=1000)] = DEFAULT_MAX_ITERATIONS,
        image: a.WithImage = False,
    ) -> CallToolResult:
        """Repeat an action until a condition holds, and show the new screen. Needing more than max rounds fails."""
        key = key_named(action.strip())
        return await self._run_one(
            session_id, loop_step(str(PressKeyStep(key=key)) if key else action, until, max), image
        )

    async def run_flow(self, session_id: a.SessionId, yaml: str, image: a.WithImage = False) -> CallToolResult:
        """Do the steps of a journey or a Maestro flow, or a bare YAML list of either's steps, from the session's
        current screen, and show the new one. The session's page or app stands in for the one that the YAML names."""
        lease = await self._context.leases.leased(session_id)
        journey = parse_flow(lease.spec, yaml)
        return await self._run_steps(lease, journey.steps, image, journey.teardown, journey.allow)

    async def capture_hierarchy(self, session_id: a.SessionId, filter: ScreenFilter = "content") -> CallToolResult:
        """Show the screen as a numbered list. content: what a person can read now. focus: the focused element and
        its neighbours. all: off-screen, covered and system elements too, with ids and bounds."""
        lease = await self._context.leases.leased(session_id)
        return tool_result(await show_screen(lease, await lease.observe(), filter))

    async def capture_screenshot(self, session_id: a.SessionId) -> CallToolResult:
        """Show the screen as an image. Use it for looks and layout: capture_hierarchy is cheaper for content."""
        screen = await (await self._context.leases.leased(session_id)).observe()
        return tool_result(f"Screen of {screen.width}x{screen.height}", await image_content(screen.image))

    async def read_log(
        self,
        session_id: a.SessionId,
        contains: Annotated[str, Field(description="Only lines with this text, such as error or /api/.")] = "",
        last: Annotated[int, Field(ge=1, le=2000)] = 100,
    ) -> CallToolResult:
        """Show the latest lines of a page's console and of its network requests, or of an app's logcat."""
        log = await (await self._context.leases.leased(session_id)).read_log()
        lines = [one_line(line, MAX_LOG_LINE_CHARS) for line in log.splitlines() if contains.lower() in line.lower()]
        # The newest lines matter most, and a text that is too long is cut at its end.
        shown = "\n".join(lines[-last:])[-(MAX_TEXT_CHARS - 100) :]
        return tool_result(
            f"The last {len(shown.splitlines())} of {len(lines)} lines:\n{shown}" if lines else "No lines."
        )

    def _target(self, lease: DeviceLease, number: int) -> Target:
        """Describe an element of the screen that the agent last saw. On a newer screen its number may differ."""
        screen = lease.shown
        describe = self._context.describe
        if screen is None or describe is None:
            raise BadInput("Numbers cannot be used here.", "Name the element by its text, in quotes.")
        for element in screen.elements:
            if element.index == number:
                return describe(element, screen)
        raise BadInput(f"The last screen shown has no element {number}.", f'For a text, write "#{number}" in quotes.')

    async def _run_one(self, session_id: str, step: Step, image: bool = False) -> CallToolResult:
        return await self._run_steps(await self._context.leases.leased(session_id), [step], image)

    async def _run_steps(
        self,
        lease: DeviceLease,
        steps: Sequence[Step],
        image: bool,
        teardown: Sequence[Step] = (),
        allow: Sequence[str] = (),
    ) -> CallToolResult:
        done: list[LeaseStepResult] = []
        results: list[StepResult] = []
        for part in (steps, teardown):
            for number, step in enumerate(part, 1):
                more = number < len(part) or (part is steps and bool(teardown))
                done.append(await lease.step(step, allow=allow, more=more))
                results += _without_decisions(step, done[-1].results)
                if unsuccessful_steps(done[-1].results) and (rest := [later.text for later in part[number:]]):
                    results += [StepResult(text=text, status="skipped") for text in await lease.mask(rest)]
                    break
        toasts = (toast for one in done for toast in one.toasts)
        findings = (f for one in done for f in one.findings)
        screen = done[-1].screen
        bare = any(_typed_bare_password(step, one) for step, one in zip(steps, done, strict=False))
        notes = [LITERAL_PASSWORD_NOTE] if bare else []
        text = "\n".join([steps_text(results, toasts, findings), *notes, "", await show_screen(lease, screen)])
        pictures = [await image_content(screen.image)] if image else []
        return tool_result(text, *pictures, failed=bool(unsuccessful_steps(results)))
