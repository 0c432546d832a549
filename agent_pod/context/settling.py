"""When a state counts: once the last action's work is over. Plain, replayed and judged checks all wait here."""

import asyncio
import io
from collections.abc import Awaitable, Callable

from agent_pod.context.device_session import ALLOW_REMEDY, DeviceSession
from agent_pod.context.stability import BLANK, MOSTLY_STABLE_SECONDS, StabilityTracker, content
from protocol.actions import PressKey
from protocol.errors import AppFault, TapproofError, Undecided
from protocol.screen import Screen

# A state that has held this long counts, whatever still goes on. It outlasts a timer of 1.5 s.
MAX_SETTLE_SECONDS = 1.65
MAX_SLOW_SETTLE_SECONDS = 5  # The same, while a slow machine has yet to run such a timer.
# A phone does not show its requests and timers, so there a state counts only this long after a touch or key.
BLIND_SETTLE_SECONDS = 0.8
BLANK_SECONDS = 2.0
LATE_CONTENT_SECONDS = 10  # A timer that is due sooner may yet fill a blank screen.


def _blind_wait(session: DeviceSession, since: float) -> float:
    """How long after `since` a device that cannot see pending work is still given for it."""
    if session.maestro or session.info.sees_pending_work or not session.effects.is_input:
        return 0
    return max(0, session.acted_at + BLIND_SETTLE_SECONDS - since)


def _is_working(session: DeviceSession, screen: Screen, held_since: float, reply_seconds: float) -> bool:
    if session.maestro:
        return False
    limit = MAX_SLOW_SETTLE_SECONDS if screen.reacting else MAX_SETTLE_SECONDS
    return bool(
        _blind_wait(session, session.observed_at)
        or (screen.busy and not session.skips_settling and session.observed_at - held_since < limit)
        or (screen.waiting_for_reply and session.observed_at - session.acted_at < reply_seconds)
    )


async def wait_for_state(
    session: DeviceSession,
    timeout: float,
    holds: Callable[[Screen], object],
    *,
    confirm: Callable[[Screen], Awaitable[object]] | None = None,
    meanwhile: Callable[[Screen], Awaitable[object]] | None = None,
    is_loading_state: Callable[[Screen], bool] = lambda _: False,
    needs_reply: bool = False,
) -> Screen | None:
    """Return a screen on which `holds` is still true when the last action's work is over, or None at the timeout.

    `confirm` is a costlier test, such as a pixel check, for that screen alone. `meanwhile` gets the earlier screens on
    which it holds. A state of which `is_loading_state` is true is meant to pass, and counts at once.

    With `needs_reply`, requests are waited for until the timeout: an app may show a value at once, and take it back
    when its server refuses it.
    """
    held_since: float | None = None
    first = True

    def is_holding() -> bool:
        return held_since is not None

    async for screen in session.poll(timeout, longer=is_holding):
        if not holds(screen):
            held_since = None
        else:
            held_since = held_since or (session.acted_at if first else session.observed_at)
            if is_loading_state(screen) or not _is_working(session, screen, held_since, timeout * needs_reply):
                if confirm is None or await confirm(screen):
                    if confirm and screen.waiting_for_reply and not is_loading_state(screen):
                        session.effects.unconfirmed.append(holds)
                    return screen
                held_since = None
            elif wait := _blind_wait(session, session.now()):
                await asyncio.sleep(wait)
            elif meanwhile:
                await meanwhile(screen)
        first = False
    return None


async def wait_until_settled(session: DeviceSession, reply_seconds: float = 0) -> Screen:
    """Return the screen once the last action's work is over. With nothing pending, it does not wait."""
    screen = await wait_for_state(session, reply_seconds, lambda _: True, needs_reply=True)
    assert screen
    return screen


