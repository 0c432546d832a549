"""Accounts, settings and the outbox, as a part of the gateway."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from fastapi import FastAPI

from gateway.accounts.auth import door_routes, own_routes
from gateway.accounts.credentials import ACCOUNTS
from gateway.accounts.guard import Guard, with_security
from gateway.accounts.keys import key_routes
from gateway.accounts.members import member_routes
from gateway.accounts.passwords import Passwords
from gateway.accounts.people import first_link, forget_lapsed
from gateway.accounts.settings import settings_routes
from gateway.accounts.streams import CHECK_SECONDS, Streams
from gateway.farm import Farm
from gateway.loops import keep_doing, running
from gateway.outbox.courier import Courier
from gateway.outbox.sender import Sender, forget_old
from gateway.outbox.verdicts import announce_session

TIDY_SECONDS = 3600


def add_accounts(app: FastAPI, farm: Farm) -> AbstractAsyncContextManager[None]:
    passwords, streams, courier = Passwords(), Streams(farm), Courier(farm.policy)
    app.include_router(door_routes(farm, passwords))
    app.include_router(own_routes(farm, passwords))
    app.include_router(key_routes(farm))
    app.include_router(member_routes(farm))
    app.include_router(settings_routes(farm, courier))
    app.add_middleware(Guard, farm, streams)
    describe = app.openapi
    app.openapi = lambda: with_security(describe())  # type: ignore[method-assign]
    farm.on_finish.append(partial(announce_session, farm))
    return _working(farm, streams, courier)


@asynccontextmanager
async def _working(farm: Farm, streams: Streams, courier: Courier) -> AsyncIterator[None]:
    if link := await first_link(farm):  # Not to the log, which is shipped to where many can read it.
        print(f"There is no admin yet. Create one at {link}", flush=True)
    async with running(
        Sender(farm, courier).run(),
        keep_doing(farm, "Checking open streams", streams.end_lapsed, ACCOUNTS, every=CHECK_SECONDS),
        keep_doing(farm, "Removing lapsed sign-ins", partial(forget_lapsed, farm), every=TIDY_SECONDS),
        keep_doing(farm, "Removing old deliveries", partial(forget_old, farm), every=TIDY_SECONDS),
    ):
        yield
