"""Accepts a session. Once `submit` has returned, it will have a verdict."""

import logging
from dataclasses import replace

from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from fronts.intake import Asked
from gateway.caller import Caller
from gateway.errors import Conflict
from gateway.farm import Farm
from gateway.ids import SESSION, SUITE
from gateway.sessions.asked import seal, shown
from gateway.sessions.journal import announce
from gateway.sessions.need import Need, why_never
from gateway.sessions.review import begin_review
from gateway.store.bus import FLEET, WORK
from gateway.store.columns import now
from gateway.store.database import Tx
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.farm import BlobRow
from gateway.store.tables.sessions import BodyRow, Mode, Review, SessionBlobRow, SessionRow
from gateway.store.tables.suites import SuiteRow
from protocol.errors import BadInput, Busy, TapproofError
from protocol.secrets import Secrets
from protocol.spec import RunSpec
from protocol.text import one_line
from protocol.variables import fill_known, fill_url

LONGEST_NAME = 200  # Of a build or a device. Postgres cannot index a text of any length.
LONGEST_TARGET = 500
FULL_RETRY_SECONDS = 30


def conversation_of(owner_id: int, conversation: str) -> str:
    """Callers choose these names, so each has names of their own."""
    return f"{owner_id}:{conversation}"


async def submit(
    farm: Farm,
    caller: Caller,
    asked: Asked,
    *,
    key: str | None = None,
    fingerprint: str | None = None,
    mode: Mode = "auto",
    priority: int = 0,
) -> SessionRow:
    """The same `key` gives the same session, or `Conflict` if it came with another `fingerprint`."""
    key, fingerprint = key and farm.vault.digest("key", key), fingerprint and farm.vault.digest("request", fingerprint)
    if twin := await _twin(farm, caller, key, fingerprint):
        return twin
    await _check(farm, asked, mode)
    row = SessionRow(owner_id=caller.id, owner=caller.name, key=key, fingerprint=fingerprint, mode=mode, rank=-priority)
    try:
        async with farm.db.write() as tx:
            await _enter(farm, tx, row, asked)
    except IntegrityError:  # Its twin came at the same moment.
        if twin := await _twin(farm, caller, key, fingerprint):
            return twin
        raise
    farm.metrics.submitted.inc(exemplar={"session": SESSION(row.id)})
    logging.getLogger(__name__).info("Accepted", extra={"session": SESSION(row.id)})
    return row


async def _twin(farm: Farm, caller: Caller, key: str | None, fingerprint: str | None) -> SessionRow | None:
    if not key:
        return None
    async with farm.db.read() as tx:
        twin = await tx.scalar(select(SessionRow).where(SessionRow.owner_id == caller.id, SessionRow.key == key))
    if twin and twin.fingerprint != fingerprint:  # An old verdict must not answer a new question.
        raise Conflict(f"This idempotency key was used for another request, {SESSION(twin.id)}.", "Use a new key.")
    return twin


async def _check(farm: Farm, asked: Asked, mode: Mode) -> None:
    spec = asked.spec
    for field in ("build", "device", "profile"):
        if len(getattr(spec, field) or "") > LONGEST_NAME:
            raise BadInput(f"{field} is longer than {LONGEST_NAME} characters.")
    if mode == "review" and (spec.task is None or spec.conversation):
        raise BadInput("Review mode drafts a plan for a task in free words.", "A journey is its own plan: run it.")
    if spec.url:
        try:
            await farm.policy.check_link(fill_url(spec.url, spec.env | dict(asked.secrets)))
        except TapproofError as error:
            raise BadInput(Secrets(asked.secrets).mask(str(error))) from None


