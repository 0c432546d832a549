"""Limits on guessing, counted in the database so that they hold across replicas."""

import math
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from ipaddress import IPv6Address, IPv6Network

from sqlalchemy import case, update
from starlette.requests import Request

from gateway.accounts.browsers import known_browser
from gateway.farm import Farm
from gateway.store.columns import clock
from gateway.store.tables.accounts import ThrottleRow
from protocol.errors import Busy

WINDOW_SECONDS = 300
FOR_ACCOUNT = 10
FOR_ADDRESS = 50
Limits = Mapping[str, int]


def address_of(request: Request) -> str:
    host = request.client.host if request.client else ""
    with suppress(ValueError):  # One subscriber has a whole /64.
        address = IPv6Address(host)
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return host


def login_limits(farm: Farm, request: Request, email: str) -> Limits:
    """A browser that the person has used before has tries of its own, which no stranger can use up."""
    if browser := known_browser(farm, request, email):
        return {f"browser {browser}": FOR_ACCOUNT}
    return {f"account {email}": FOR_ACCOUNT, f"address {address_of(request)}": FOR_ADDRESS}


async def spend(farm: Farm, limits: Limits) -> None:
    """A try that is refused is not counted, and does not make the wait longer."""
    lapsed, until = ThrottleRow.until <= clock(), clock() + WINDOW_SECONDS
    again = {
        "tries": case((lapsed, 1), else_=ThrottleRow.tries + 1),
        "until": case((lapsed, until), else_=ThrottleRow.until),
    }
    async with farm.db.write() as tx:
        for name, most in sorted(limits.items()):
            first = tx.upsert(ThrottleRow).values(digest=farm.vault.digest("throttle", name), tries=1, until=until)
            counted = first.on_conflict_do_update(index_elements=["digest"], set_=again)
            tries, left = (await tx.execute(counted.returning(ThrottleRow.tries, ThrottleRow.until - clock()))).one()
            if tries > most:
                raise Busy("There have been too many tries.", max(1, math.ceil(left)))


@asynccontextmanager
async def guessing(farm: Farm, limits: Limits) -> AsyncIterator[None]:
    """The try is counted first, so that many at once cannot slip through, and given back if the block succeeds."""
    await spend(farm, limits)
    yield
    async with farm.db.write() as tx:
        for name in sorted(limits):
            back = update(ThrottleRow).filter_by(digest=farm.vault.digest("throttle", name))
            await tx.execute(back.where(ThrottleRow.tries > 0).values(tries=ThrottleRow.tries - 1))
