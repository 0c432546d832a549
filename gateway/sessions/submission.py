"""Validates and queues a new session. Once `submit` has returned, the session will get a verdict."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from endpoints.run_request import RunRequest
from formats.secrets import Secrets
from formats.spec_secrets import hide_secrets
from formats.text import one_line
from formats.validation import validate_run, why_model_is_needed
from formats.variables import fill_known, fill_url
from gateway.auth.caller import Caller
from gateway.auth.member_targets import caller_policy
from gateway.context import GatewayContext
from gateway.db.bus import FLEET, WORK
from gateway.db.columns import now
from gateway.db.database import Transaction
from gateway.db.tables.deployment import BlobRow
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.sessions import Mode, Review, SessionBlobRow, SessionBodyRow, SessionRow
from gateway.db.tables.suites import SuiteRow
from gateway.errors import Conflict
from gateway.ids import SESSION, SUITE
from gateway.sessions.event_log import record_phase
from gateway.sessions.requirements import NEEDS_MODEL_FIELD, DeviceRequirements, why_unservable
from gateway.sessions.review import begin_review
from gateway.sessions.stored_request import encrypt_request, masked_request
from protocol.errors import BadInput, Busy, TapproofError, at_field
from protocol.spec import RunSpec

MAX_NAME_LENGTH = 200  # Of a build or a device. Postgres cannot index a text of any length.
MAX_TARGET_LENGTH = 500
FULL_RETRY_SECONDS = 30


def conversation_key(owner_id: int, conversation: str) -> str:
    """Prefix a conversation's name with its owner, since callers choose these names."""
    return f"{owner_id}:{conversation}"


async def submit(
    ctx: GatewayContext,
    caller: Caller,
    asked: RunRequest,
    *,
    key: str | None = None,
    fingerprint: str | None = None,
    mode: Mode = "auto",
    priority: int = 0,
) -> SessionRow:
    """Queue a session. The same `key` gives the same session, or `Conflict` with another `fingerprint`."""
    key = key and ctx.vault.digest("key", key)
    fingerprint = fingerprint and ctx.vault.digest("request", fingerprint)
    if duplicate := await _find_duplicate(ctx, caller, key, fingerprint):
        return duplicate
    asked = RunRequest(*hide_secrets(asked.spec, asked.secrets))  # An order has not been through this yet.
    await _check(ctx, caller, asked, mode)
    row = SessionRow(owner_id=caller.id, owner=caller.name, key=key, fingerprint=fingerprint, mode=mode, rank=-priority)
    try:
        async with ctx.db.write() as tx:
            await _insert(ctx, tx, row, asked)
    except IntegrityError:  # A duplicate came at the same moment.
        if duplicate := await _find_duplicate(ctx, caller, key, fingerprint):
            return duplicate
        raise
    ctx.metrics.submitted.inc(exemplar={"session": SESSION(row.id)})
    logging.getLogger(__name__).info("Accepted", extra={"session": SESSION(row.id)})
    return row


async def _find_duplicate(
    ctx: GatewayContext, caller: Caller, key: str | None, fingerprint: str | None
) -> SessionRow | None:
    if not key:
        return None
    async with ctx.db.read() as tx:
        duplicate = await tx.scalar(select(SessionRow).where(SessionRow.owner_id == caller.id, SessionRow.key == key))
    if duplicate and duplicate.fingerprint != fingerprint:  # An old verdict must not answer a new question.
        raise Conflict(f"This idempotency key was used for another request, {SESSION(duplicate.id)}.", "Use a new key.")
    return duplicate


async def _check(ctx: GatewayContext, caller: Caller, asked: RunRequest, mode: Mode) -> None:
    spec = asked.spec
    for field in ("build", "device", "profile"):
        if len(getattr(spec, field) or "") > MAX_NAME_LENGTH:
            raise BadInput(f"{field} is longer than {MAX_NAME_LENGTH} characters.", field=field)
    if mode == "review" and (spec.task is None or spec.conversation):
        raise BadInput(
            "Only a task in your own words has a plan to review.",
            "Start plain steps or a journey without a review.",
            field="mode",
        )
    if spec.platform == "web" and spec.profile:
        _check_browser_profile(spec.profile, ctx.settings.browser_profiles)
    if spec.url:
        policy = await caller_policy(ctx, caller)
        try:
            await policy.check_link(fill_url(spec.url, spec.env | dict(asked.secrets)))
        except TapproofError as error:
            raise BadInput(Secrets(asked.secrets).mask(str(error)), field="url") from None


def _check_browser_profile(name: str, known: Sequence[str]) -> None:
    key = re.sub(r"[\s_]+", "-", name.strip().lower())
    if known and key not in known and not re.fullmatch(r"[0-9]+x[0-9]+", key):
        remedy = f"Use one of {', '.join(known)}, or a size: 390x844."
        raise BadInput(f"There is no profile {name!r}.", remedy, field="profile")


def _check_runnable(asked: RunRequest) -> None:
    """Refuse now what the pod would refuse later, such as a test with no address."""
    try:
        validate_run(asked.spec.model_copy(update={"conversation": None}), has_model=True, secrets=asked.secrets)
    except BadInput as error:
        raise BadInput(Secrets(asked.secrets).mask(str(error)), field=error.field) from None


