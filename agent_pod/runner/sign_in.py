"""A journey's `state`: signs in once, and gives later runs the same cookies and storage until they have expired.

A state is a secret. It stays in the memory of one worker or pod, so no two runs use one sign-in at the same time.
"""

import hashlib
import json
import re
from collections.abc import AsyncIterator, MutableMapping
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from cachetools import TTLCache

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.context.settling import wait_for_state
from agent_pod.context.trace import StepTrace
from agent_pod.runner.journey_executor import JourneyExecutor
from agent_pod.steps.checks import check_holds_now
from agent_pod.steps.conditions import evaluate_condition
from formats.variables import fill_all, fill_url, variable_names
from protocol.actions import ClearState, Launch, StopApp
from protocol.device import WebDevice
from protocol.errors import AppFault, BadInput, TapproofError, Undecided
from protocol.journey import SignInState, StepCondition, flatten
from protocol.spec import RunSpec
from protocol.steps import AiAction

IDLE_SECONDS = 3600
MAX_STORED_LENGTH = 50_000_000
MAX_MASKED_TOKENS = 50
MAX_TOKEN_LENGTH = 4096
_TOKEN = re.compile(r"[A-Za-z0-9_.~%+=-]{20,}")

SavedStates = MutableMapping[str, str]


def new_saved_states() -> SavedStates:
    return TTLCache(MAX_STORED_LENGTH, IDLE_SECONDS, getsizeof=len)


def state_key(state: SignInState, spec: RunSpec, variables: dict[str, str], owner: str) -> str:
    """A digest of all that decides who is signed in, and where. It is the same for journeys that sign in alike."""
    steps = list(flatten(state.steps))
    commands = [
        (step.command.model_dump_json(exclude={"steps", "otherwise", "teardown"}), len(step.children)) for step in steps
    ]
    inputs: list[object]
    if any(isinstance(step.command, AiAction) for step in steps):  # A model may use what the step does not name.
        inputs = [sorted(variables.items()), spec.context]
    else:
        inputs = [variables.get(name) for text, _ in commands for name in variable_names(text)]
    site = urlsplit(fill_url(spec.url or "", variables))[:2]
    parts = [owner, site, spec.profile, spec.display.model_dump(), commands, state.check.model_dump_json(), inputs]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _tokens(saved: str) -> list[str]:
    """The values in a state that look like tokens, those of cookies first."""
    state = json.loads(saved)
    values = [cookie["value"] for cookie in state["cookies"]]
    values += [item["value"] for origin in state["origins"].values() for item in origin["localStorage"]]
    values += [json.dumps(origin["databases"]) for origin in state["origins"].values()]
    found = dict.fromkeys(_TOKEN.findall(" ".join(values)))
    return [token for token in found if len(token) <= MAX_TOKEN_LENGTH and re.search(r"\d", token)][:MAX_MASKED_TOKENS]


class SignIn:
    """Gets one run's browser signed in."""

    def __init__(
        self,
        state: SignInState,
        browser: WebDevice,
        session: DeviceSession,
        record: RunRecord,
        executor: JourneyExecutor,
        timeout: float,
    ) -> None:
        self._state = state
        self._browser = browser
        self._session = session
        self._record = record
        self._executor = executor
        self._timeout = timeout
        self._check = f"`{str(state.check).removeprefix('Verify ')}`"

    @asynccontextmanager
    async def signed_in(self, states: SavedStates, key: str) -> AsyncIterator[None]:
        """Enter on a blank page, signed in. The state is kept for the next run unless it is found to have expired."""
        saved = states.pop(key, None)
        reused = saved is not None and await self._reuse(saved)
        if not reused:
            saved = await self._sign_in()
        if saved and not self._record.helped:
            with suppress(ValueError):  # It is too large to keep.
                states[key] = saved
        await self._session.perform(StopApp())
        self._browser.forget_console_errors()  # A check of the console must not depend on which run signed in.
        try:
            yield
        except AppFault as fault:
            if reused and fault.cause not in ("crash", "anr") and await self._has_expired_since():
                states.pop(key, None)
                raise Undecided(
                    f"{fault.message} That may not be the app's fault, since the saved sign-in ended during the run.",
                    "Run it again: it will sign in afresh.",
                ) from None
            raise

    async def _reuse(self, saved: str) -> bool:
        self._mask(saved)
        async with self._record.step("Reuse the saved sign-in") as trace:
            trace.resolved_by = "plain"
            await self._browser.restore_state(saved)
            with suppress(AppFault, Undecided):  # An app may answer a stale cookie in any way.
                if await self._holds_at_start(trace):
                    return True
            trace.skipped = True
            trace.message = f"It has expired: {self._check} does not hold."
        return False

    async def _sign_in(self) -> str | None:
        session = self._session
        async with self._record.step("Open the app to sign in") as trace:
            trace.resolved_by = "plain"
            await session.perform(ClearState())
            if await self._holds_at_start(trace):
                raise BadInput(
                    f"The check of state:, {self._check}, holds even before signing in.",
                    'Name something that only a signed-in user sees, such as "Sign out".',
                )
        variables = dict(session.variables)
        await self._executor.run_steps(self._state.steps)
        session.variables.clear()  # A run that reuses the sign-in would not have what its steps set.
        session.variables.update(variables)
        async with self._record.step("Save the sign-in") as trace:
            trace.resolved_by = "plain"
            check = fill_all(self._state.check, variables)
            await wait_for_state(session, self._timeout, lambda screen: check_holds_now(session, check, screen))
            if saved := await self._browser.save_state():
                self._mask(saved)
            else:
                trace.message = "The browser could not read its storage, so the next run signs in again."
            if not await self._holds_at_start(trace):
                raise Undecided(
                    f"After the steps of state:, {self._check} does not hold on the journey's first page.",
                    "Check the account and the check. If a reload signs the user out, sign in under setup: instead.",
                )
        return saved

    async def _holds_at_start(self, trace: StepTrace) -> bool:
        await self._session.perform(Launch(restart=True))
        condition = StepCondition(checks=(self._state.check,))
        return await evaluate_condition(self._session, condition, trace, self._timeout)

    async def _has_expired_since(self) -> bool:
        await self._session.drain()  # If the app has crashed, that is the cause.
        failed_on = self._session.last_screen
        try:
            return not await self._holds_at_start(StepTrace())
        except TapproofError as error:  # The first failure stands.
            if error.cause == "device_lost":
                raise
            return False
        finally:
            self._session.last_screen = failed_on
            self._session.invalidate_screen()

    def _mask(self, saved: str) -> None:
        for token in _tokens(saved):
            self._record.redact.add_secret("SIGN_IN_STATE", token)
