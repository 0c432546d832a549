"""/api/members."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from fastapi import APIRouter
from sqlalchemy import delete, select

from gateway.accounts import people
from gateway.accounts.routing import router
from gateway.accounts.shapes import USER, Invitation, Invite, People, Person, RoleChange
from gateway.caller import Admin, Caller, Member
from gateway.errors import Conflict
from gateway.farm import Farm
from gateway.store.columns import now
from gateway.store.database import Tx
from gateway.store.tables.accounts import LinkRow, UserRow


def _shown(user: UserRow) -> Person:
    return Person(
        id=USER(user.id),
        email=user.email,
        name=user.name,
        role="admin" if user.admin else "member",
        invited=user.password is None,
        created_at=user.created_at,
    )


@asynccontextmanager
async def _changing(farm: Farm, id: str) -> AsyncIterator[tuple[Tx, UserRow]]:
    async with people.changing(farm) as tx:
        if (user := await tx.get(UserRow, USER.number(id))) is None:
            raise USER.unknown(id)
        yield tx, user


async def _invite(farm: Farm, tx: Tx, caller: Caller, user: UserRow) -> Invitation:
    await tx.execute(delete(LinkRow).filter_by(user_id=user.id))
    link, expires = people.make_link(farm, tx, user.id, caller.id), now() + timedelta(seconds=people.LINK_SECONDS)
    return Invitation(member=_shown(user), link=link, expires_at=expires)


async def _step_down(tx: Tx, user: UserRow) -> None:
    if user.admin and user.password and not await people.has_admin(tx, besides=user.id):
        raise Conflict(f"{user.email} is the last admin.", "Make somebody else an admin first.")
    await tx.execute(delete(LinkRow).filter_by(maker_id=user.id))  # One that they kept would be a way back in.


def member_routes(farm: Farm) -> APIRouter:
    routes = router("members", 404, 409)

    @routes.get("", summary="Everybody, and those who are invited")
    async def list_members(caller: Member) -> People:
        async with farm.db.read() as tx:
            return People(members=[_shown(user) for user in await tx.scalars(select(UserRow).order_by(UserRow.id))])

    @routes.post("", status_code=201, summary="Invite somebody by a one-time link")
    async def invite_member(form: Invite, caller: Admin) -> Invitation:
        async with people.changing(farm) as tx:
            user = await people.add_user(tx, form.email, form.name, admin=form.role == "admin")
            return await _invite(farm, tx, caller, user)

    @routes.post("/{id}/link", summary="Make a new one-time link, to reset a password or renew an invitation")
    async def renew_link(id: str, caller: Admin) -> Invitation:
        async with _changing(farm, id) as (tx, user):
            return await _invite(farm, tx, caller, user)

    @routes.patch("/{id}", summary="Change a role")
    async def change_role(id: str, form: RoleChange, caller: Admin) -> Person:
        async with _changing(farm, id) as (tx, user):
            if user.admin != (form.role == "admin"):
                await _step_down(tx, user)
                user.admin, user.revision = not user.admin, user.revision + 1
        return _shown(user)

    @routes.delete("/{id}", status_code=204, summary="Remove a member and their keys; their sessions stay")
    async def remove_member(id: str, caller: Admin) -> None:
        async with _changing(farm, id) as (tx, user):
            await _step_down(tx, user)
            await tx.delete(user)

    return routes
