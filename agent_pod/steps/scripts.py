"""The steps of a Maestro flow that only run JavaScript."""

import re

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.trace import StepTrace
from formats.maestro.scope import COPIED
from formats.maestro.values import is_true
from formats.text import one_line
from formats.variables import fill, variable_names
from protocol.errors import AppFault, BadInput
from protocol.journey import AssertTrue, RunScript, Step
from protocol.result import Evidence
from protocol.selectors import MaestroSelector
from protocol.steps import VisibleCheck
from protocol.targets import quote

_NO_TEXT = re.compile(r'(undefined|null|NaN)\Z|\[object |\{"')
_NO_ANSWER = {"[object Function]": "a function, which was not called", "[object Promise]": "a promise"}


async def bind_scripts(session: DeviceSession, step: Step, trace: StepTrace) -> None:
    """Evaluate the ${…} of a step, so that its command can be filled in."""
    await session.scripts.bind(step.scripts)
    trace.message = session.scripts.take_log()


def refuse_empty_selector(session: DeviceSession, step: Step) -> None:
    """Refuse a check that could not fail, because a variable or a script in its selector came to nothing."""
    if not (isinstance(check := step.command, VisibleCheck) and isinstance(check.target.selector, MaestroSelector)):
        return
    for written in (check.target.selector.text or "", check.target.selector.id or ""):
        values = [session.variables.get(name, "") for name in variable_names(written)]
        is_blank = values and not fill(written, session.variables).replace(".*", "").strip()
        if is_blank or (check.negated and any(map(_NO_TEXT.match, values))):
            remedy = "Check the spelling of its names, and that an earlier step sets them."
            raise BadInput("A ${…} in this check is empty, undefined or no text, so the check could not fail.", remedy)


async def run_script(session: DeviceSession, script: RunScript, trace: StepTrace) -> None:
    if script.source:
        await session.scripts.run(script.source, script.file)
        trace.message = session.scripts.take_log()
    # Its requests may change what the app shows, so to Maestro it is an action.
    session.acted_at = session.now()
    session.invalidate_screen()


def assert_true(session: DeviceSession, check: AssertTrue, trace: StepTrace) -> None:
    def shown(text: str) -> str:
        return quote(one_line(session.secrets.mask(text), 200))

    value = fill(check.condition, session.variables)
    copied = session.variables.get(COPIED) if "copiedText" in check.written else None
    detail = "" if copied is None else f" The copied text is {shown(copied)}."
    if value in _NO_ANSWER:
        raise BadInput(f"{check.written} is {_NO_ANSWER[value]}, so this check could not fail.")
    trace.proof = "proved"
    if not is_true(value) or value == "NaN":  # Maestro would take NaN for true.
        raise AppFault(f"Expected {check.written} to be true, but it is {shown(value)}.{detail}")
    if check.can_fail:
        trace.evidence = (Evidence(text=f"It is {shown(value)}.{detail}"),)
    else:
        trace.proof = None
