"""Adds or changes a device: one that the provisioner starts, an attached phone, or a pod started by hand."""

import re
from urllib.parse import urlsplit

from sqlalchemy import select

from endpoints.target_policy import TargetPolicy, resolve_host
from fleet.client.connection import KeyRefused
from fleet.pool.warm_pool import find_kind
from formats.text import one_line
from gateway.context import GatewayContext
from gateway.db.bus import DEVICES, FLEET, WORK
from gateway.db.database import Transaction
from gateway.db.tables.devices import DeviceRow
from gateway.devices.admin_actions import check_device_limit, lock_device, reset_backoff
from gateway.devices.health import health_problem, platform_family
from gateway.devices.schemas import DeviceChange, NewDevice
from gateway.devices.snapshot import available_kinds
from gateway.devices.stream_relay import RelaySource
from gateway.errors import Conflict
from gateway.ids import DEVICE
from gateway.pod_tls import ssl_context
from protocol.claim import PodInfo
from protocol.errors import BadInput, TapproofError, at_field

MAX_REGISTERED = 1000
_BY_HAND = "Start `tapproof pod` beside the device, and register its URL."


async def add_device(ctx: GatewayContext, body: NewDevice, *, has_children: bool) -> DeviceRow:
    _check_label(body.label)
    if body.url:
        row = await _external_device(ctx, body)
        await _check_not_an_alias(ctx, row.url or "", body.key or "")
    elif body.serial:
        with at_field("serial"):
            row = await _adb_device(body, body.serial, has_children)
    else:
        with at_field("kind"):
            kind = find_kind(body.kind or body.profile or body.platform or "web", available_kinds(ctx))
        row = DeviceRow(origin="pool", platform=kind.platform, profile=kind.profile, state="booting", key="", warm=True)
    row.label = body.label
    async with ctx.db.write() as tx:
        await tx.advisory_lock("devices")
        await _check_unique(tx, row)
        await check_device_limit(ctx, tx, row)
        tx.add(row)
        await tx.flush()
        await tx.refresh(row)
        await reset_backoff(tx, row)
        tx.wake(WORK, FLEET, DEVICES)
    return row


async def change_device(ctx: GatewayContext, device_id: str, change: DeviceChange) -> DeviceRow:
    """Change a device's label, or how a pod that was started by hand is reached."""
    _check_label(change.label)
    given = change.model_dump(exclude_none=True, exclude={"label"})
    contacted = await _contact_again(ctx, DEVICE.number(device_id), given) if given else None
    async with lock_device(ctx, device_id) as (tx, row):
        if contacted and row.held:
            raise Conflict(f"{DEVICE(row.id)} is in use.", "Begin maintenance, and wait until it is free.")
        with tx.no_autoflush:
            for name in ("url", "key", "stream_secret", "certificate", "name", "has_model") if contacted else ():
                setattr(row, name, getattr(contacted, name))
            if change.label is not None:
                row.label = change.label or None
            await _check_unique(tx, row)
    return row


async def _contact_again(ctx: GatewayContext, number: int, given: dict[str, str]) -> DeviceRow:
    async with ctx.db.read() as tx:
        if (row := await tx.get(DeviceRow, number)) is None:
            raise DEVICE.unknown(number)
    if row.origin != "external":
        raise BadInput("Only a pod that was started by hand has an address and keys to change.")
    if given.get("url", row.url) != row.url and "key" not in given:
        raise BadInput("Give the key again with a new address.", field="key")
    secret = row.stream_secret and ctx.vault.decrypt(row.stream_secret)
    stored = {
        "url": row.url,
        "key": ctx.vault.decrypt(row.key),
        "stream_secret": secret,
        "certificate": row.certificate,
    }
    fields = {name: value or None for name, value in (stored | given).items()}
    body = NewDevice.model_validate(fields | {"platform": row.platform})
    contacted = await _external_device(ctx, body)
    await _check_not_an_alias(ctx, contacted.url or "", body.key or "", number)
    return contacted


def _check_label(label: str | None) -> None:
    if label and re.fullmatch(r"D[0-9]+", label, re.IGNORECASE):
        raise BadInput("A label cannot look like a device's id.", field="label")


