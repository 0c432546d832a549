"""The MCP tools that run a whole test. Calling agents read the tools' docstrings."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any
from uuid import uuid4

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

from endpoints.mcp import arguments as a
from endpoints.mcp.context import ToolArgs, ToolContext
from endpoints.mcp.exploration import exploration_text
from endpoints.mcp.results import image_content, leases_text, result_data, tool_result
from endpoints.run_text import progress_text, verdict_text
from protocol.errors import BadInput, DeviceError, TapproofError
from protocol.events import Finished
from protocol.exploration import ExploreOptions, Risk
from protocol.result import RunResult


class RunTools:
    """Tools that run a task or a journey and return its verdict."""

    def __init__(self, tool_context: ToolContext) -> None:
        self._context = tool_context

    async def run_task(
        self,
        call: Context[None, Any],
        task: str,
        url: a.Url = None,
        app: a.App = None,
        apk: a.Apk = None,
        platform: a.Platform = None,
        device: a.Device = None,
        profile: a.Profile = None,
        env: a.Env = None,
        secrets: a.SecretValues = None,
        context: Annotated[str | None, Field(description="Notes or a checklist for the model.")] = None,
        timeout: a.Timeout = None,
        image: a.WithImage = False,
        session_id: a.OnSession = None,
    ) -> CallToolResult:
        """Run a test, or answer a question about an app, and give the verdict with its evidence. A task in free words
        needs Tapproof to have a model. Plain steps, one to a line as do_step takes them, need none. FAILED blames
        the app, and ERROR the test or the set-up. Without session_id it needs a device of its own: close your
        session first."""
        options = {"url": url, "app": app, "platform": platform, "device": device, "profile": profile, "env": env}
        args = ToolArgs({**options, "context": context, "step_timeout": timeout}, secrets, apk, task=task)
        return await self._run(call, await self._on_session(args, session_id), image)

    async def run_journey(
        self,
        call: Context[None, Any],
        path: Annotated[str | None, Field(description="From list_journeys.")] = None,
        yaml: Annotated[str | None, Field(description="The journey itself, in place of a path.")] = None,
        url: a.Url = None,
        app: a.App = None,
        apk: a.Apk = None,
        platform: a.Platform = None,
        device: a.Device = None,
        profile: a.Profile = None,
        env: a.Env = None,
        secrets: a.SecretValues = None,
        timeout: a.Timeout = None,
        image: a.WithImage = False,
        session_id: a.OnSession = None,
    ) -> CallToolResult:
        """Run a journey or a Maestro flow, and give the verdict with its evidence. Arguments beat what the file
        says. Without session_id it needs a device of its own: close your
        session first.{journey}"""
        if (path is None) == (yaml is None):
            raise BadInput("Give either path or yaml.")
        options = {"url": url, "app": app, "platform": platform, "device": device, "profile": profile, "env": env}
        args = ToolArgs({**options, "step_timeout": timeout}, secrets, apk, yaml=yaml, path=path)
        return await self._run(call, await self._on_session(args, session_id), image)

    async def explore_app(
        self,
        call: Context[None, Any],
        url: a.Url = None,
        app: a.App = None,
        apk: a.Apk = None,
        device: a.Device = None,
        setup: Annotated[str | None, Field(description="A journey's YAML, to run at each clean start.")] = None,
        secrets: a.SecretValues = None,
        max_seconds: Annotated[float | None, Field(description="Of the walk. Default: 60.")] = None,
        seed: int | None = None,
        always: Annotated[tuple[str, ...], Field(description="Plain checks that must always hold.")] = (),
        allow: Annotated[tuple[Risk, ...], Field(description="Only if the user agrees.")] = (),
        avoid: Annotated[tuple[str, ...], Field(description="Words of controls to leave alone.")] = (),
        suite: bool = True,
    ) -> CallToolResult:
        """Walk an app unaided, and give a failing journey for each bug and a suite that passes. It takes minutes, and
        submits forms on a local site. Close your session first."""
        options = ExploreOptions(
            max_seconds=max_seconds, seed=seed, always=always, allow=allow, avoid=avoid, suite=suite
        )
        args = ToolArgs({"url": url, "app": app, "device": device}, secrets, apk, yaml=setup)
        asked = await self._context.parse_request(args)
        spec = asked.spec.exploring(options)
        result = await self._follow(call, await self._context.runner.submit(spec, uuid4().hex, asked.secrets))
        link = await self._context.report_link(result) if self._context.report_link else None
        text = exploration_text(result, spec, asked.secrets, link) if result.exploration else verdict_text(result, link)
        data = result_data(result.model_copy(update={"exploration": None})) | {"report": link}
        return tool_result(text, failed=result.status != "passed", data=data)

    async def _on_session(self, args: ToolArgs, session_id: str | None) -> ToolArgs:
        if not session_id:
            return args
        if not self._context.runs_on_sessions:
            raise BadInput("Here a run needs a device of its own.", "Use run_flow, or close the session first.")
        lease = await self._context.leases.leased(session_id)
        # A gateway shows what was asked to its members, and only the device knows the session's secrets.
        task, yaml, context = await lease.mask([args.task or "", args.yaml or "", args.options.get("context") or ""])
        platform = args.options.get("platform") or lease.spec.platform
        options = {**args.options, "conversation": lease.id, "platform": platform, "context": context}
        return replace(args, options=options, task=args.task and task, yaml=args.yaml and yaml)

    async def _run(self, call: Context[None, Any], args: ToolArgs, image: bool) -> CallToolResult:
        runner = self._context.runner
        asked = await self._context.parse_request(args)
        if not asked.spec.conversation and (leases := await self._context.leases.leases_in_the_way(asked.spec)):
            await call.report_progress(0, message=f"Waiting for a device. {leases_text(leases)}")
        result = await self._follow(call, await runner.submit(asked.spec, uuid4().hex, asked.secrets))
        pictures = []
        if image and result.last_screenshot:
            with suppress(TapproofError):  # It may have been lost with its pod. The verdict stands.
                pictures.append(await image_content(await runner.file(result.id, result.last_screenshot.file)))
        link = await self._context.report_link(result) if self._context.report_link else None
        data = result_data(result) | {"report": link}
        return tool_result(verdict_text(result, link), *pictures, failed=result.status != "passed", data=data)

    async def _follow(self, call: Context[None, Any], run_id: str) -> RunResult:
        result = None
        try:
            async for event in self._context.runner.events(run_id):
                if isinstance(event.what, Finished):
                    result = event.what.result
                elif text := progress_text(event):
                    await call.report_progress(event.number, message=text)
        finally:
            if result is None:
                with suppress(TapproofError):
                    await self._context.runner.cancel(run_id)
        if result is None:
            raise DeviceError(f"Run {run_id} was lost before it had a verdict.", cause="device_lost")
        return result
