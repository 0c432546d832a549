"""Explores an app: walks it, shrinks each bug, audits the screens and writes a suite. Each part is a step."""

import secrets
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.context.trace import StepTrace
from agent_pod.exploring.bug_replays import BugReplays
from agent_pod.exploring.confirming import confirm, journey_to
from agent_pod.exploring.episode import Episode
from agent_pod.exploring.graph import Node, ScreenGraph
from agent_pod.exploring.problems import without_origin
from agent_pod.exploring.safety import SafetyRules
from agent_pod.exploring.shrinking import Shrinker
from agent_pod.exploring.sightings import SeenBug
from agent_pod.exploring.suite import SuiteWriter
from agent_pod.exploring.trials import RunJourney, Trials
from agent_pod.exploring.walk import Walk
from formats.explored_journeys import always_checks
from protocol.device import Device
from protocol.errors import AppFault, Cause, Undecided
from protocol.exploration import Bug, Exploration, ExploreOptions
from protocol.screen_source import PageChanged
from protocol.spec import RunSpec
from viewer.formatting import pluralize

if TYPE_CHECKING:
    from agent_pod.exploring.assistant import Assistant

SHRINK_SECONDS = 90  # For each bug. Most need a few.
ALL_SHRINK_SECONDS = 600  # After that, bugs are only confirmed.
MIN_SUITE_SECONDS = 30
# Shares of the suite's time. Passing three times takes about twice as long as drafting.
LOOKING_SHARE = 0.35
DRAFTING_SHARE = 0.6
LATE_DRAFTING_SHARE = 0.15
PHONE_SLOWNESS = 4
MAX_DETAIL_LENGTH = 2000
_CAUSES: dict[str, Cause] = {"hang": "anr", "dead_link": "load_failed", "blank_screen": "load_failed"}
_CAUSES |= {"leaked_value": "check_failed", "check": "check_failed"}


class _BugConfirmed(AppFault):
    """Marks a bug's step as failed. The exploration goes on."""


