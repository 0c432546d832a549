"""The routes that a gateway uses besides claims and runs: file uploads, the thumbnail, and leases."""

import asyncio
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from starlette.requests import ClientDisconnect

from agent_pod.server.live.feeds import to_small_jpeg
from agent_pod.server.pod import Pod
from endpoints.orders import parse_body, parse_order
from protocol.data import Data
from protocol.errors import BadInput
from protocol.journey import Step
from protocol.lease import DeviceLease
from protocol.lease_messages import LeaseScreenResponse, LeaseState, LeaseStepResponse, MaskTexts

BLOBS_PATH = "/blobs/"
THUMBNAIL_SIDE = 480


def add_blob_routes(app: FastAPI, pod: Pod) -> None:
    @app.head(BLOBS_PATH + "{sha256}")
    async def has(sha256: str) -> Response:
        return Response(status_code=200 if pod.blobs.has(sha256) else 404)

    @app.put(BLOBS_PATH + "{sha256}", status_code=204)
    async def put(sha256: str, request: Request) -> None:
        try:
            await pod.blobs.put(sha256, request.stream())
        except ClientDisconnect:
            raise BadInput("The file broke off.") from None


def add_thumbnail_route(app: FastAPI, pod: Pod) -> None:
    @app.get("/thumbnail")
    async def thumbnail() -> Response:
        screen = pod.queue.current.redacted_screen() if pod.queue.current else None
        if screen is None or screen.image is None:
            return Response(status_code=204)
        jpeg = await asyncio.to_thread(to_small_jpeg, screen.image, THUMBNAIL_SIDE)
        return Response(jpeg, 200, {"Cache-Control": "no-store"}, "image/jpeg")


def add_lease_routes(app: FastAPI, pod: Pod) -> None:
    @app.post("/leases")
    async def open_lease(request: Request) -> Response:
        order = parse_order(await request.body())
        return _state(await pod.lease(order.spec, order.secrets))

    @app.get("/leases/{lease_id}")
    async def state(lease_id: str) -> Response:
        lease = await pod.leased(lease_id)
        lease.reservation.restart_idle_timer()  # A gateway asks at each of its user's calls.
        return _state(lease)

    @app.post("/leases/{lease_id}/observe")
    async def observe(lease_id: str) -> Response:
        return _json(LeaseScreenResponse(screen=await (await pod.leased(lease_id)).observe()))

    @app.post("/leases/{lease_id}/step")
    async def step(
        lease_id: str, request: Request, allow: Annotated[tuple[str, ...], Query()] = (), more: bool = False
    ) -> Response:
        step = parse_body(Step, await request.body())
        lease = await pod.leased(lease_id)
        done = await lease.step(step, allow=allow, more=more)
        kept = any(passed is step for passed in lease.history)
        return _json(
            LeaseStepResponse(
                screen=done.screen, results=done.results, kept=kept, toasts=done.toasts, findings=done.findings
            )
        )

    @app.put("/leases/{lease_id}/shown", status_code=204)
    async def show(lease_id: str, request: Request) -> None:
        screen = parse_body(LeaseScreenResponse, await request.body()).screen
        await (await pod.leased(lease_id)).show(screen)

    @app.post("/leases/{lease_id}/mask")
    async def mask(lease_id: str, request: Request) -> Response:
        texts = parse_body(MaskTexts, await request.body()).texts
        return _json(MaskTexts(texts=await (await pod.leased(lease_id)).mask(texts)))

    @app.post("/leases/{lease_id}/log")
    async def log(lease_id: str) -> Response:
        return Response(await (await pod.leased(lease_id)).read_log(), media_type="text/plain")

    @app.delete("/leases/{lease_id}", status_code=204)
    async def close(lease_id: str) -> None:
        await (await pod.leased(lease_id)).close()


def _state(lease: DeviceLease) -> Response:
    return _json(LeaseState.model_validate(lease, from_attributes=True))


def _json(data: Data) -> Response:
    return Response(data.model_dump_json(), media_type="application/json")
