"""A pod as a web application."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path

from fastapi import FastAPI

from agent_pod.server.claim_routes import RequireClaim, add_claims
from agent_pod.server.fleet_routes import BLOBS, add_blobs, add_leases, add_thumbnail
from agent_pod.server.live.front import add_live_view
from agent_pod.server.pod import Pod
from agent_pod.server.routes import add_health, add_runs, word_errors
from agent_pod.server.settings import PodSettings
from agent_pod.server.workspace import add_workspace
from agent_pod.steps.describe import describe
from fronts.a2a.front import add_a2a
from fronts.access import LimitBodies, RequireKey
from fronts.mcp.front import add_mcp
from fronts.openai.front import add_openai

OPEN_PAGES = ("/healthz", "/readyz", "/.well-known/agent-card.json", "/ca.crt", "/stream.html")
TOKEN_SOCKETS = ("/stream",)


def build_app(pod: Pod, settings: PodSettings, authority: bytes | None = None) -> FastAPI:
    """`authority` is what /ca.crt serves."""
    fronts: list[AbstractAsyncContextManager[None]] = []

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for front in fronts:
                await stack.enter_async_context(front)
            yield

    app = FastAPI(title=settings.name, lifespan=lifespan, openapi_url=None)
    backend = pod.backend()
    add_health(app, pod, authority)
    add_runs(app, pod)
    add_claims(app, pod.claims, pod.about)
    add_blobs(app, pod)
    add_thumbnail(app, pod)
    add_leases(app, pod)
    if settings.workspace:
        fronts.append(add_workspace(pod, settings.workspace))
    # Each front adds its routes at once, and lives as long as the app: fronts.append(add_x(app, backend)).
    fronts.append(add_a2a(app, backend))
    fronts.append(add_openai(app, backend))
    journeys = settings.environ.get("JOURNEY_DIR", "").strip()
    fronts.append(add_mcp(app, backend, folder=Path(journeys) if journeys else None, describe=describe))
    fronts.append(add_live_view(app, pod, settings))

    word_errors(app)
    limits = settings.limits
    # A2A carries an APK in base64, and only Android can install one.
    with_apk = {"/": limits.body_bytes + limits.apk_bytes * 4 // 3} if backend.defaults["platform"] == "android" else {}
    app.add_middleware(LimitBodies, limits.body_bytes, with_apk, (BLOBS,))
    app.add_middleware(RequireClaim, pod.claims)
    app.add_middleware(RequireKey, settings.api_key, OPEN_PAGES, TOKEN_SOCKETS)  # Added last, so it is met first.
    return app
