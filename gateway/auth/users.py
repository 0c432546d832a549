"""Creates users, sets their passwords, and manages one-time links."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import delete, select

from gateway.auth.credentials import ACCOUNTS, new_token, token_digest
from gateway.context import GatewayContext
from gateway.db.columns import db_clock
from gateway.db.database import Transaction
from gateway.db.tables.accounts import KeyRow, LinkRow, SignInRow, ThrottleRow, UserRow
from gateway.errors import Conflict, NotFound

LINK_SECONDS = 7 * 86_400
RESET_PASSWORD = "!"  # Stands in place of the hash from a reset until its link is used. No password matches it.


@asynccontextmanager
async def accounts_transaction(ctx: GatewayContext) -> AsyncIterator[Transaction]:
    """Change accounts one at a time, so that there is only one first admin, and always a last one."""
    async with ctx.db.write() as tx:
        await tx.advisory_lock(ACCOUNTS)
        tx.wake(ACCOUNTS)
        yield tx


async def has_admin(tx: Transaction, besides: int = 0) -> bool:
    """Tell whether there is an admin who can sign in."""
    admins = select(UserRow.id).where(UserRow.admin, UserRow.password != RESET_PASSWORD, UserRow.id != besides)
    return await tx.scalar(admins.limit(1)) is not None


async def find_by_email(tx: Transaction, email: str) -> UserRow | None:
    return await tx.scalar(select(UserRow).filter_by(email=email))


async def add_user(tx: Transaction, email: str, name: str, *, admin: bool, password: str | None = None) -> UserRow:
    if await find_by_email(tx, email):
        raise Conflict(f"{email} has an account or an invitation already.", "An admin can make a new link for it.")
    tx.add(user := UserRow(email=email, name=name or email, admin=admin, password=password))
    await tx.flush()
    return user


async def set_password(tx: Transaction, user: UserRow, hashed: str, spared: int | None = None) -> None:
    """Set the password, and end the user's links and all sign-ins except `spared`."""
    user.password = hashed
    user.revision += 1
    await tx.execute(delete(SignInRow).where(SignInRow.user_id == user.id, SignInRow.id != spared))
    await tx.execute(delete(LinkRow).filter_by(user_id=user.id))


async def revoke_access(tx: Transaction, user: UserRow) -> None:
    """End the user's password, sign-ins and keys, and the links that they made: the account may have been stolen."""
    await set_password(tx, user, RESET_PASSWORD)
    await tx.execute(delete(KeyRow).filter_by(user_id=user.id))
    # A link for the first admin, which has no user, would work again if this was the only admin.
    await tx.execute(delete(LinkRow).where((LinkRow.maker_id == user.id) | LinkRow.user_id.is_(None)))


def create_link(ctx: GatewayContext, tx: Transaction, user_id: int | None = None, maker_id: int | None = None) -> str:
    token, stored = new_token(ctx)
    tx.add(LinkRow(digest=stored, user_id=user_id, maker_id=maker_id, until=db_clock() + LINK_SECONDS))
    return f"{ctx.settings.url}/setup#token={token}"  # A fragment reaches no server's log.


async def resolve_link(ctx: GatewayContext, tx: Transaction, token: str) -> UserRow | None:
    """Return the user of a link, or None if it creates the first admin."""
    found = select(LinkRow).where(LinkRow.digest == token_digest(ctx, token.strip()), LinkRow.until > db_clock())
    if (link := await tx.scalar(found)) and link.user_id:
        return await tx.get_one(UserRow, link.user_id)
    if await has_admin(tx):
        raise NotFound("This link has been used, or has expired.", "Sign in, or ask an admin for a new one.")
    if link is None:
        raise NotFound("This link is wrong, or has expired.", "The gateway prints a new one when it starts.")
    return None


async def create_first_admin_link(ctx: GatewayContext) -> str | None:
    async with accounts_transaction(ctx) as tx:
        return None if await has_admin(tx) else create_link(ctx, tx)


async def delete_expired(ctx: GatewayContext) -> None:
    for table in (SignInRow, LinkRow, ThrottleRow):
        async with ctx.db.write() as tx:
            await tx.execute(delete(table).where(table.until < db_clock()))
