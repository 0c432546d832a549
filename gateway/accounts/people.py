"""The rules that accounts keep, and the one-time links by which they get a password."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import delete, select

from gateway.accounts.credentials import ACCOUNTS, digest, new_token
from gateway.errors import Conflict, NotFound
from gateway.farm import Farm
from gateway.store.columns import clock
from gateway.store.database import Tx
from gateway.store.tables.accounts import LinkRow, SignInRow, ThrottleRow, UserRow

LINK_SECONDS = 7 * 86_400


@asynccontextmanager
async def changing(farm: Farm) -> AsyncIterator[Tx]:
    """Accounts change one at a time, so that there is one first admin, and always a last one."""
    async with farm.db.write() as tx:
        await tx.take_turn(ACCOUNTS)
        tx.wake(ACCOUNTS)
        yield tx


async def has_admin(tx: Tx, besides: int = 0) -> bool:
    """One who can sign in."""
    admins = select(UserRow.id).where(UserRow.admin, UserRow.password.is_not(None), UserRow.id != besides)
    return await tx.scalar(admins.limit(1)) is not None


async def by_email(tx: Tx, email: str) -> UserRow | None:
    return await tx.scalar(select(UserRow).filter_by(email=email))


async def add_user(tx: Tx, email: str, name: str, *, admin: bool, password: str | None = None) -> UserRow:
    if await by_email(tx, email):
        raise Conflict(f"{email} has an account already.", "An admin can make a link that resets its password.")
    tx.add(user := UserRow(email=email, name=name or email, admin=admin, password=password))
    await tx.flush()
    return user


async def set_password(tx: Tx, user: UserRow, hashed: str, spared: int | None = None) -> None:
    """It ends their sign-ins, apart from the one that is `spared`, and their links."""
    user.password, user.revision = hashed, user.revision + 1
    await tx.execute(delete(SignInRow).where(SignInRow.user_id == user.id, SignInRow.id != spared))
    await tx.execute(delete(LinkRow).filter_by(user_id=user.id))


def make_link(farm: Farm, tx: Tx, user_id: int | None = None, maker_id: int | None = None) -> str:
    token, stored = new_token(farm)
    tx.add(LinkRow(digest=stored, user_id=user_id, maker_id=maker_id, until=clock() + LINK_SECONDS))
    return f"{farm.settings.url}/setup#token={token}"  # A fragment reaches no server's log.


async def follow_link(farm: Farm, tx: Tx, token: str) -> UserRow | None:
    """Whose it is, or None if it is for the first admin."""
    found = select(LinkRow).where(LinkRow.digest == digest(farm, token.strip()), LinkRow.until > clock())
    if (link := await tx.scalar(found)) and link.user_id:
        return await tx.get_one(UserRow, link.user_id)
    if await has_admin(tx):
        raise NotFound("This link has been used, or has expired.", "Sign in, or ask an admin for a new one.")
    if link is None:
        raise NotFound("This link is wrong, or has expired.", "The gateway prints a new one when it starts.")
    return None


async def first_link(farm: Farm) -> str | None:
    async with changing(farm) as tx:
        return None if await has_admin(tx) else make_link(farm, tx)


async def forget_lapsed(farm: Farm) -> None:
    for table in (SignInRow, LinkRow, ThrottleRow):
        async with farm.db.write() as tx:
            await tx.execute(delete(table).where(table.until < clock()))