class Explorer:
    """One exploration. `exploration` is whole at any moment, so that a run that is stopped loses nothing."""

    def __init__(
        self,
        spec: RunSpec,
        run: RunJourney,
        device: Device,
        record: RunRecord,
        assistant: "Assistant | None",
    ) -> None:
        options = self._options = spec.explore or ExploreOptions()
        self._record = record
        self._assistant = assistant
        self._platform = device.info.platform
        self._slowness = 1 if self._platform == "web" else PHONE_SLOWNESS
        self._seed = secrets.randbelow(1_000_000) if options.seed is None else options.seed
        self._always = always_checks(options)
        self._graph = ScreenGraph()
        self._trials = Trials(run, device, spec, SafetyRules(options))
        self._walk = Walk(self._trials, self._graph, self._seed, self._always)
        self._bugs: list[Bug] = []  # One for each that the walk has seen.
        self._suite = SuiteWriter(self._trials, self._graph)

    @property
    def exploration(self) -> Exploration:
        suite = self._suite
        return Exploration(
            seed=self._seed,
            actions=self._walk.actions,
            screens=self._graph.screens(),
            bugs=tuple(bug for bug in self._bugs if bug.outcome != "not_repeated"),
            not_repeated=tuple(bug for bug in self._bugs if bug.outcome == "not_repeated"),
            journeys=suite.journeys,
            dead_controls=self._graph.dead_controls(),
            skipped=self._graph.skipped(),
            not_reached=self._graph.not_reached(),
            breaks_tried=suite.breaks_tried,
            breaks_noticed=suite.breaks_noticed,
        )

    @property
    def summary(self) -> str:
        found = self.exploration
        extent = f"{pluralize(found.actions, 'action')} on {pluralize(len(found.screens), 'screen')}"
        once = f" {pluralize(len(found.not_repeated), 'problem')} showed only once." if found.not_repeated else ""
        suite = f" Wrote {pluralize(len(found.journeys), 'journey')}." if self._suite.drafted else ""
        if not found.screens:
            return ""
        return f"Found {pluralize(len(found.bugs), 'bug') if found.bugs else 'no bug'} in {extent}.{once}{suite}"

    def reports(self, text: str) -> bool:
        """Whether this line of the app's log is one of the bugs."""
        seen = [problem.text for bug in self._walk.sightings.bugs for problem in bug.problems]
        seen += [bug.text for bug in self._bugs]  # Shrinking may have met it at another address.
        return any(without_origin(text).startswith(one.rstrip("…")) for one in seen)

    async def explore(self) -> None:
        """Raises `AppFault` if there is a bug."""
        seconds = self._options.walk_seconds(self._platform)
        suite_seconds = max(seconds, MIN_SUITE_SECONDS * self._slowness)
        await self._walk_the_app(seconds, suite_seconds)
        deadline = monotonic() + ALL_SHRINK_SECONDS * self._slowness
        for index, seen in enumerate(self._walk.sightings.bugs):
            with suppress(_BugConfirmed):
                await self._shrink(index, seen, min(SHRINK_SECONDS * self._slowness, deadline - monotonic()))
        if self._options.suite:
            await self._write_suite(suite_seconds)
        if self._platform != "ios":
            await self._audit(seconds / 4)
        if bugs := self.exploration.bugs:
            raise AppFault(self.summary, cause=_CAUSES.get(bugs[0].kind, "crash"))
        if not self._walk.actions:
            remedy = "The report says what was skipped." if self._graph.controls else "Is this the app's first screen?"
            raise Undecided("The first screen has no control that could be used, so nothing was explored.", remedy)

    @asynccontextmanager
    async def _step(self, text: str) -> AsyncIterator[StepTrace]:
        async with self._record.step(text) as trace:
            trace.resolved_by = "plain"
            yield trace

    async def _walk_the_app(self, seconds: float, suite_seconds: float) -> None:
        """A suite must pass on fresh data, so it is drafted before the walk stores any."""
        walk = self._walk
        walk.on_screen = self._on_screen
        walk.on_bug = self._on_bug
        walk.form_helper = self._assistant.form_values if self._assistant else None
        self._trials.safety.postpones_writes = self._options.suite
        began = monotonic()
        actions = self._options.max_actions
        await self._walk_step(
            f"Walk the app for up to {seconds:g} s, with the seed {self._seed}",
            walk.run(seconds, actions, until=lambda: self._graph.data.is_kept and self._options.suite),
        )
        if not (self._options.suite and self._graph.data.is_kept):
            walk.resume_writes()
            return
        seconds_left = began + seconds - monotonic()
        actions_left = actions and actions - walk.actions
        await self._walk_step(
            "Look at the other screens, before any data is stored",
            walk.run(suite_seconds * LOOKING_SHARE, actions, until=walk.has_tried_all),
        )
        walk.resume_writes()
        async with self._step("Draft a suite on the data as it is"):
            await self._suite.draft(suite_seconds * DRAFTING_SHARE)
        await self._walk_step("Walk on, and store data", walk.run(seconds_left, actions_left))

    async def _walk_step(self, text: str, walking: Awaitable[None]) -> None:
        async with self._step(text) as trace:
            await walking
            tried = sum(known.is_tried for known in self._graph.controls.values())
            controls = pluralize(len(self._graph.controls), "control")
            trace.message = f"{pluralize(self._walk.actions, 'action')} used {tried} of {controls}."

    async def _on_screen(self, node: Node, episode: Episode) -> None:
        node.screenshot = self._record.store_screenshot(episode.screen)
        await self._record.add_move(f"Screen {node.number}: {node.name}", "", StepTrace(screen=episode.screen))

    async def _on_bug(self, seen: SeenBug) -> None:
        problem = seen.problems[0]
        history = seen.histories[0]
        self._bugs.append(
            Bug(
                kind=problem.kind,
                text=problem.text,
                detail=problem.detail[:MAX_DETAIL_LENGTH],
                outcome="unchecked",
                journey=journey_to(seen, history),
                walked_actions=len(history),
                screenshot=self._record.store_screenshot(problem.screen),
            )
        )
        await self._record.add_move(f"Suspected bug: {problem.text}", "", StepTrace(screen=problem.screen))

    async def _shrink(self, index: int, seen: SeenBug, seconds: float) -> None:
        bug = self._bugs[index]
        async with self._step(f"Shrink and confirm: {bug.text}") as trace:
            replays = BugReplays(self._trials, self._graph, self._always, seen)
            shrinker = Shrinker(replays, self._graph)
            await shrinker.shrink(seconds)
            outcome, history = await confirm(self._trials, replays, shrinker.best)
            problem = seen.problem_after(history)
            trace.screen = problem.screen
            others = [f"Also: {other.text}" for other in seen.problems if other.text != problem.text]
            bug = self._bugs[index] = bug.model_copy(
                update={
                    "outcome": outcome,
                    "text": problem.text,
                    "detail": "\n".join(filter(None, (problem.detail, *others)))[:MAX_DETAIL_LENGTH],
                    "journey": journey_to(seen, history),
                    "screenshot": self._record.store_screenshot(problem.screen) or bug.screenshot,
                }
            )
            if outcome != "not_repeated":
                raise _BugConfirmed("\n".join(bug.journey.steps))
            trace.skipped = True
            trace.message = "It did not show again from a clean start."

    async def _write_suite(self, seconds: float) -> None:
        began = monotonic()
        suite = self._suite
        async with self._step("Write a suite, and run each journey three times") as trace:
            share = LATE_DRAFTING_SHARE if self._graph.data.is_kept else DRAFTING_SHARE
            await suite.draft(seconds * share, after_writes=self._graph.data.is_kept)
            await suite.prove(seconds)
            trace.message = f"{len(suite.journeys)} of {pluralize(suite.drafted, 'journey')} passed."
        if not suite.journeys:
            return
        async with self._step("Break the suite's actions, to see that it notices") as trace:
            await suite.mutate(max(began + seconds - monotonic(), seconds / 6))
            trace.message = f"It noticed {suite.breaks_noticed} of {pluralize(suite.breaks_tried, 'break')}."
        if self._assistant and (names := await self._assistant.journey_names(suite.journeys)):
            suite.rename(names)

    async def _audit(self, seconds: float) -> None:
        deadline = monotonic() + seconds
        async with self._step("Audit the screens") as trace:
            audited = 0
            for node in self._graph.nodes:
                audited += await self._trials.from_start(partial(self._audit_screen, node))
                if monotonic() > deadline:
                    break
            trace.message = f"{audited} of {pluralize(len(self._graph.nodes), 'screen')} inspected."

    async def _audit_screen(self, node: Node, session: DeviceSession) -> bool:
        from agent_pod.audits.auditor import Auditor

        episode = Episode(session, self._trials.safety, ())
        await episode.begin()
        for interaction in node.route:
            if not (await episode.perform(interaction)).commands or episode.is_over:
                return False
        with suppress(PageChanged, Undecided):
            if episode.screen.source and episode.is_in_app:
                await Auditor(session, self._record).inspect(episode.screen)
                return True
        return False
