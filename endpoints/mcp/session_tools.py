"""The MCP tools that open, list and close device sessions. Calling agents read the tools' docstrings."""

import asyncio
from contextlib import AsyncExitStack
from typing import Annotated

from mcp.types import CallToolResult
from pydantic import Field

from endpoints.mcp import arguments as a
from endpoints.mcp.context import ToolArgs, ToolContext
from endpoints.mcp.device_tools import show_screen
from endpoints.mcp.results import image_content, leases_text, tool_result
from endpoints.run_request import RunRequest
from protocol.errors import BadInput
from protocol.lease import DeviceLease

RECHECK_SECONDS = 1


class SessionTools:
    """Tools that take a device (a lease) and give it back."""

    def __init__(self, tool_context: ToolContext) -> None:
        self._context = tool_context

    async def open_session(
        self,
        platform: a.Platform = None,
        url: a.Url = None,
        app: a.App = None,
        apk: a.Apk = None,
        device: a.Device = None,
        profile: a.Profile = None,
        env: a.Env = None,
        secrets: a.SecretValues = None,
        reset: a.Reset = None,
        disable_animations: bool = True,
        image: a.WithImage = False,
        wait: Annotated[float, Field(description="Seconds to wait for another session to end.", ge=0, le=3600)] = 10,
    ) -> CallToolResult:
        """Take a clean device, launch the page or app on it, and show its screen. Answers with the session_id that
        the other device tools need. The device is yours alone until close_session, or until it is left idle."""
        display = None if disable_animations else {"animations": True}
        options = {"platform": platform, "url": url, "app": app, "device": device, "profile": profile}
        asked = await self._context.parse_request(
            ToolArgs({**options, "env": env, "display": display, "reset": reset}, secrets, apk)
        )
        async with AsyncExitStack() as stack:
            lease = await self._lease(asked, wait)
            stack.push_async_callback(lease.close)  # Unless its id reaches the caller, nobody else could close it.
            screen = await lease.observe()
            head = f"OPENED session_id {lease.id} on {lease.info.name}. It ends after {lease.idle_seconds:g} s idle."
            text = await show_screen(lease, screen)
            data = {"session_id": lease.id, "device": lease.info.name, "idle_seconds": lease.idle_seconds}
            pictures = [await image_content(screen.image)] if image else []
            stack.pop_all()
        # Some clients show their model only the structured part, so the screen is in both.
        return tool_result(f"{head}\n\n{text}", *pictures, data=data | {"screen": text})

    async def close_session(self, session_id: a.SessionId) -> CallToolResult:
        """Give the device back and restore its settings. The session's steps are lost: call save_journey first."""
        await (await self._context.leases.leased(session_id)).close()
        return tool_result("CLOSED")

    async def list_sessions(self) -> CallToolResult:
        """List your open sessions with their ids, also those of an earlier connection. Use one, or close it."""
        return tool_result(leases_text(await self._context.leases.open_leases()) or "You have no open session.")

    async def _lease(self, asked: RunRequest, wait: float) -> DeviceLease:
        """Wait in the queue. A session that somebody forgot would make that take minutes, so give up and name it."""
        leases = self._context.leases
        in_the_way = []

        async def give_up_if_blocked() -> None:
            await asyncio.sleep(wait)
            while True:
                await asyncio.sleep(RECHECK_SECONDS)
                in_the_way.extend(await leases.leases_in_the_way(asked.spec))
                if in_the_way:
                    return patience.reschedule(0)

        try:
            async with asyncio.timeout(None) as patience:
                watching = asyncio.create_task(give_up_if_blocked())
                try:
                    return await leases.lease(asked.spec, asked.secrets)
                finally:
                    watching.cancel()
        except TimeoutError:
            if not in_the_way:
                raise
        remedy = "Use or close a session of your own, or try again with a longer wait."
        raise BadInput(f"No device is free. {leases_text(in_the_way)}", remedy, cause="busy")
