"""One lane of the benchmark: a browser and a virtual phone, on which twins are run one at a time."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any

from agent_pod.devices.android.host import AndroidHost
from agent_pod.devices.browser.host import BrowserHost
from agent_pod.run.execution import Workplace
from agent_pod.run.local import LocalRunner
from agent_pod.run.record import RunRecord
from bench.verdicts.case import Case
from bench.verdicts.proxy import Twin, serve_twin
from bench.verdicts.score import Cost, Outcome
from protocol.device import Device, DeviceHost, Setup
from protocol.events import StepFinished
from protocol.result import RunResult, Usage
from protocol.spec import RunSpec
from skills.settings import ModelSettings
from tapproof.suite.outputs import write_run
from tests.phone.adb_server import AdbServer
from tests.phone.apps import App
from tests.phone.chromium import Chromium
from tests.phone.phone import Phone

PACKAGE = "dev.example.pocket"


@dataclass(frozen=True)
class _Held:
    """A host whose device stays as the last run left it, as under a pod's lease."""

    device: Device

    def prepare(self, setup: Setup) -> AbstractAsyncContextManager[Device]:
        return nullcontext(self.device)

    async def aclose(self) -> None:
        pass


@dataclass
class Sitting:
    """One twin on a clean device. Its first run starts the app, and later ones go on from that screen."""

    case: Case
    broken: bool
    twin: Twin
    host: DeviceHost
    out: Path
    options: dict[str, Any]
    target: dict[str, str]
    costs: list[Cost] = field(default_factory=list)

    async def run(self, models: ModelSettings | None = None, **options: Any) -> RunResult:
        platform = "android" if self.case.app == "phone" else "web"
        # A run's name may reach a model, so it is not the case's.
        spec = RunSpec(name="Test", platform=platform, explained=False, **self.target, **self.options | options)
        self.target, self.costs = {}, []
        workplace = Workplace(lambda _: self.host, lambda blob: Path(blob.name), models)
        runner, records = LocalRunner(self.out, workplace), list[RunRecord]()

        def seat(record: RunRecord) -> tuple[AbstractAsyncContextManager[object], Workplace]:
            records.append(record)
            return nullcontext(), workplace

        run_id, since, spent = runner.start(spec, {}, seat), monotonic(), Usage()
        try:
            async for event in runner.events(run_id):
                if isinstance(event.what, StepFinished):  # A step pays for the thinking that led to it.
                    usage, now = records[0].usage, monotonic()
                    self.costs.append(Cost.between(event.what.result.text, spent, usage, now - since))
                    since, spent = now, usage
        finally:
            await runner.aclose()
        result = await runner.result(run_id)
        if result.usage != spent:
            self.costs.append(Cost.between("(after the last step)", spent, result.usage, monotonic() - since))
        await asyncio.to_thread(write_run, self.out, result)
        return result

    def outcome(self, mode: str, result: RunResult, judged: bool = False) -> Outcome:
        seeded = not self.broken or set(self.case.seed) <= self.twin.applied
        if not seeded and result.status == "passed":
            raise SystemExit(f"{self.case.name}: the defect was never seeded, so this twin was not broken.")
        # No defect is met at the launch, and only some kinds stop an app.
        stopped = result.cause in ("crash", "anr", "load_failed")
        launching = [step.text for step in result.steps] == ["Launch the app"]
        other_fault = launching or (stopped and self.case.kind not in ("crash", "hang"))
        return Outcome(
            mode=mode,
            case=self.case.name,
            kind=self.case.kind,
            broken=self.broken,
            status=result.status,
            cause=result.cause,
            summary=result.summary,
            met_defect=self.broken and seeded and not other_fault,
            judged=judged,
            seconds=result.duration_ms / 1000,
            usage=result.usage,
            steps=tuple(self.costs) if result.usage.model_calls else (),
            run=result.id,
        )


class Rig:
    def __init__(self, stack: AsyncExitStack, out: Path, options: dict[str, Any]) -> None:
        self._stack, self._out, self._options = stack, out, options
        self._browser = BrowserHost(os.environ)
        self._android: tuple[Phone, AndroidHost] | None = None
        stack.push_async_callback(self._browser.aclose)

    def _start_phone(self) -> tuple[Phone, AndroidHost]:
        enter = self._stack.enter_context
        adb = enter(AdbServer())
        phone = enter(Phone(adb, enter(Chromium())))
        host = AndroidHost(phone.serial, adb.env)
        self._stack.push_async_callback(host.aclose)
        return phone, host

    @asynccontextmanager
    async def sitting(self, case: Case, broken: bool, held: bool = False) -> AsyncIterator[Sitting]:
        """Only a `held` one may have several runs."""
        async with AsyncExitStack() as stack:
            twin = await asyncio.to_thread(stack.enter_context, serve_twin(case, broken))
            host: DeviceHost = self._browser
            setup, target = Setup(platform="web", url=twin.url), {"url": twin.url}
            if case.app == "phone":
                phone, host = self._android = self._android or await asyncio.to_thread(self._start_phone)
                await asyncio.to_thread(phone.install, App(PACKAGE, twin.url))
                setup, target = Setup(platform="android", app=PACKAGE), {"app": PACKAGE}
            if held:
                host = _Held(await stack.enter_async_context(host.prepare(setup)))
            yield Sitting(case, broken, twin, host, self._out, self._options, target)