async def _insert(ctx: GatewayContext, tx: Transaction, row: SessionRow, asked: RunRequest) -> None:
    spec = asked.spec
    mask = Secrets(asked.secrets).mask_written
    target = fill_known(spec.url or spec.app or "", spec.env) or next((apk.name for apk in spec.apk), "")
    row.target = one_line(Secrets(asked.secrets).mask(target), MAX_TARGET_LENGTH)
    need = DeviceRequirements.of(spec)
    earlier = None
    if spec.conversation:
        row.conversation = conversation_key(row.owner_id, spec.conversation)
        await tx.advisory_lock(row.conversation)
        in_conversation = select(SessionRow).where(SessionRow.conversation == row.conversation)
        earlier = await tx.scalar(in_conversation.order_by(SessionRow.id.desc()).limit(1))
    if earlier is None:  # It has no screen to go on from, so it needs all that a run by itself does.
        _check_runnable(asked)
    # A follow-up goes on where the last one stopped, whatever the default platform is.
    if row.conversation and earlier and not target:
        if _asks_for_another(
            spec, DeviceRequirements.parse(earlier.need), await conversation_device(tx, row.conversation)
        ):
            remedy = "Leave out platform, profile and device, or name a target."
            raise BadInput("A follow-up stays on its device, and this asks for another.", remedy)
        spec = spec.model_copy(update={"platform": earlier.platform})
        need = replace(DeviceRequirements.parse(earlier.need), model=need.model)
    if error := await why_unservable(ctx, tx, need):
        if error.field == NEEDS_MODEL_FIELD and (found := why_model_is_needed(spec)):
            is_task = spec.journey is None
            error = BadInput(f"{found[0]}. {found[1]}", str(error), field="task" if is_task else "journey")
        raise BadInput(mask(str(error)), field=error.field)
    if row.mode == "review" and not ctx.models(await ctx.workspace(tx)):
        raise BadInput(
            "Review mode needs a model at the gateway.", "An admin can set one under Settings.", field="mode"
        )
    waiting = select(SessionRow.id).where(SessionRow.stage == "waiting")
    if await tx.scalar(waiting.offset(ctx.settings.max_waiting - 1).limit(1)):
        raise Busy(f"{ctx.settings.max_waiting:,} sessions are waiting already.", FULL_RETRY_SECONDS)

    source = spec.journey.source if spec.journey else None
    row.name = mask(spec.name)
    row.source = source and mask(source)
    row.platform = spec.platform
    row.profile = spec.profile
    row.need = str(need)
    row.build = spec.build and mask(spec.build)
    row.suite_id = await _suite(tx, spec)
    row.stage = "behind" if earlier else "waiting"
    row.status = "queued"
    tx.add(row)
    await tx.flush()
    request = masked_request(asked)
    review = Review() if row.mode == "review" else None
    tx.add(
        SessionBodyRow(
            session_id=row.id,
            encrypted_request=encrypt_request(ctx, RunRequest(spec, asked.secrets)),
            request=request,
            review=review,
        )
    )
    await _link_blobs(tx, row, spec)
    for hook in ctx.on_submit if row.mode != "device" else ():
        await hook(tx, row, request)
    if review:
        await begin_review(tx, row)
    else:
        await record_phase(tx, row, "queued")
        tx.wake(WORK, FLEET)


async def conversation_device(tx: Transaction, conversation: str) -> DeviceRow | None:
    """Return the device that is reserved for the conversation, or runs one of its sessions."""
    running = DeviceRow.session_id.in_(select(SessionRow.id).filter_by(conversation=conversation))
    return await tx.scalar(select(DeviceRow).where((DeviceRow.conversation == conversation) | running))


def _asks_for_another(spec: RunSpec, earlier: DeviceRequirements, device: DeviceRow | None) -> bool:
    """Tell whether a follow-up names another device. It would otherwise pass on one that it never saw."""
    platform = spec.platform if "platform" in spec.model_fields_set else earlier.platform
    need = DeviceRequirements.of(spec.model_copy(update={"platform": platform}))
    same = platform == earlier.platform and need.profile in (None, earlier.profile)
    return not ((same and need.device in (None, earlier.device)) or (device and need.fits(device)))


async def _suite(tx: Transaction, spec: RunSpec) -> int | None:
    if spec.suite is None:
        return None
    with at_field("suite"):
        number = SUITE.number(spec.suite)
        if await tx.get(SuiteRow, number) is None:
            raise SUITE.unknown(number)
    return number


async def _link_blobs(tx: Transaction, row: SessionRow, spec: RunSpec) -> None:
    for sha256, name in sorted({blob.sha256: blob.name for blob in spec.blobs}.items()):
        used = update(BlobRow).where(BlobRow.sha256 == sha256).values(used_at=now()).returning(BlobRow.sha256)
        if not await tx.scalar(used):
            raise BadInput(
                f"The gateway does not have {one_line(name, 200)}.", f"PUT it to /api/blobs/{sha256}.", field="apk"
            )
        tx.add(SessionBlobRow(session_id=row.id, sha256=sha256))
