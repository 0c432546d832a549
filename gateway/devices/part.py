import os
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager

from fastapi import FastAPI

from fleet.pool import parse_pool
from fleet.process import ProcessProvisioner
from gateway.devices.changes import bury_children
from gateway.devices.reconciler import Reconciler
from gateway.devices.routes import device_routes
from gateway.devices.stream import stream_routes
from gateway.devices.survey import kinds_of
from gateway.farm import Farm
from gateway.loops import running, surviving, while_leading
from protocol.errors import BadInput


def add_devices(app: FastAPI, farm: Farm) -> AbstractAsyncContextManager[None]:
    try:
        parse_pool(farm.settings.warm_pool, kinds_of(farm))
    except BadInput as error:
        raise BadInput(f"WARM_POOL cannot be used. {error}") from None
    children = _children(farm)
    app.include_router(device_routes(farm, has_children=children is not None))
    app.include_router(stream_routes(farm))
    return _minding(farm, children)


def _children(farm: Farm) -> ProcessProvisioner | None:
    """A child listens on loopback, where the replicas of a cluster could not reach it."""
    if isinstance(farm.provisioner, ProcessProvisioner):
        try:
            (farm.settings.home / "pods").mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(
                f"Pods need a folder in {farm.settings.home}: {error.strerror}.", "Set TAPPROOF_HOME."
            ) from None
        return farm.provisioner
    if farm.settings.provisioner == "kubernetes" or not os.access(farm.settings.home, os.W_OK):
        return None
    return ProcessProvisioner(farm.id, farm.settings.home / "pods", farm.settings.environ)


@asynccontextmanager
async def _minding(farm: Farm, children: ProcessProvisioner | None) -> AsyncIterator[None]:
    async def emptied() -> None:
        with surviving("Noting that the pods have ended"):
            await bury_children(farm, ["adb", "pool"] if children is farm.provisioner else ["adb"])

    async with AsyncExitStack() as stack:
        if children:
            await stack.enter_async_context(children.shared(emptied))
        await stack.enter_async_context(running(while_leading(farm, "fleet", lambda: Reconciler(farm, children).run())))
        yield
