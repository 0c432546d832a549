"""Gives an exploration its many short runs, all on the one device that its own run has prepared."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_pod.context.device_session import StepHook
from agent_pod.context.run_record import RunRecord
from agent_pod.exploring.explorer import Explorer
from agent_pod.exploring.trials import AfterSteps
from agent_pod.runner.execution import RunEnvironment, RunExecution
from protocol.device import Device, DeviceSetup
from protocol.journey import Journey
from protocol.result import Finding, RunResult
from protocol.screen import Notice
from protocol.spec import RunSpec


@dataclass(frozen=True)
class _PreparedHost:
    """The `DeviceHost` of those runs. The explorer resets the app between them."""

    device: Device

    @asynccontextmanager
    async def prepare(self, setup: DeviceSetup) -> AsyncIterator[Device]:
        yield self.device

    async def aclose(self) -> None:
        """Do nothing, because the exploration's run owns the device."""


@asynccontextmanager
async def open_explorer(
    spec: RunSpec, secrets: Mapping[str, str], record: RunRecord, environment: RunEnvironment, device: Device
) -> AsyncIterator[Explorer]:
    """On exit, what the app logged during the walk becomes the run's findings, unless it is among the bugs."""
    findings: list[Finding] = []
    host = _PreparedHost(device)
    plain = spec.model_copy(update={"explore": None, "video": False, "audit": False})

    async def run(journey: Journey, hook: StepHook, then: AfterSteps | None) -> RunResult:
        quiet = RunRecord(folder, record.redact, lambda _: None, pictures=False)
        quiet.mask = record.mask
        inner = replace(environment, host=lambda _: host, step_hook=hook, after_steps=then)
        result = await RunExecution(plain.model_copy(update={"journey": journey}), secrets, quiet, inner).run(
            nullcontext()
        )
        if result.usage.model_calls:  # The set-up has steps in free words.
            record.add_usage(result.usage.input_tokens, result.usage.output_tokens)
        findings.extend(finding for finding in result.findings if then and finding not in findings)
        return result

    assistant = None
    if environment.models:
        from agent_pod.exploring.assistant import Assistant

        assistant = Assistant(environment.models, spec, record)
    explorer = Explorer(spec, run, device, record, assistant)
    with TemporaryDirectory(prefix="tapproof-explore-") as scratch:
        folder = Path(scratch)
        try:
            yield explorer
        finally:
            for finding in findings:
                if finding.kind in ("exception", "request_failed", "device") and not explorer.reports(finding.text):
                    record.add_notice(Notice(finding.kind, finding.text, finding.detail))
            if assistant:
                await assistant.aclose()