async def _enter(farm: Farm, tx: Tx, row: SessionRow, asked: Asked) -> None:
    spec, mask = asked.spec, Secrets(asked.secrets).mask
    target = fill_known(spec.url or spec.app or "", spec.env) or next((apk.name for apk in spec.apk), "")
    row.target, need, earlier = one_line(mask(target), LONGEST_TARGET), Need.of(spec), None
    if spec.conversation:
        row.conversation = conversation_of(row.owner_id, spec.conversation)
        await tx.take_turn(row.conversation)
        talk = select(SessionRow).where(SessionRow.conversation == row.conversation)
        earlier = await tx.scalar(talk.order_by(SessionRow.id.desc()).limit(1))
    # A follow-up goes on where the last one stopped, whatever the default platform is.
    if row.conversation and earlier and not target:
        if _asks_for_another(spec, Need.read(earlier.need), await device_of(tx, row.conversation)):
            remedy = "Leave out platform, profile and device, or name a target."
            raise BadInput("A follow-up stays on its device, and this asks for another.", remedy)
        spec = spec.model_copy(update={"platform": earlier.platform})
        need = replace(Need.read(earlier.need), model=need.model)
    if why := await why_never(farm, tx, need):
        raise BadInput(mask(why))
    if row.mode == "review" and not farm.models(await farm.workspace(tx)):
        raise BadInput("Review mode needs a model at the gateway.", "Set one in its settings.")
    waiting = select(SessionRow.id).where(SessionRow.stage == "waiting")
    if await tx.scalar(waiting.offset(farm.settings.most_waiting - 1).limit(1)):
        raise Busy(f"{farm.settings.most_waiting:,} sessions are waiting already.", FULL_RETRY_SECONDS)

    source = spec.journey.source if spec.journey else None
    row.name, row.source = mask(spec.name), source and mask(source)
    row.platform, row.profile, row.need = spec.platform, spec.profile, str(need)
    row.build, row.suite_id = spec.build and mask(spec.build), await _suite(tx, spec)
    row.stage, row.status = "behind" if earlier else "waiting", "queued"
    tx.add(row)
    await tx.flush()
    request, review = shown(asked), Review() if row.mode == "review" else None
    tx.add(BodyRow(session_id=row.id, asked=seal(farm, Asked(spec, asked.secrets)), request=request, review=review))
    await _keep_blobs(tx, row, spec)
    for hook in farm.on_submit if row.mode != "device" else ():
        await hook(tx, row, request)
    if review:
        await begin_review(tx, row)
    else:
        await announce(tx, row, "queued")
        tx.wake(WORK, FLEET)


async def device_of(tx: Tx, conversation: str) -> DeviceRow | None:
    """The one that is kept for the conversation, or runs a session of it."""
    running = DeviceRow.session_id.in_(select(SessionRow.id).filter_by(conversation=conversation))
    return await tx.scalar(select(DeviceRow).where((DeviceRow.conversation == conversation) | running))


def _asks_for_another(spec: RunSpec, earlier: Need, device: DeviceRow | None) -> bool:
    """It would be run where the earlier one was all the same, and pass for a device that it never saw."""
    platform = earlier.platform if spec.platform == "web" else spec.platform  # One that names none has "web".
    need = Need.of(spec.model_copy(update={"platform": platform}))
    same = platform == earlier.platform and need.profile in (None, earlier.profile)
    return not ((same and need.device in (None, earlier.device)) or (device and need.fits(device)))


async def _suite(tx: Tx, spec: RunSpec) -> int | None:
    if spec.suite is None:
        return None
    if await tx.get(SuiteRow, number := SUITE.number(spec.suite)) is None:
        raise SUITE.unknown(number)
    return number


async def _keep_blobs(tx: Tx, row: SessionRow, spec: RunSpec) -> None:
    for sha256, name in sorted({blob.sha256: blob.name for blob in spec.blobs}.items()):
        used = update(BlobRow).where(BlobRow.sha256 == sha256).values(used_at=now()).returning(BlobRow.sha256)
        if not await tx.scalar(used):
            raise BadInput(f"The gateway does not have {one_line(name, 200)}.", f"PUT it to /api/blobs/{sha256}.")
        tx.add(SessionBlobRow(session_id=row.id, sha256=sha256))
