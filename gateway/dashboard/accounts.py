"""Signing in, setting up, and the settings."""

import re

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from gateway.accounts.settings_shapes import Settings
from gateway.accounts.shapes import SHORTEST_PASSWORD, ApiKeys, AuthState, People
from gateway.caller import Member
from gateway.dashboard.visit import Visit
from gateway.farm import Farm

# Browsers read a backslash as a slash and drop tabs, and two slashes name another site.
_OWN_PAGE = re.compile(r"/(?!/)[!-\[\]-~]*")


def account_pages(farm: Farm) -> APIRouter:
    router = APIRouter()

    @router.get("/login")
    async def login(visit: Visit, next: str = "/") -> Response:
        onward = next if _OWN_PAGE.fullmatch(next) else "/"
        if visit.visitor:
            return RedirectResponse(onward, 303)
        state = await visit.read(AuthState, "auth/state")
        return await visit.show("login.html", state=state, onward=onward, shortest=SHORTEST_PASSWORD)

    @router.get("/setup")
    async def setup(visit: Visit) -> Response:
        return await visit.show("setup.html", shortest=SHORTEST_PASSWORD)

    @router.get("/settings")
    async def settings(visit: Visit, caller: Member) -> Response:
        if not caller.admin:
            return RedirectResponse("/settings/keys", 303)
        return await visit.show("settings.html", settings=await visit.read(Settings, "settings"))

    @router.get("/settings/keys")
    async def keys(visit: Visit) -> Response:
        url = farm.settings.url if farm.settings.public_url else str(visit.request.base_url).rstrip("/")
        return await visit.show("keys.html", keys=(await visit.read(ApiKeys, "keys")).keys, url=url)

    @router.get("/settings/members")
    async def members(visit: Visit) -> Response:
        return await visit.show("members.html", members=(await visit.read(People, "members")).members)

    @router.get("/settings/account")
    async def account(visit: Visit) -> Response:
        return await visit.show("account.html", shortest=SHORTEST_PASSWORD)

    return router
