"""Adds the A2A, OpenAI and MCP endpoints to the app."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from fastapi import FastAPI

from endpoints.a2a.routes import add_a2a
from endpoints.mcp.context import DescribeElement
from endpoints.mcp.routes import add_mcp
from endpoints.openai.routes import add_openai
from gateway.background import background_tasks, run_periodically
from gateway.context import GatewayContext
from gateway.endpoints.a2a_push import PushNotifications
from gateway.endpoints.a2a_task_reader import TaskReader
from gateway.endpoints.a2a_tasks import DatabaseTaskStore
from gateway.endpoints.backend import gateway_backend
from gateway.endpoints.mcp_cancellations import DatabaseCancellations
from gateway.endpoints.openai_calls import TOUCH_SECONDS, DatabaseCalls
from gateway.endpoints.shutdown import ShutdownTracker

CLEANUP_SECONDS = 300
WAITING_POLL_SECONDS = 1


def install_endpoints(
    app: FastAPI, ctx: GatewayContext, describe: DescribeElement | None
) -> AbstractAsyncContextManager[None]:
    shutdown = ShutdownTracker()
    calls = DatabaseCalls(ctx)
    cancellations = DatabaseCancellations(ctx)
    backend = gateway_backend(ctx, shutdown)
    pushes = PushNotifications(reader := TaskReader(ctx, backend))
    a2a = add_a2a(app, backend, DatabaseTaskStore(reader, pushes))
    openai = add_openai(app, backend, calls)
    mcp = add_mcp(app, backend, describe=describe, cancellations=cancellations)
    app.add_middleware(shutdown.middleware)
    ctx.on_finish.append(pushes.notify_verdict)

    @asynccontextmanager
    async def working() -> AsyncIterator[None]:
        jobs = background_tasks(
            run_periodically(
                ctx, "Telling webhooks that a person is needed", pushes.notify_waiting, every=WAITING_POLL_SECONDS
            ),
            run_periodically(ctx, "Marking the calls that are open", calls.touch_served, every=TOUCH_SECONDS),
            run_periodically(ctx, "Forgetting old calls", calls.delete_old, every=CLEANUP_SECONDS),
            run_periodically(ctx, "Forgetting old cancellations", cancellations.delete_old, every=CLEANUP_SECONDS),
        )
        async with jobs, a2a, openai, mcp:
            try:
                yield
            finally:
                await shutdown.wait()

    return working()
