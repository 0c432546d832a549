from contextlib import AbstractAsyncContextManager
from functools import partial

from fastapi import FastAPI

from gateway.api.blobs import blob_routes
from gateway.api.bounds import SecurityHeaders, limit_bodies
from gateway.api.exports import export_routes
from gateway.api.health import health_routes
from gateway.api.lists import list_routes
from gateway.api.live import live_routes
from gateway.api.records import record_routes
from gateway.api.refusals import word_errors
from gateway.api.sessions import session_routes
from gateway.api.submitting import submit_route
from gateway.api.suites import suite_routes
from gateway.farm import Farm
from gateway.history import counts, retention, suites, words
from gateway.loops import keep_doing, running, while_leading

TIDY_SECONDS = 60


def add_api(app: FastAPI, farm: Farm) -> AbstractAsyncContextManager[None]:
    # The list comes first, or `stats` would be read as an id.
    of_sessions = (submit_route, list_routes, session_routes, record_routes, live_routes, export_routes)
    for routes in (*of_sessions, suite_routes, blob_routes, health_routes):
        app.include_router(routes(farm))
    word_errors(app)
    app.add_middleware(limit_bodies)
    # Around all other middleware, so that the guard's refusals have them too.
    build = app.build_middleware_stack
    app.build_middleware_stack = lambda: SecurityHeaders(build())  # type: ignore[method-assign]

    farm.on_submit.extend((suites.join, words.index_request))
    # The counters are last: every session that ends today waits for the same row.
    farm.on_finish.extend((partial(suites.take_result, farm), words.index_result, counts.count_in))

    async def tidy() -> None:
        await suites.tend(farm)
        await retention.sweep(farm)

    return running(while_leading(farm, "retention", lambda: keep_doing(farm, "Retention", tidy, every=TIDY_SECONDS)))
