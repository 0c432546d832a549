"""The pages for signing in, setting up, and the settings."""

import re

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from gateway.api.settings_schemas import Settings
from gateway.auth.caller import Member
from gateway.auth.schemas import MIN_PASSWORD_LENGTH, ApiKeys, AuthState, People
from gateway.context import GatewayContext
from gateway.dashboard.page_request import PageRequest

# Browsers read a backslash as a slash and drop tabs, and two slashes name another site.
_LOCAL_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")


def account_pages(ctx: GatewayContext) -> APIRouter:
    router = APIRouter()

    @router.get("/login")
    async def login(page: PageRequest, next: str = "/") -> Response:
        next_url = next if _LOCAL_PATH.fullmatch(next) else "/"
        if page.user:
            return RedirectResponse(next_url, 303)
        state = await page.get_api(AuthState, "auth/state")
        return await page.respond("login.html", state=state, next_url=next_url, min_password_length=MIN_PASSWORD_LENGTH)

    @router.get("/setup")
    async def setup(page: PageRequest) -> Response:
        return await page.respond("setup.html", min_password_length=MIN_PASSWORD_LENGTH)

    @router.get("/settings")
    async def settings(page: PageRequest, caller: Member) -> Response:
        if not caller.admin:
            return RedirectResponse("/settings/keys", 303)
        kinds = ctx.provisioner.kinds() if ctx.provisioner else ()
        found = await page.get_api(Settings, "settings")
        return await page.respond("settings.html", settings=found, example_kind=str(kinds[0]) if kinds else "web")

    @router.get("/settings/keys")
    async def keys(page: PageRequest) -> Response:
        url = ctx.settings.url if ctx.settings.public_url else str(page.request.base_url).rstrip("/")
        return await page.respond("keys.html", keys=(await page.get_api(ApiKeys, "keys")).keys, url=url)

    @router.get("/settings/members")
    async def members(page: PageRequest) -> Response:
        return await page.respond("members.html", members=(await page.get_api(People, "members")).members)

    @router.get("/settings/account")
    async def account(page: PageRequest) -> Response:
        return await page.respond("account.html", min_password_length=MIN_PASSWORD_LENGTH)

    return router
