"""/api/keys. A key acts as its owner, with whatever role they have at the time."""

from fastapi import APIRouter
from sqlalchemy import func, select

from gateway.accounts.credentials import KEY_PREFIX, live_keys, new_token
from gateway.accounts.people import changing
from gateway.accounts.routing import router
from gateway.accounts.shapes import KEY, USER, ApiKey, ApiKeys, KeyRequest, NewApiKey
from gateway.caller import Member
from gateway.errors import Conflict
from gateway.farm import Farm
from gateway.store.tables.accounts import KeyRow, UserRow

MOST_KEYS = 100  # For each person.


def _shown(key: KeyRow, owner: UserRow) -> ApiKey:
    return ApiKey(
        id=KEY(key.id),
        name=key.name,
        hint=key.hint,
        owner=owner.name,
        owner_id=USER(owner.id),
        created_at=key.created_at,
        last_used_at=key.used_at,
    )


def key_routes(farm: Farm) -> APIRouter:
    routes = router("keys", 404, 409)

    @routes.get("", summary="Your keys; for an admin, everybody's")
    async def list_keys(caller: Member) -> ApiKeys:
        keys = live_keys() if caller.admin else live_keys().where(KeyRow.user_id == caller.id)
        async with farm.db.read() as tx:
            return ApiKeys(keys=[_shown(*found) for found in await tx.execute(keys.order_by(KeyRow.id.desc()))])

    @routes.post("", status_code=201, summary="Make a key, which is shown only now")
    async def create_key(form: KeyRequest, caller: Member) -> NewApiKey:
        token, stored = new_token(farm, KEY_PREFIX)
        async with changing(farm) as tx:
            if (owner := await tx.get(UserRow, caller.id)) is None:
                raise Conflict("A key belongs to an account, and the environment's API_KEY has none.", "Sign in.")
            if (await tx.scalars(select(func.count()).where(KeyRow.user_id == owner.id))).one() >= MOST_KEYS:
                raise Conflict(f"You have {MOST_KEYS} keys already.", "Revoke one.")
            tx.add(key := KeyRow(user_id=owner.id, digest=stored, name=form.name, hint=token[-4:], used_at=None))
        return NewApiKey(**dict(_shown(key, owner)), key=token)

    @routes.delete("/{id}", status_code=204, summary="Revoke a key")
    async def revoke_key(id: str, caller: Member) -> None:
        async with changing(farm) as tx:
            key = await tx.get(KeyRow, KEY.number(id))
            if key is None or not (caller.admin or key.user_id == caller.id):
                raise KEY.unknown(id)
            await tx.delete(key)

    return routes
