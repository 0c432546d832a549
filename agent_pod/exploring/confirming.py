"""Writes a bug's steps as a journey, and runs it as a user would, to see that it fails."""

from collections.abc import AsyncIterator

from agent_pod.exploring.bug_replays import BugReplays, Replay
from agent_pod.exploring.episode import History, Outcome, trace_of
from agent_pod.exploring.fresh_data import back_to_start, for_fresh_data
from agent_pod.exploring.sightings import SeenBug, names_earlier_data
from agent_pod.exploring.trials import Trials
from formats.text import contains_words, one_line
from formats.variables import escape
from protocol.exploration import BugOutcome, ExploredJourney
from protocol.steps import OpenUrlStep

MAX_FALLBACKS = 3
MAX_SPARE_STEPS = 6
_TITLES = {
    "crash": "No crash",
    "hang": "No hang",
    "exception": "No exception",
    "server_error": "No server error",
    "dead_link": "No dead link",
    "blank_screen": "No blank screen",
    "leaked_value": "No leaked value",
    "check": "A check holds",
}
_CAUSES = {"crash": "crash", "exception": "crash", "server_error": "crash", "hang": "anr"}


def journey_to(bug: SeenBug, history: History) -> ExploredJourney:
    """The journey that fails on this bug, and gets past any other on its way."""
    problem = bug.problem_after(history)
    steps = [str(command) for outcome in history for command in outcome.commands]
    others = (one for outcome in history for one in outcome.problems if one.allow and not bug.is_same_bug(one))
    # An entry whose words are all in this problem's text would allow this one too.
    allow = {one.allow: None for one in others if not all(contains_words(problem.text, w) for w in one.allow.split())}
    when = f"after {steps[-1][0].lower()}{steps[-1][1:]}" if steps else "on the first screen"
    check = [str(problem.check)] if problem.check else []
    name = one_line(f"{_TITLES[problem.kind]} {when}", 80)
    return ExploredJourney(name=name, steps=(*steps, *check), allow=tuple(allow))


async def _fails(trials: Trials, bug: SeenBug, history: History) -> bool:
    """Whether the journey fails, and in the way of this bug."""
    problem = bug.problem_after(history)
    result = await trials.run(trials.journey_of(journey_to(bug, history)))
    if result.status != "failed" or trials.safety.held_back:
        return False
    if problem.check:
        return [step.text for step in result.steps if step.status == "failed"] == [str(problem.check)]
    return result.cause == _CAUSES.get(problem.kind, "load_failed")


def _after_storing(bug: SeenBug, history: History) -> History:
    """Steps that also store what the bug most likely needs. They cannot be shrunk, since the server keeps that."""
    first = bug.histories[0]
    if any(outcome.writes for outcome in first[:-1]) or (write := bug.last_write) is None:
        return first
    back = back_to_start(write)
    return *write, Outcome(back, "", [OpenUrlStep(url=escape(back.value))]), *history


async def _candidates(replays: BugReplays, best: Replay | None) -> AsyncIterator[History]:
    """The shortest steps come first. They may have used up left-over data, so longer ones follow."""
    longer = [replay for replay in reversed(replays.found) if replay is not best][:MAX_FALLBACKS]
    for replay in (best, *longer) if best else ():
        yield await for_fresh_data(replays, replay)
    for history in replays.bug.starts:
        yield history


async def _without_spare_steps(trials: Trials, replays: BugReplays, history: History) -> History:
    """Leave out the last few values, if the bug still shows twice in a row, and so not by left-over data."""
    settings = [at for at, outcome in enumerate(history[:-1]) if outcome.interaction.sets_a_value]
    for at in settings[::-1][:MAX_SPARE_STEPS]:
        if replay := await replays.run(trace_of((*history[:at], *history[at + 1 :]))):
            shorter = await for_fresh_data(replays, replay)
            is_sound = not (replays.bug.was_harmless(shorter) or names_earlier_data(shorter))
            if is_sound and len(shorter) < len(history) and await _fails(trials, replays.bug, shorter):
                history = shorter
    return history


async def confirm(trials: Trials, replays: BugReplays, best: Replay | None) -> tuple[BugOutcome, History]:
    """Return what is known of the bug, and the steps for its journey."""
    bug = replays.bug
    is_shortest = True
    async for history in _candidates(replays, best):
        if not await _fails(trials, bug, history):
            is_shortest = False
            continue
        if bug.was_harmless(history):
            storing = _after_storing(bug, history)
            return "needs_data", storing if await _fails(trials, bug, storing) else history
        if names_earlier_data(history):
            return "needs_data", history
        return "confirmed", history if is_shortest else await _without_spare_steps(trials, replays, history)
    # The app's own word that it has failed leaves no doubt, unlike a reading of its screen.
    is_certain = _CAUSES.get(bug.problems[0].kind) == "crash" and bug.episodes + len(replays.found) > 1
    return "unsteady" if is_certain else "not_repeated", bug.histories[0]
