"""Makes sure that a touch that is meant for one element reaches that one, or none."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from agent_pod.devices.browser.frames import PageFrame
from agent_pod.devices.browser.snapshot import PageSnapshot
from agent_pod.devices.browser.tab import Tab
from protocol import actions
from protocol.actions import ElementMoved, TargetedAction

OUTCOME_SECONDS = 5
RELEASE_SECONDS = 0.2


@asynccontextmanager
async def guard_hit_target(tab: Tab, snapshot: PageSnapshot, touch: TargetedAction) -> AsyncIterator[None]:
    """Wrap the sending of `touch`. The page itself checks it as it arrives, so no shift can come in between."""
    own = snapshot.frame_of(touch.on)
    point = touch.start if isinstance(touch, actions.Drag) else touch.point
    if own is None or own.frame.tab is not tab.target:
        raise ElementMoved
    inner = [placed.frame for placed in snapshot.frames.values() if placed.frame.parent] if own.frame.parent else []
    frames = [tab.frame, *inner]
    touches = 2 if isinstance(touch, actions.DoubleTap) else 1
    clicks = isinstance(touch, actions.Tap | actions.DoubleTap)
    # Asked for ahead of the touch, since a page that it sends elsewhere takes no more questions.
    outcomes = {_ask(frame, "guardNextTouch", touch.on, touches, clicks): frame for frame in frames}
    try:
        # Each answer also shows that the guard before it is in place.
        under, *_ = await asyncio.gather(*(_ask(f, "isUnder", touch.on, point) for f in frames), return_exceptions=True)
        if under is not True:
            raise ElementMoved
        yield
        done, _ = await asyncio.wait(outcomes, timeout=OUTCOME_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        # With no outcome it may have arrived, and so is not sent again.
        if any(not outcome.exception() and outcome.result() is False for outcome in done):
            raise ElementMoved
    finally:
        if releases := [_ask(frame, "endGuard") for outcome, frame in outcomes.items() if not outcome.done()]:
            await asyncio.wait(releases, timeout=RELEASE_SECONDS)


def _ask(frame: PageFrame, function: str, *arguments: object) -> asyncio.Task[Any]:
    """Start a call. It fails if the document goes, which matters only to whoever still waits for it."""
    task = asyncio.create_task(frame.call(function, *arguments))
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    return task
