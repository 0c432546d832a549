"""Builds the MCP server, for both HTTP and stdio."""

import asyncio
from importlib.metadata import version
from inspect import cleandoc
from typing import Any

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations
from pydantic import ValidationError

from endpoints.mcp.context import ToolContext
from endpoints.mcp.device_tools import DeviceTools
from endpoints.mcp.file_tools import FileTools
from endpoints.mcp.instructions import GRAMMAR, INSTRUCTIONS, JOURNEY
from endpoints.mcp.results import tool_result
from endpoints.mcp.run_tools import RunTools
from endpoints.mcp.session_tools import SessionTools
from formats.yaml_reader import suggestion
from protocol.errors import BadInput, TapproofError


class _Server(MCPServer[None]):
    def __init__(self, tool_context: ToolContext) -> None:
        super().__init__(
            "tapproof", instructions=INSTRUCTIONS, version=version("tapproof"), log_level=None, subscriptions=False
        )
        self._context = tool_context

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        # The SDK cancels every await of a call, those of its clean-up too. In a task of its own it is cancelled once.
        call = asyncio.create_task(self._call(name, arguments, context))
        try:
            return await asyncio.shield(call)
        finally:
            if call.cancel():
                with anyio.CancelScope(shield=True):
                    await asyncio.wait([call])

    async def _call(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None
    ) -> CallToolResult | InputRequiredResult:
        schema = self._tool_input_schema(name)
        if schema and (stray := sorted(arguments.keys() - schema["properties"].keys())):
            # The SDK would drop it, and a test would then run on some other target than was meant.
            remedy = suggestion(stray[0], schema["properties"])
            return _refusal(BadInput(f"{name} has no argument {stray[0]!r}.", remedy))
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            match cause := error.__cause__:
                case TapproofError():
                    return await self._masked_refusal(cause, arguments.get("session_id"))
                case ValidationError():  # Its own text quotes the arguments, and so any secret.
                    problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}." for one in cause.errors())
                    return _refusal(BadInput(" ".join(problems)))
            raise

    async def _masked_refusal(self, error: TapproofError, session_id: object) -> CallToolResult:
        """Mask the error, because a refused step may contain one of the session's secrets."""
        if not (session_id and isinstance(session_id, str) and isinstance(error, BadInput)):
            return _refusal(error)
        try:
            return _refusal(error, *await (await self._context.leases.leased(session_id)).mask([str(error)]))
        except TapproofError as greater:
            return _refusal(greater)


def _refusal(error: TapproofError, masked: str = "") -> CallToolResult:
    return tool_result(f"{error.status.upper()} ({error.cause}): {masked or error}", failed=True)


def make_server(tool_context: ToolContext) -> MCPServer[None]:
    server = _Server(tool_context)
    runs = RunTools(tool_context)
    sessions = SessionTools(tool_context)
    device = DeviceTools(tool_context)
    files = FileTools(tool_context)
    acting = (
        *(runs.run_task, runs.run_journey, sessions.open_session, device.do_step, device.press_key, device.run_loop),
        *(device.run_flow, device.check_visible, device.check_focused, files.save_journey, sessions.close_session),
        runs.explore_app,
    )
    looking = (
        *(device.capture_hierarchy, device.capture_screenshot, device.read_log, sessions.list_sessions),
        *(files.list_journeys, files.load_journey, files.get_context),
    )
    for tool in (*acting, *looking):
        description = " ".join(cleandoc(tool.__doc__ or "").splitlines()).format(
            grammar=f"\n{GRAMMAR}", journey=f"\n{JOURNEY}"
        )
        hints = ToolAnnotations(read_only_hint=tool in looking)
        server.add_tool(tool, description=description, annotations=hints, structured_output=False)
    return server
