"""The tools that run a whole test. The docstrings are what an agent reads."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any
from uuid import uuid4

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

from fronts.mcp import arguments as a
from fronts.mcp.answers import answer, picture, result_data
from fronts.mcp.desk import Desk, Wish
from fronts.wording import progress_text, verdict_text
from protocol.errors import BadInput, DeviceError, TapproofError
from protocol.events import Finished
from protocol.result import RunResult


class RunTools:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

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
        wish = Wish({**options, "context": context, "step_timeout": timeout}, secrets, apk, task=task)
        return await self._run(call, await self._on_session(wish, session_id), image)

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
        wish = Wish({**options, "step_timeout": timeout}, secrets, apk, yaml=yaml, path=path)
        return await self._run(call, await self._on_session(wish, session_id), image)

    async def _on_session(self, wish: Wish, session_id: str | None) -> Wish:
        if not session_id:
            return wish
        if not self._desk.runs_on_sessions:
            raise BadInput("Here a run needs a device of its own.", "Use run_flow, or close the session first.")
        lease = await self._desk.lessor.leased(session_id)
        # A gateway shows what was asked to its members, and only the device knows the session's secrets.
        task, yaml, context = await lease.mask([wish.task or "", wish.yaml or "", wish.options.get("context") or ""])
        platform = wish.options.get("platform") or lease.spec.platform
        options = {**wish.options, "conversation": lease.id, "platform": platform, "context": context}
        return replace(wish, options=options, task=wish.task and task, yaml=wish.yaml and yaml)

    async def _run(self, call: Context[None, Any], wish: Wish, image: bool) -> CallToolResult:
        runner, asked = self._desk.runner, await self._desk.read(wish)
        result = await self._follow(call, await runner.submit(asked.spec, uuid4().hex, asked.secrets))
        pictures = []
        if image and result.last_screenshot:
            with suppress(TapproofError):  # It may have been lost with its pod. The verdict stands.
                pictures.append(await picture(await runner.file(result.id, result.last_screenshot.file)))
        return answer(verdict_text(result), *pictures, failed=result.status != "passed", data=result_data(result))

    async def _follow(self, call: Context[None, Any], run_id: str) -> RunResult:
        result = None
        try:
            async for event in self._desk.runner.events(run_id):
                if isinstance(event.what, Finished):
                    result = event.what.result
                elif text := progress_text(event):
                    await call.report_progress(event.number, message=text)
        finally:
            if result is None:
                with suppress(TapproofError):
                    await self._desk.runner.cancel(run_id)
        if result is None:
            raise DeviceError(f"Run {run_id} was lost before it had a verdict.", cause="device_lost")
        return result
