"""Runs accessibility and visual checks. The audits are imported only when a step needs one."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.context.trace import StepTrace
from protocol.errors import AppFault, Undecided
from protocol.maestro_steps import MaestroScreenshot
from protocol.screen_source import PageChanged
from protocol.spec import Blob, RunSpec
from protocol.steps import AccessibilityCheck, AuditCheck

if TYPE_CHECKING:
    from agent_pod.audits.auditor import Auditor
    from agent_pod.audits.auto_audit import AutoAudit
    from agent_pod.audits.visual import VisualChecker


class AuditSteps:
    """The audits of one run, and the baselines that they propose."""

    def __init__(
        self,
        session: DeviceSession,
        record: RunRecord,
        spec: RunSpec | None = None,
        blob: Callable[[Blob], Path] | None = None,
    ) -> None:
        """A lease gives neither `spec` nor `blob`: it has no baselines and keeps no pictures."""
        self._session = session
        self._record = record
        self._spec = spec
        self._blob = blob
        self._visual: VisualChecker | None = None
        self.auto_audit: AutoAudit | None = None

    @cached_property
    def _auditor(self) -> "Auditor":
        from agent_pod.audits.auditor import Auditor

        spec = self._spec
        return Auditor(
            self._session, self._record, spec.known_findings if spec else (), bool(spec and spec.accept_findings)
        )

    @asynccontextmanager
    async def auditing(self) -> AsyncIterator[None]:
        """If the spec asks for an audit, the screens met inside are inspected, and judged at the end."""
        if self._spec is None or not self._spec.audit:
            yield
            return
        from agent_pod.audits.auto_audit import AutoAudit

        auto_audit = self.auto_audit = AutoAudit(self._session, self._record, self._auditor)
        self._session.before_action = auto_audit.before_action
        try:
            yield
        except AppFault as fault:
            if fault.cause in ("check_failed", "target_missing", "blocked"):  # What is wrong with it may be the reason.
                with suppress(Undecided):
                    await auto_audit.before_step(0)
            raise
        else:
            await auto_audit.finish(self._spec.step_timeout)
        finally:
            self.auto_audit = self._session.before_action = None

    async def check(self, command: AuditCheck, trace: StepTrace, timeout: float) -> None:
        if isinstance(command, AccessibilityCheck):
            await self._auditor.check(trace, timeout)
            return
        try:
            await self._visual_checker().check(command, trace, timeout)
        except (AppFault, Undecided) as error:
            if trace.comparison and error.cause not in ("crash", "anr"):
                await self._inspect_for_defects(trace)
            raise
        await self._inspect_for_defects(trace)

    async def take_screenshot(self, command: MaestroScreenshot, trace: StepTrace, timeout: float) -> None:
        await self._visual_checker().take_screenshot(command, trace, timeout)

    def _visual_checker(self) -> "VisualChecker":
        if self._spec is None or self._blob is None:
            raise Undecided("A device session has no baselines.", "Run it as a journey.", cause="unsupported")
        from agent_pod.audits.visual import VisualChecker

        self._visual = self._visual or VisualChecker(self._session, self._record, self._spec, self._blob)
        return self._visual

    async def _inspect_for_defects(self, trace: StepTrace) -> None:
        """Whoever reviews a picture should know of them, though the baseline alone decides the step."""
        with suppress(PageChanged, Undecided):
            if trace.screen:
                await self._auditor.inspect(trace.screen, accessibility=False)

    def proposals(self) -> dict[str, Any]:
        """Fields of the result."""
        return {
            "baselines": tuple(self._visual.proposals) if self._visual else (),
            "accepted_findings": self._auditor.accepted if self._spec and self._spec.accept_findings else None,
        }
