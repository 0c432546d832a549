"""/api/settings."""

import asyncio
from importlib import import_module

from fastapi import APIRouter
from sqlalchemy import delete, select

from gateway.accounts import settings_changes as changes
from gateway.accounts.routing import router
from gateway.accounts.settings_shapes import (
    LastDelivery,
    ModelChange,
    ModelInForce,
    Settings,
    SettingsChange,
    Source,
    Trial,
    WebhookChange,
    WebhookInForce,
)
from gateway.caller import Admin
from gateway.errors import Conflict
from gateway.farm import Farm
from gateway.outbox.courier import Courier
from gateway.outbox.deliveries import WEBHOOK
from gateway.outbox.verdicts import inert, message
from gateway.store.database import Tx
from gateway.store.tables.accounts import DeliveryRow
from gateway.workspace import Workspace
from protocol.errors import TapproofError
from skills.settings import PRESETS

PROBE_SECONDS = 60


async def _webhook(tx: Tx, workspace: Workspace) -> WebhookInForce | None:
    if not workspace.webhook_url:
        return None
    tried = select(DeliveryRow).where(DeliveryRow.endpoint == WEBHOOK, DeliveryRow.tried_at.is_not(None))
    last = None
    if (row := await tx.scalar(tried.order_by(DeliveryRow.tried_at.desc()).limit(1))) and row.tried_at:
        last = LastDelivery(at=row.tried_at, state=row.state, tries=row.tries, outcome=row.outcome)
    origin = changes.origin_of(workspace.webhook_url)
    return WebhookInForce(origin=origin, has_secret=bool(workspace.webhook_secret), last_delivery=last)


async def _in_force(farm: Farm, tx: Tx, workspace: Workspace) -> Settings:
    model, own = changes.model_in_force(farm, workspace), workspace.model_dump(exclude_defaults=True)
    own["webhook"] = workspace.webhook_url or None
    from_environment = farm.settings.model_fields_set | ({"model"} if model else set())
    sources: dict[str, Source] = {
        name: "settings" if own.get(name) is not None else "environment" if name in from_environment else "default"
        for name in SettingsChange.model_fields
    }
    return Settings(
        name=workspace.name,
        open_signup=workspace.open_signup,
        model=model and ModelInForce(**model.model_dump(exclude={"api_key"}), has_key=bool(model.api_key)),
        parallelism=workspace.parallelism,
        warm_pool=workspace.warm_pool or farm.settings.warm_pool,
        max_devices=farm.most_devices(workspace),
        retention_days=workspace.retention_days,
        webhook=await _webhook(tx, workspace),
        sources=sources,
        providers=list(PRESETS),
    )


async def _supposing(farm: Farm, change: SettingsChange) -> Workspace:
    await changes.check_addresses(farm, change)
    async with farm.db.read() as tx:
        return changes.applied(farm, await farm.workspace(tx), change)


def settings_routes(farm: Farm, courier: Courier) -> APIRouter:
    routes = router("settings", 409)

    @routes.get("", summary="The settings in force, and where each comes from")
    async def read_settings(caller: Admin) -> Settings:
        async with farm.db.read() as tx:
            return await _in_force(farm, tx, await farm.workspace(tx))

    @routes.put("", summary="Change the settings that are given")
    async def change_settings(change: SettingsChange, caller: Admin) -> Settings:
        await changes.check_addresses(farm, change)
        async with farm.db.write() as tx:
            before = await farm.workspace(tx)
            workspace = await farm.change_workspace(tx, lambda present: changes.applied(farm, present, change))
            if workspace.webhook_url != before.webhook_url:  # The old address is told nothing more.
                await tx.execute(delete(DeliveryRow).filter_by(endpoint=WEBHOOK))
            return await _in_force(farm, tx, workspace)

    @routes.post("/model/test", summary="Ask the model a small question, with any changes given but not saved")
    async def test_model(caller: Admin, change: ModelChange | None = None) -> Trial:
        if (models := farm.models(await _supposing(farm, SettingsChange(model=change or ModelChange())))) is None:
            raise Conflict("No model is set.")
        await asyncio.to_thread(import_module, "skills.client")
        from skills.client import probe

        try:
            async with asyncio.timeout(PROBE_SECONDS):
                return Trial(ok=True, message=await probe(models))
        except TapproofError as error:
            return Trial(ok=False, message=error.message)  # Its remedy speaks of variables.
        except TimeoutError:
            return Trial(ok=False, message=f"{models.endpoint} did not answer in {PROBE_SECONDS} s.")

    @routes.post("/webhook/test", summary="Send the webhook a test message, with any changes given but not saved")
    async def test_webhook(caller: Admin, change: WebhookChange | None = None) -> Trial:
        workspace = await _supposing(farm, SettingsChange(webhook=change or WebhookChange()))
        if not workspace.webhook_url:
            raise Conflict("No webhook is set.")
        text, link = f"Verdicts from {inert(workspace.name)} will arrive here.", farm.settings.url
        parcel = message(workspace.webhook_url, "webhook.test", text, {"link": link})
        outcome = await courier.carry(parcel, workspace.webhook_secret)
        return Trial(ok=outcome.delivered, message=outcome.text)

    return routes
