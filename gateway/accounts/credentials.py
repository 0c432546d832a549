"""From a key or a cookie to the person whose it is."""

import hmac
from dataclasses import dataclass, field
from datetime import timedelta
from secrets import token_urlsafe

from sqlalchemy import Select, select, update

from gateway.caller import OPERATOR, Caller
from gateway.farm import Farm
from gateway.store.columns import clock, now
from gateway.store.tables.accounts import KeyRow, SignInRow, UserRow

ACCOUNTS = "accounts"  # A wake-up: somebody's access has changed.
KEY_PREFIX = "tp_"  # For scanners that look for leaked keys.
USE_NOTED_EVERY = timedelta(minutes=1)


@dataclass(frozen=True)
class Pass:
    """What let a request in. With neither a key nor a sign-in, it is the environment's API_KEY."""

    caller: Caller
    email: str | None = None
    revision: int = 0
    key_id: int | None = None
    sign_in_id: int | None = None
    csrf: str | None = field(default=None, repr=False)


def digest(farm: Farm, token: str) -> str:
    return farm.vault.digest("token", token)


def new_token(farm: Farm, prefix: str = "") -> tuple[str, str]:
    """The token, and what is stored of it."""
    token = prefix + token_urlsafe(32)
    return token, digest(farm, token)


def same(given: str, right: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), right.encode())


def live_keys() -> Select[KeyRow, UserRow]:
    return select(KeyRow, UserRow).join(UserRow)


def live_sign_ins() -> Select[SignInRow, UserRow]:
    return select(SignInRow, UserRow).join(UserRow).where(SignInRow.until > clock())


def cookie_pass(farm: Farm, sign_in: SignInRow, user: UserRow) -> Pass:
    csrf = farm.vault.digest("csrf", f"{farm.id} {sign_in.id}")
    return Pass(Caller(user.id, user.name, user.admin), user.email, user.revision, sign_in_id=sign_in.id, csrf=csrf)


async def by_cookie(farm: Farm, token: str) -> Pass | None:
    async with farm.db.read() as tx:
        found = (await tx.execute(live_sign_ins().where(SignInRow.digest == digest(farm, token)))).first()
    return cookie_pass(farm, *found) if found else None


async def by_key(farm: Farm, token: str) -> Pass | None:
    if farm.settings.api_key and same(token, farm.settings.api_key):
        return Pass(OPERATOR)
    async with farm.db.read() as tx:
        found = (await tx.execute(live_keys().where(KeyRow.digest == digest(farm, token)))).first()
    if found is None:
        return None
    key, user = found
    if key.used_at is None or now() - key.used_at > USE_NOTED_EVERY:
        async with farm.db.write() as tx:
            await tx.execute(update(KeyRow).filter_by(id=key.id).values(used_at=now()))
    return Pass(Caller(user.id, user.name, user.admin), user.email, user.revision, key_id=key.id)
