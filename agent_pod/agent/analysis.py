"""The analysis of a finished task."""

from agent_pod.agent.agent_context import AgentContext
from agent_pod.agent.history import History
from agent_pod.agent.verifier_input import VerifierInput
from protocol.errors import TapproofError
from protocol.result import Analysis, RunResult
from skills.analysis import NO_MORE_CALLS, default_analysis, model_analysis

MAX_REPORTED_SCREENS = 6


async def analyse_run(context: AgentContext, result: RunResult, history: History) -> Analysis:
    """The reporter's analysis if it can give one, or else one built from the checkpoints."""
    plain = default_analysis(result, tuple(map(context.record.masked, context.record.checkpoints)))
    if not context.spec.explained or result.cause in NO_MORE_CALLS:
        return plain
    context.start_turn("Report", None)
    result = context.record.masked(result.model_copy(update={"analysis": plain}))
    # What went wrong often shows only against an earlier screen. A pass needs no such account.
    screens = history.evidence_screens(limit=MAX_REPORTED_SCREENS) if result.status != "passed" else ()
    seen = VerifierInput.of(screens).text()
    try:
        return await model_analysis(context.client, context.spec.task or context.spec.name, result, seen)
    except TapproofError:
        return plain
