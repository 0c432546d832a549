"""`tapproof mcp` as a process of its own."""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.endpoints.mcp.calls import PAGE, SIGN_IN, abandon_a_run, fail, session_on, succeed, text_of
from tests.fakes.phone.apk import build_apk
from tests.fakes.phone.apps import App
from tests.support.processes import is_alive, process_tree

TAPPROOF = (sys.executable, "-m", "tapproof")


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / ".env").write_text("PASSWORD=swordfish-9\n")
    return folder


@pytest.fixture
def environ():
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME", "BROWSER_PATH")}
    return kept | {"LOCAL_MATCH": "0"}


def connect(project, environ, mode="auto"):
    return Client(
        StdioServerParameters(command=TAPPROOF[0], args=[*TAPPROOF[1:], "mcp"], cwd=project, env=environ), mode=mode
    )


@asynccontextmanager
async def by_hand(project, environ):
    """The official client would end the server's processes itself, and pass over a stray line."""
    server = await asyncio.create_subprocess_exec(*TAPPROOF, "mcp", cwd=project, env=environ, stdin=PIPE, stdout=PIPE)

    def tell(method, params, **more):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode() + b"\n")

    async def hear():
        return json.loads(await server.stdout.readline())

    try:
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        tell("initialize", hello, id=1)
        assert (await hear())["result"]["serverInfo"]["name"] == "tapproof"
        tell("notifications/initialized", {})
        yield server, tell, hear
    finally:
        if server.returncode is None:
            server.terminate()
            await server.wait()


async def assert_ends_cleanly(server, ending):
    started = process_tree(server.pid)
    server.stdin.close() if ending == "eof" else server.send_signal(ending)
    async with asyncio.timeout(60):
        assert all(json.loads(line)["jsonrpc"] for line in (await server.stdout.read()).splitlines())
        assert await server.wait() == 0
        while any(map(is_alive, started)):  # noqa: ASYNC110  They are not our children, so they cannot be awaited.
            await asyncio.sleep(0.05)


async def test_an_agent_explores_and_saves_a_journey_that_tapproof_run_passes(project, environ, site):
    async with connect(project, environ) as client:
        async with session_on(client, url=site.page(PAGE), env={"WHO": "Ada"}, secrets=["PASSWORD"]) as session:
            await session.succeed("do_step", step=f'{SIGN_IN}\nVerify "Welcome Ada" is visible')
            await session.succeed("run_flow", yaml="- tapOn: Name")
            await session.succeed("check_focused", text="Name")
            await session.succeed("run_loop", action="Scroll down", until="The end")
            await session.succeed("save_journey", name="Sign in", path="tests/in.journey.yaml")
            assert session.id in await fail(client, "run_journey", path="tests/in.journey.yaml")
        (project / "outer.journey.yaml").write_text("steps:\n  - run: tests/in.journey.yaml\n")
        await succeed(client, "run_journey", path="outer.journey.yaml", url=site.page(PAGE))
    assert "swordfish" not in (project / "tests/in.journey.yaml").read_text()
    run = await asyncio.create_subprocess_exec(
        *TAPPROOF, "run", "tests", "--json", cwd=project, env=environ, stdout=PIPE
    )
    (result,) = json.loads((await run.communicate())[0])["runs"]
    assert (run.returncode, result["name"], result["status"]) == (0, "Sign in", "passed")


async def test_it_keeps_to_the_projects_folder_and_a_cancelled_run_frees_the_device(project, environ, site):
    (project.parent / "out.journey.yaml").write_text("private-key: 1\nsteps:\n  - Press Back")
    (project.parent / "notes.md").write_text("private")
    (project / "runs.journey.yaml").write_text("steps:\n  - run: ../out.journey.yaml")
    (project / "context").mkdir()
    (project / "context/app.md").write_text("The basket is top right.")
    async with connect(project, environ, "legacy") as client:
        assert "The basket is top right." in text_of(await succeed(client, "get_context"))
        for tool, arguments in (
            ("load_journey", {"path": "../out.journey.yaml"}),
            ("run_journey", {"path": "runs.journey.yaml"}),
            ("run_journey", {"yaml": "context: ../notes.md\nsteps:\n  - Press Back"}),
            ("open_session", {"apk": "../a.apk"}),
        ):
            refusal = await fail(client, tool, **arguments)
            assert "outside the project" in refusal and "private" not in refusal
        await abandon_a_run(client, url := site.page(PAGE))
        await succeed(client, "run_task", task='Verify "Enter" is visible', url=url)


@pytest.mark.skipif(sys.platform != "linux", reason="It finds processes in /proc.")
@pytest.mark.parametrize("ending", ["eof", signal.SIGTERM])
async def test_the_browser_starts_on_first_use_and_ends_with_the_server_even_mid_run(project, environ, site, ending):
    async with by_hand(project, environ) as (server, tell, hear):
        assert process_tree(server.pid) == [server.pid]
        arguments = {"task": "Wait 800 seconds", "url": site.page(PAGE)}
        tell("tools/call", {"name": "run_task", "arguments": arguments, "_meta": {"progressToken": 1}}, id=2)
        while "Launch" not in (await hear())["params"]["message"]:
            pass
        assert len(process_tree(server.pid)) > 2
        await assert_ends_cleanly(server, ending)


@pytest.mark.parametrize("ending", ["eof", signal.SIGINT])
async def test_a_phones_settings_are_restored_when_the_server_ends(project, environ, start_phone, adb_server, ending):
    phone = start_phone()
    before = phone.settings()
    build_apk(project / "hello.apk", App("dev.tapproof.hello", html="<p>Hello</p>"))
    async with by_hand(project, environ | adb_server.env) as (server, tell, hear):

        async def call(tool, **arguments):
            tell("tools/call", {"name": tool, "arguments": arguments}, id=tool)
            result = (await hear())["result"]
            assert not result.get("isError"), result
            return result.get("structuredContent")

        session = (await call("open_session", device=phone.serial, apk="hello.apk"))["session_id"]
        await call("check_visible", session_id=session, text="Hello", timeout=30)
        saved = await call("save_journey", session_id=session, name="Hello", path="tests/hello.journey.yaml")
        assert "apk:\n  - ../hello.apk\nplatform: android\n" in saved["yaml"]
        assert phone.settings() != before
        await assert_ends_cleanly(server, ending)
    assert phone.settings() == before


async def test_over_http_it_needs_the_key_that_it_prints(project, environ, site):
    arguments = ("mcp", "--transport", "http", "--port", "0")
    server = await asyncio.create_subprocess_exec(*TAPPROOF, *arguments, cwd=project, env=environ, stdout=PIPE)
    try:
        url, key = [(await server.stdout.readline()).decode().split()[-1] for _ in range(2)]
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False) as http:
            assert (await http.post(url, headers={"Authorization": "Bearer other"})).status_code == 401
            async with Client(streamable_http_client(url, http_client=http)) as client:
                done = await succeed(client, "run_task", task='Verify "Nobody" is visible', url=site.page(PAGE))
        assert "Nobody" in await asyncio.to_thread(Path(done.structured_content["report"]).read_text, "utf-8")
    finally:
        server.terminate()
        assert await server.wait() == 0
