"""Decides an `if` or a `while`. It asks how things stand now, where a check waits for them to come right."""

from agent_pod.steps.checks import holds_now
from agent_pod.steps.maestro import comes_true
from agent_pod.steps.pilot import Pilot
from agent_pod.steps.trace import Trace
from protocol.journey import Condition
from protocol.variables import fill_all


async def holds(pilot: Pilot, condition: Condition, trace: Trace, timeout: float) -> bool:
    if condition.within:
        return await comes_true(pilot, condition, condition.within, trace, timeout) != condition.negated
    answer = condition.platform in (None, pilot.info.platform)
    if answer and condition.checks:
        # At rest, or the answer would depend on how fast the app is today.
        trace.screen = screen = await pilot.rest(timeout)
        answer = all(holds_now(pilot, fill_all(check, pilot.variables), screen) for check in condition.checks)
    return answer != condition.negated
