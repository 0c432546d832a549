"""Runs a journey again and again, each time with one action broken, to see whether the journey notices."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from agent_pod.context.device_session import DeviceSession, StepHook
from agent_pod.context.settling import wait_until_settled
from agent_pod.context.trace import StepTrace
from agent_pod.exploring.checks import telling_checks
from agent_pod.exploring.requests import READ_METHODS, drop_requests
from agent_pod.steps.dispatch import run_plain_step
from protocol import steps
from protocol.comparisons import ValueCheck
from protocol.device import Device, OutgoingRequest
from protocol.errors import AppFault, Cause, Undecided
from protocol.journey import Journey, SetVariable, Step, flatten
from protocol.mutation import Mutant
from protocol.result import RunResult
from protocol.screen import PageState
from protocol.steps import PlainAction, PlainCheck

MAX_SUGGESTIONS_TRIED = 2
SUGGESTION_SECONDS = 2
MIN_VARIABLE_LENGTH = 4  # A shorter value may be in a path by chance.
# A later step scrolls and hides the keyboard by itself, so a journey cannot tell that one of these did nothing.
_NEVER_BROKEN = (
    steps.LaunchAppStep | steps.ScrollStep | steps.HideKeyboardStep | steps.WaitForStep | PlainCheck | steps.AiCheck
)
# A run that ends for one of these says nothing about the journey.
_NO_VERDICT: tuple[Cause, ...] = (
    *("cancelled", "internal", "device_lost", "device_unavailable", "unreachable"),
    *("install_failed", "model_unavailable", "model_malformed"),
)
_ABOUT_A_CONTROL = steps.StateCheck | steps.ContainsCheck | ValueCheck

Suggestion = Sequence[PlainAction | PlainCheck]
RunWithHook = Callable[[StepHook | None], Awaitable[RunResult]]


@dataclass
class _Action:
    """A step that acted on the app, and what came of it in the unbroken run."""

    step: Step
    checks: list[PlainCheck]
    writes: dict[str, bool] = field(default_factory=dict)  # False for one that got only a 404 or 405.
    fails_read_back: bool = False  # When it does nothing.


def _is_same_write(one: str, other: str) -> bool:
    """A part of a path that has a digit or a variable is often an id, which is another on each run."""

    def parts(write: str) -> list[str]:
        return ["" if re.search(r"\d|\$\{", part) else part for part in write.split("/")]

    return parts(one) == parts(other)


class JourneyMutator:
    """Makes each action of a journey do nothing, and drops each of its write requests, in turn."""

    def __init__(self, journey: Journey, run: RunWithHook, *, drops_writes: bool = True) -> None:
        """`run` runs the journey from a clean start."""
        self._breakable = {id(step) for step in flatten(journey.steps) if not isinstance(step.command, _NEVER_BROKEN)}
        commands = (step.command for step in flatten((*journey.setup, *journey.steps)))
        self._set_variables = [command.name for command in commands if isinstance(command, SetVariable)]
        self._run = run
        self._drops_writes = drops_writes
        self._actions: dict[int, _Action] = {}

    async def mutants(self) -> AsyncGenerator[Mutant, None]:
        """Yield each break with its outcome. Raises `Undecided` unless the journey passes before and after them."""
        unbroken = await self._run(self._watch)
        if unbroken.status != "passed":
            raise Undecided(f"It does not pass as it is: {unbroken.summary}")
        for action in self._actions.values():
            for write in (None, *(action.writes if self._drops_writes else ())):
                yield await self._try(action, write)
        if self._actions and (again := await self._run(None)).status != "passed":
            raise Undecided(
                f"It no longer passes with nothing broken, so its failures prove nothing: {again.summary}",
                "Have it reset the data that it changes, under setup: or teardown:.",
            )

    def _write_name(self, session: DeviceSession, method: str, url: str) -> str:
        """Return the method and path, with `${NAME}` for each value that the journey sets anew on each run."""
        path = session.secrets.mask(unquote(session.secrets.mask(urlsplit(url).path)))
        for name in self._set_variables:
            if len(value := session.variables.get(name, "")) >= MIN_VARIABLE_LENGTH:
                spellings = "[ +_-]".join(map(re.escape, value.split(" ")))  # A name often becomes a slug.
                path = re.sub(spellings, f"${{{name}}}", path, flags=re.IGNORECASE)
        return f"{method} {path}"

    @asynccontextmanager
    async def _watch(self, session: DeviceSession, _: Device, step: Step) -> AsyncIterator[None]:
        if id(step) not in self._breakable:
            yield
            return
        before = await session.screen()
        earlier = session.effects
        yield
        if session.effects is earlier:
            return
        screen = await wait_until_settled(session)
        action = self._actions.setdefault(id(step), _Action(step, await telling_checks(session, before, screen)))
        page = screen.page or PageState()
        for method, url in page.requests:
            if method not in READ_METHODS:
                name = self._write_name(session, method, url)
                action.writes[name] = action.writes.get(name, False) or (method, url) not in page.not_found

    async def _passes(self, action: _Action, *, broken: bool, write: str | None, added: Suggestion = ()) -> bool | None:
        """Run the journey with `added` after the action. Return None if the write to drop was never sent."""
        dropped: list[str] = []

        @asynccontextmanager
        async def hook(session: DeviceSession, device: Device, step: Step) -> AsyncIterator[None]:
            def is_dropped(request: OutgoingRequest) -> bool:
                name = self._write_name(session, request.method, request.url)
                if write and request.kind != "beacon" and _is_same_write(name, write):
                    dropped.append(name)
                    return True
                return False

            is_chosen = step is action.step
            if is_chosen and write:
                await drop_requests(device, is_dropped)
            session.ignores_actions = is_chosen and broken and not write
            try:
                yield
            except AppFault as fault:
                # A control may take a value that the app then ignores, so the later steps are tried too.
                if not (session.ignores_actions and fault.cause == "input_rejected"):
                    raise
                action.fails_read_back = True
            finally:
                session.ignores_actions = False
            if is_chosen and write:
                await wait_until_settled(session)
                await drop_requests(device, None)
            for command in added if is_chosen else ():
                await run_plain_step(session, command, StepTrace(), SUGGESTION_SECONDS)

        result = await self._run(hook)
        if result.cause in _NO_VERDICT:
            raise Undecided(result.summary, cause=result.cause)
        return None if broken and write and not dropped else result.status == "passed"

    async def _try(self, action: _Action, write: str | None) -> Mutant:
        # What the server has no route for stores nothing, so dropping it breaks nothing.
        can_break = write is None or action.writes[write]
        passed = await self._passes(action, broken=True, write=write) if can_break else None
        only_read_back = bool(passed and not write and action.fails_read_back)
        checks = [check for check in action.checks if not (only_read_back and isinstance(check, _ABOUT_A_CONTROL))]
        suggestion = await self._suggest(action, write, checks[:MAX_SUGGESTIONS_TRIED]) if passed else ()
        return Mutant(
            step=action.step.text,
            origin=action.step.origin,
            request=write,
            outcome="not_made" if passed is None else "survived" if passed and not only_read_back else "caught",
            suggestion=tuple(map(str, suggestion)),
            only_read_back=only_read_back,
            writes=bool(action.writes),
        )

    async def _suggest(self, action: _Action, write: str | None, checks: Sequence[PlainCheck]) -> Suggestion:
        """Return steps with which the journey passes as it is, and fails on this break. Both are tried."""
        suggestions: list[Suggestion] = [[check] for check in checks]
        if write:  # A page may show what its server never got, until it is loaded again.
            suggestions += [[steps.ReloadStep(), check] for check in checks]
        for added in suggestions:
            is_caught = await self._passes(action, broken=True, write=write, added=added) is False
            if is_caught and await self._passes(action, broken=False, write=None, added=added):
                return added
        return ()
