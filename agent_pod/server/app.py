"""Builds the pod's FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager

from fastapi import FastAPI

from agent_pod.server.claim_routes import RequireClaim, add_claim_routes
from agent_pod.server.gateway_routes import BLOBS_PATH, add_blob_routes, add_lease_routes, add_thumbnail_route
from agent_pod.server.lazy_mcp import LazyMcp
from agent_pod.server.live.routes import add_live_view
from agent_pod.server.pod import Pod
from agent_pod.server.routes import add_error_handlers, add_health_routes, add_run_routes
from agent_pod.server.settings import PodSettings
from agent_pod.server.workspace import add_workspace
from endpoints.a2a.binding import SEND_PATHS
from endpoints.a2a.routes import add_a2a
from endpoints.middleware import LimitBodySize, RequireApiKey
from endpoints.openai.routes import add_openai

PUBLIC_PATHS = ("/healthz", "/readyz", "/.well-known/agent-card.json", "/ca.crt", "/stream.html")
TOKEN_AUTH_SOCKETS = ("/stream",)


def build_app(pod: Pod, settings: PodSettings, authority: bytes | None = None) -> FastAPI:
    """Build the app. `authority` is the CA certificate that /ca.crt serves."""
    endpoints: list[AbstractAsyncContextManager[None]] = []

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for endpoint in endpoints:
                await stack.enter_async_context(endpoint)
            yield

    app = FastAPI(title=settings.name, lifespan=lifespan, openapi_url=None)
    backend = pod.backend()
    add_health_routes(app, pod, authority)
    add_run_routes(app, pod)
    add_claim_routes(app, pod.claims, pod.about)
    add_blob_routes(app, pod)
    add_thumbnail_route(app, pod)
    add_lease_routes(app, pod)
    if settings.workspace:
        endpoints.append(add_workspace(pod, settings.workspace))
    # Each endpoint adds its routes now, and returns a context that lasts as long as the app.
    endpoints.append(add_a2a(app, backend))
    endpoints.append(add_openai(app, backend))
    endpoints.append(LazyMcp(app, backend, settings.journey_dir).running())
    endpoints.append(add_live_view(app, pod, settings))

    add_error_handlers(app)
    limits = settings.limits
    # A2A carries an APK in base64, and only Android can install one.
    apk_paths = SEND_PATHS if backend.defaults["platform"] == "android" else ()
    with_apk = dict.fromkeys(apk_paths, limits.body_bytes + limits.apk_bytes * 4 // 3)
    app.add_middleware(LimitBodySize, limits.body_bytes, with_apk, (BLOBS_PATH,))
    app.add_middleware(RequireClaim, pod.claims)
    # Added last, so it runs first.
    app.add_middleware(RequireApiKey, settings.api_key, PUBLIC_PATHS, TOKEN_AUTH_SOCKETS)
    return app