async def wait_for_absence(
    session: DeviceSession,
    timeout: float,
    is_present: Callable[[Screen], Awaitable[object]] | None = None,
    *,
    what: str = "it is absent",
    late_timers: bool = True,
) -> Screen | None:
    """Return a screen from which an absence can be proved, or None if `is_present` still holds at the timeout.

    Such a screen is the app's own, is stable, and none of the last action's timers is due before the timeout.
    If none comes, it raises an error that begins "Could not prove that `what`".
    """
    stability = StabilityTracker(session.info)
    deadline = session.now() + timeout
    present = False
    rested = False
    unstable = ""

    # The timeout is for the thing to go. Showing that it stays away may take a little longer.
    def may_still_settle() -> bool:
        stuck = present or screen.busy or screen.unreadable or screen.interruption
        return not stuck and session.now() < deadline + 2 * MOSTLY_STABLE_SECONDS

    async for screen in session.poll(timeout, longer=may_still_settle):
        present = bool(is_present and await is_present(screen))
        if present:
            stability.reset()
            continue
        unstable = stability.unstable_reason(screen)
        rested |= not unstable
        if rested and screen.waiting_for_reply and session.now() >= deadline:
            unstable = ""  # It is polling, and has shown nothing in all that time.
        timer_due = screen.timer_due is not None and session.now() + screen.timer_due < deadline
        if unstable or (timer_due and late_timers and not session.maestro):
            continue
        if error := interruption_error(session, screen):
            if screen.interruption and screen.interruption.cause == "unproven" and session.now() < deadline:
                continue  # Another app's dialog may go by itself.
            raise error
        return screen
    if present:
        return None
    undecided = Undecided(f"Could not prove that {what}: {unstable or 'the page has a timer running'}.")
    raise interruption_error(session, screen) or blank_error(session, screen) or undecided


def interruption_error(session: DeviceSession, screen: Screen) -> TapproofError | None:
    """The error for a screen that is not the app's own, if it is such a screen."""
    if (interruption := screen.interruption) is None:
        return None
    if interruption.cause != "load_failed":
        return Undecided(f"The app is not showing: {interruption.reason}.", cause=interruption.cause)
    if session.maestro:
        return None
    return AppFault(f"The app shows an error page: {interruption.reason}.", ALLOW_REMEDY, cause="load_failed")


def fault_or_interruption(session: DeviceSession, fault: TapproofError) -> TapproofError:
    """The fault, or else the error to raise in its place if the app was not showing and so is not to blame."""
    error = session.last_screen and interruption_error(session, session.last_screen)
    return error if error and error.status == "error" and fault.cause not in ("crash", "anr") else fault


def blank_error(session: DeviceSession, screen: Screen) -> AppFault | None:
    """The failure for a screen that the last touch or key left blank, with nothing loading."""
    effects = session.effects
    if session.maestro or not effects.is_input or effects.action in (PressKey("back"), PressKey("power")):
        return None
    if StabilityTracker(session.info).unstable_reason(screen) != BLANK or screen.interruption or not screen.image:
        return None
    if screen.timer_due is not None and screen.timer_due < LATE_CONTENT_SECONDS:
        return None
    if effects.before is None or not effects.before.visible or screen.foreground == "about:blank":
        return None
    from PIL import Image

    from agent_pod.screen.contrast import has_contrast

    image = Image.open(io.BytesIO(screen.image))
    system_bars = 0 if session.info.platform == "web" else image.height // 12
    if has_contrast(image, (0, system_bars, image.width, image.height - system_bars)):
        return None  # It shows something that is no element, such as a picture.
    return AppFault("The last action left the screen blank, with nothing loading.", cause="load_failed")


async def wait_for_last_action(session: DeviceSession, timeout: float) -> None:
    """Before a run passes, give its last action the time to crash the app, fail a request or blank the screen."""
    if session.maestro or not session.effects.is_input:
        return
    screen = await wait_until_settled(session, timeout)
    if (lost := interruption_error(session, screen)) and lost.cause == "unreachable":
        raise lost
    if session.effects.request_failed and not all(holds(screen) for holds in session.effects.unconfirmed):
        raise AppFault("The app took back what a check had seen, when its request was refused.")
    if blank_error(session, screen):
        async for screen in session.poll(max(timeout, BLANK_SECONDS)):
            if content(screen):
                return
        if error := blank_error(session, screen):
            raise error
