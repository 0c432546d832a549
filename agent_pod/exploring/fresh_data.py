"""Changes the steps to a bug so that they do without the walk's data, which a server with fresh data lacks."""

from dataclasses import replace
from urllib.parse import urlsplit

from agent_pod.exploring.bug_replays import BugReplays, Replay
from agent_pod.exploring.episode import History, Interaction, trace_of
from agent_pod.exploring.values import is_free_text

MAX_STORED_INPUTS = 8


def back_to_start(history: History) -> Interaction:
    """Opens the page on which the history began."""
    return Interaction("open", value=urlsplit(history[0].address)._replace(scheme="", netloc="").geturl())


async def _on_another_row(replays: BugReplays, best: Replay) -> Replay:
    """Use another row in place of one that the walk stored, also in the later steps that have its name."""
    route = trace_of(best.history)
    for row in best.rows[:1]:
        used = route[row.step]
        for other in row.others:
            later = (replace(one, key=one.key.replace(row.control.name, other.name)) for one in route[row.step + 1 :])
            replay = await replays.run((*route[: row.step], Interaction.on(other, used.kind, used.value), *later))
            if replay and len(replay.rows) < len(best.rows):
                return await _on_another_row(replays, replay)
    return best


async def _with_stored_values(replays: BugReplays, best: Replay) -> Replay:
    """Enter each stored value without which the bug does not show."""
    inputs = sorted(best.inputs.values(), key=lambda one: -one.before_step)  # So that the earlier places stay.
    for one in inputs[:MAX_STORED_INPUTS]:
        route = trace_of(best.history)
        before, after = route[: one.before_step], route[one.before_step :]
        if await replays.run((*before, one.fresh, *after)) is None:
            best = await replays.run((*before, one.stored, *after)) or best
    return best


async def _twice_if_a_name_was_taken(replays: BugReplays, best: Replay) -> Replay:
    """Steps that store a name may fail only because the walk has stored it before. They must then store it twice."""
    history = best.history
    types_a_name = any(one.kind == "type" and is_free_text(one.value) for one in trace_of(history))
    if replays.is_unique or not (types_a_name and any(outcome.writes for outcome in history)):
        return best
    replays.is_unique = True
    route = trace_of(history)
    twice = None if await replays.run(route) else await replays.run((*route, back_to_start(history), *route))
    replays.is_unique = twice is not None
    return twice or best


async def for_fresh_data(replays: BugReplays, best: Replay) -> History:
    best = await _on_another_row(replays, best)
    best = await _with_stored_values(replays, best)
    return (await _twice_if_a_name_was_taken(replays, best)).history