async def _check_unique(tx: Transaction, row: DeviceRow) -> None:
    others = (await tx.scalars(select(DeviceRow).where(DeviceRow.id != (row.id or 0)))).all()
    for other in others:
        for field in ("serial", "label"):  # A run asks for a device by either.
            if (name := getattr(row, field)) and name in (other.label, other.serial):
                raise Conflict(f"{DEVICE(other.id)} is already called {name!r}.", field=field)
        if row.url and row.url == other.url and (other.pod or other.origin == "external"):
            raise Conflict(f"That pod is already {DEVICE(other.id)}.", field="url")
    if row.origin != "pool" and sum(other.origin != "pool" for other in others) >= MAX_REGISTERED:
        raise Conflict(f"A farm can have {MAX_REGISTERED:,} registered devices.", "Remove one.")


async def _adb_device(body: NewDevice, serial: str, has_children: bool) -> DeviceRow:
    if not has_children:
        raise BadInput("This gateway starts no child processes, so it cannot serve an adb device itself.", _BY_HAND)
    if "://" in serial:
        raise BadInput("That is an address, and not an adb serial.", _BY_HAND)
    if not re.fullmatch(r"[\w\[][\w.:\[\]-]{0,199}", serial):
        raise BadInput("That is not an adb serial.", "`adb devices` lists them.")
    if over_network := re.fullmatch(r"(.+):([0-9]{1,5})", serial):
        await TargetPolicy().addresses(over_network[1], int(over_network[2]))
    if platform_family(platform := body.platform or "android") != "android":
        raise BadInput("An adb device is android or android-tv.", field="platform")
    return DeviceRow(origin="adb", serial=serial, platform=platform, profile=body.profile, state="booting", key="")


async def _external_device(ctx: GatewayContext, body: NewDevice) -> DeviceRow:
    """Contact a pod that was started by hand, and return its row."""
    url = (body.url or "").rstrip("/")
    if body.certificate:
        with at_field("certificate"):
            if not url.startswith("https:"):
                raise BadInput("A certificate is only for an https address.")
            ssl_context(body.certificate)
    row = DeviceRow(origin="external", url=url, key=ctx.vault.encrypt(body.key or ""), certificate=body.certificate)
    with at_field("url"):
        about = await _contact_pod(ctx, row, url, body.key or "")
    if platform_family(platform := body.platform or about.platform) != platform_family(about.platform):
        raise BadInput(f"That pod's device is {about.platform}.", field="platform")
    if about.claimed:
        raise Conflict("A gateway is using that pod at this moment.", "A pod belongs to one gateway.", field="url")
    if body.stream_secret:
        if await RelaySource(url, about.run_id, body.stream_secret, ctx.pod(row), row.certificate).refuses_secret():
            raise BadInput("The pod has another STREAM_HMAC_SECRET, or none.", field="stream_secret")
        row.stream_secret = ctx.vault.encrypt(body.stream_secret)
    row.platform = platform
    row.profile = None if platform == "web" else body.profile
    row.name = about.device
    row.has_model = about.has_model
    row.fault = health_problem(about, platform)
    row.state = "unhealthy" if row.fault else "ready"
    return row


async def _contact_pod(ctx: GatewayContext, row: DeviceRow, url: str, key: str) -> PodInfo:
    if not re.fullmatch(r"https?://([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?(/[\w./~-]*)?", url):
        raise BadInput("That is not a pod's address.", "Write it like http://10.0.0.7:8080.")
    await TargetPolicy().check(url)  # ALLOWED_TARGETS is for what is tested, and a pod is not.
    try:
        return await ctx.pod(row).about()
    except (TapproofError, ValueError) as error:
        host = urlsplit(url).netloc
        if isinstance(error, KeyRefused):
            raise BadInput(f"The pod at {host} refuses this key.", "Copy the pod's API_KEY.", field="key") from None
        said = one_line(str(error), 200).replace(key, "***")
        remedy = " If its certificate is private, give that too." if url.startswith("https:") else ""
        raise BadInput(f"There is no usable pod at {host}. {said}", f"Check the address.{remedy}") from None


async def _check_not_an_alias(ctx: GatewayContext, url: str, key: str, own_id: int = 0) -> None:
    """Refuse a second name for a registered pod, such as localhost for 127.0.0.1."""
    async with ctx.db.read() as tx:
        others = (
            await tx.scalars(select(DeviceRow).where(DeviceRow.origin == "external", DeviceRow.id != own_id))
        ).all()
    new = urlsplit(url)
    if new.port is None:  # On the default port, a proxy may serve many pods by name at one address.
        return
    addresses = set(await resolve_host(new.hostname or ""))
    for other in others:
        known = urlsplit(other.url or "")
        alike = (known.port, known.path, ctx.vault.decrypt(other.key)) == (new.port, new.path, key)
        if alike and addresses & set(await resolve_host(known.hostname or "")):
            raise Conflict(f"That pod is already {DEVICE(other.id)}.", field="url")
