"""Decides what follows an attempt: a verdict, or a retry."""

import logging
from dataclasses import dataclass

from sqlalchemy import func, select

from formats.valid_text import valid_text
from gateway.context import GatewayContext
from gateway.db.columns import now
from gateway.db.database import Transaction
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.sessions import AttemptRow, EventRow, SessionRow
from gateway.ids import DEVICE, SESSION
from gateway.scheduler.app_log import app_log_entries
from gateway.scheduler.reservations import count_lost_session, release_device, reserve_device
from gateway.sessions.event_log import record_phase, write_log
from gateway.sessions.submission import conversation_key
from gateway.sessions.verdict import empty_result, release_lock, set_verdict
from protocol.errors import Busy, Cause, TapproofError
from protocol.events import Found, StepFinished
from protocol.result import Finding, RunResult
from protocol.spec import RunSpec

DEVICE_FAULTS: tuple[Cause, ...] = ("device_lost", "device_unavailable")


@dataclass(frozen=True)
class LeaseOpened:
    """The pod has opened the lease of a device session."""

    lease_id: str
    idle_seconds: float


AttemptEnding = RunResult | LeaseOpened | TapproofError | None  # None: it was stopped before the pod had it.


@dataclass(frozen=True)
class AttemptOutcome:
    """Stores the verdict or queues a retry, and releases the device in the same transaction."""

    ctx: GatewayContext
    tx: Transaction
    row: SessionRow
    attempt: AttemptRow
    device: DeviceRow
    spec: RunSpec

    async def apply(self, ending: AttemptEnding, app_log: str = "", files_lost: int = 0) -> None:
        row = self.row
        self.attempt.ended_at = now()
        await write_log(self.tx, row, app_log_entries(app_log, now()))
        match ending:
            case RunResult():
                result = ending.model_copy(update={"id": SESSION(row.id)})
                if self.spec.explore and result.status == "passed" and not result.exploration:
                    why = "This device's pod is of an earlier release, which cannot explore. Upgrade it."
                    result = result.model_copy(update={"status": "error", "cause": "unsupported", "summary": why})
                if result.cause in DEVICE_FAULTS or (result.status == "stopped" and not row.stop_asked):
                    why = result.summary if result.cause in DEVICE_FAULTS else "The pod stopped the run."
                    await self._device_lost(result, why, acted=bool(result.steps))
                else:
                    self.device.lost_sessions = 0
                    remark = f"{files_lost} of the run's files were lost with its pod."
                    await self._conclude(
                        _with_device_findings(result, [remark] if files_lost else []), keep_device=True
                    )
            case LeaseOpened() if not row.stop_asked:
                row.conversation = conversation_key(row.owner_id, ending.lease_id)
                reserve_device(self.tx, self.device, row.conversation, ending.idle_seconds, yields=False)
                await set_verdict(self.ctx, self.tx, row, empty_result(row, "passed", None, "The device is held."))
            case LeaseOpened() | None:
                await self._conclude(empty_result(row, "stopped", "cancelled", "It was stopped before it began."))
            case Busy() if not row.stop_asked:  # Somebody is using the pod directly. That costs no attempt.
                release_device(self.tx, self.device, ending.message)
                await self.tx.delete(self.attempt)
                row.attempts -= 1
                await self._requeue(f"{DEVICE(self.device.id)} is busy.")
            case TapproofError() if isinstance(ending, Busy) or ending.cause in DEVICE_FAULTS:
                await self._device_lost(
                    await self._partial_result(ending.cause), valid_text(str(ending)), acted=self.attempt.sent
                )
            case TapproofError():
                result = await self._partial_result(ending.cause)
                verdict = _failure(result) or {"status": ending.status, "summary": valid_text(str(ending))}
                await self._conclude(result.model_copy(update=verdict), keep_device=ending.cause != "internal")

    async def _conclude(self, result: RunResult, *, keep_device: bool = False, fault: str = "") -> None:
        ctx = self.ctx
        row = self.row
        device = self.device
        if keep_device and row.conversation and device.conversation:
            reserve_device(self.tx, device, row.conversation, device.kept_seconds, yields=device.yields)
        elif keep_device and row.conversation and result.steps:
            reserve_device(self.tx, device, row.conversation, ctx.settings.conversation_seconds, yields=True)
        else:
            release_device(self.tx, device, fault)
        earlier = select(AttemptRow).where(AttemptRow.session_id == row.id, AttemptRow.number < row.attempts)
        attempts = await self.tx.scalars(earlier.order_by(AttemptRow.number)) if row.attempts > 1 else ()
        losses = [f"Attempt {one.number} was lost. {one.lost.summary}" for one in attempts if one.lost]
        explain = bool(self.spec.task and self.spec.explained and result.steps) and result.status != "stopped"
        explain = explain and ctx.models(await ctx.workspace(self.tx)) is not None
        await set_verdict(ctx, self.tx, row, _with_device_findings(result, losses), explain=explain)

    async def _device_lost(self, result: RunResult, why: str, *, acted: bool) -> None:
        row = self.row
        max_attempts = self.ctx.settings.max_attempts
        logging.getLogger(__name__).warning("Attempt %d lost %s: %s", row.attempts, DEVICE(self.device.id), why)
        self.ctx.metrics.lost.inc(exemplar={"session": result.id})
        on_device = select(func.count()).where(AttemptRow.session_id == row.id, AttemptRow.device_id == self.device.id)
        if await self.tx.scalar(on_device) == 1:  # One test that kills its browser is not the device's fault.
            count_lost_session(self.tx, self.device, why)
        cause = result.cause if result.cause in DEVICE_FAULTS else "device_lost"
        result = result.model_copy(update={"status": "error", "cause": cause, "summary": why})
        if failure := _failure(result):
            result = _with_device_findings(
                result.model_copy(update=failure), [f"The device was lost after the failure. {why}"]
            )
        elif row.stop_asked:
            result = result.model_copy(update={"status": "stopped", "cause": "cancelled", "summary": "It was stopped."})
        elif acted and not self.spec.retry_safe and row.mode != "device":
            unsafe = (
                "It was not tried again, since it may have changed something in the app. Restart it if that is safe."
            )
            result = result.model_copy(update={"summary": f"{why} {unsafe}"})
        elif row.attempts < max_attempts:
            self.attempt.lost = result
            release_device(self.tx, self.device, why)
            await self._requeue(f"Attempt {row.attempts} of {max_attempts} lost its device. {why}")
            return
        await self._conclude(result, fault=why)

    async def _requeue(self, why: str) -> None:
        self.row.stage = "behind" if self.attempt.follows_up else "waiting"
        release_lock(self.tx, self.row)
        await record_phase(self.tx, self.row, "queued", why)

    async def _partial_result(self, cause: Cause) -> RunResult:
        """Build a result from the events that are stored for this attempt."""
        row = self.row
        attempt = self.attempt
        stored = select(EventRow.event).where(EventRow.session_id == row.id, EventRow.attempt == attempt.number)
        payloads = [event.what for event in await self.tx.scalars(stored.order_by(EventRow.number))]
        return empty_result(row, "error", cause, "").model_copy(
            update={
                "attempt": self.spec.attempt,
                "steps": tuple(what.result for what in payloads if isinstance(what, StepFinished)),
                "findings": tuple(what.finding for what in payloads if isinstance(what, Found)),
                "duration_ms": round((now() - attempt.began_at).total_seconds() * 1000),
            }
        )


def _failure(result: RunResult) -> dict[str, str] | None:
    """Find a failure of the app. An optional or retried step is stored as skipped, so a failed one is final."""
    for finding in result.findings:
        if finding.kind in ("crash", "anr"):
            return {"status": "failed", "cause": finding.kind, "summary": finding.text}
    for step in result.steps:
        if step.status == "failed":
            return {"status": "failed", "cause": "check_failed", "summary": step.message or step.text}
    return None


def _with_device_findings(result: RunResult, remarks: list[str]) -> RunResult:
    findings = (*result.findings, *(Finding(kind="device", text=remark) for remark in remarks))
    return result.model_copy(update={"findings": findings})
