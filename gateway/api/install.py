"""Adds the REST routes, their middleware and the retention job to the app."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from fastapi import FastAPI

from gateway.api.blobs import blob_routes
from gateway.api.error_responses import install_error_handlers
from gateway.api.events import event_routes
from gateway.api.health import health_routes
from gateway.api.history import history_routes
from gateway.api.middleware import SecurityHeaders, limit_bodies
from gateway.api.reports import report_routes
from gateway.api.session_list import list_routes
from gateway.api.sessions import session_routes
from gateway.api.steps_and_logs import step_and_log_routes
from gateway.api.submit import submit_route
from gateway.api.suites import suite_routes
from gateway.background import background_tasks, run_as_leader, run_periodically
from gateway.context import GatewayContext
from gateway.history import journeys, reindex, retention, stats, suites, word_index

CLEANUP_SECONDS = 60


def install_api(app: FastAPI, ctx: GatewayContext) -> AbstractAsyncContextManager[None]:
    # The list comes first, or `stats` would be read as an id.
    of_sessions = (submit_route, list_routes, session_routes, step_and_log_routes, event_routes, report_routes)
    for routes in (*of_sessions, suite_routes, history_routes, blob_routes, health_routes):
        app.include_router(routes(ctx))
    install_error_handlers(app)
    app.add_middleware(limit_bodies)
    # Around all other middleware, so that the auth middleware's refusals have them too.
    build = app.build_middleware_stack
    app.build_middleware_stack = lambda: SecurityHeaders(build())  # type: ignore[method-assign]

    ctx.on_submit.extend((suites.add_session, journeys.assign_journey, word_index.index_request))
    # The counters are last: every session that ends today waits for the same row.
    ctx.on_finish.extend(
        (partial(suites.add_result, ctx), word_index.index_result, journeys.add_run, stats.add_to_stats)
    )

    async def clean_up() -> None:
        await reindex.reindex_old_sessions(ctx)
        await suites.close_abandoned(ctx)
        await retention.apply_retention(ctx)

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        retain = partial(run_periodically, ctx, "Retention", clean_up, every=CLEANUP_SECONDS)
        async with background_tasks(run_as_leader(ctx, "retention", retain)):
            yield

    return lifespan()
