"""Times an MCP tap against Playwright MCP's click, and a run through each endpoint against a direct run.

Taps: both servers run on stdio under the same client, with the same Chromium as a Pixel 7, and take turns to tap one
button of a loopback page. A tap counts only if the screen that comes back with it shows its effect.
Runs: one warm pod in this process takes the same steps directly and over loopback HTTP, in turns.
"""

import argparse
import asyncio
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any
from uuid import uuid4

import httpx2
import openai
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from agent_pod.devices.browser.discovery import find_browser
from endpoints.run_request import parse_run_request
from tests.support.pod_server import serve_pod
from tests.support.runs import assert_passed, finish
from tests.support.site import serve_site

PLAYWRIGHT_MCP = "0.0.86"
PHONE = "Pixel 7"
PAGE = (
    "<h1>Basket</h1><p id=tally>Count 0</p><script>taps = 0</script>"
    "<button onclick=\"tally.textContent = 'Count ' + ++taps\">Add one</button><ul>"
    + "".join(f'<li><a href="#{number}">Product {number}</a> ${number}.00</li>' for number in range(1, 21))
)
TASK = 'Tap "Add one"\nVerify "Count 1" is visible'

Work = Callable[[], Awaitable[None]]


def install_playwright_mcp() -> Path:
    folder = Path(__file__).parent.parent / ".tools" / f"playwright-mcp-{PLAYWRIGHT_MCP}"
    if not (script := folder / "node_modules/@playwright/mcp/cli.js").exists():
        options = ("--ignore-scripts", "--no-audit", "--no-fund", "--silent", "--prefix", str(folder))
        subprocess.run(["npm", "install", *options, f"@playwright/mcp@{PLAYWRIGHT_MCP}"], check=True)
    return script


async def call_tool(client: Client, tool: str, **arguments: Any) -> str:
    result = await client.call_tool(tool, arguments)
    text = "\n".join(part.text for part in result.content if isinstance(part, TextContent))
    assert not result.is_error, text
    return text


@asynccontextmanager
async def our_tap(url: str, browser: str, folder: str) -> AsyncIterator[Work]:
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "tapproof", "mcp"], cwd=folder, env={"BROWSER_PATH": browser}
    )
    async with Client(server, mode="legacy") as client:
        opened = await client.call_tool("open_session", {"url": url, "profile": PHONE})
        session = opened.structured_content["session_id"]
        taps = count(1)

        async def tap() -> None:
            assert f'"Count {next(taps)}"' in await call_tool(
                client, "do_step", session_id=session, step='Tap "Add one"'
            )

        yield tap


@asynccontextmanager
async def their_click(url: str, browser: str, folder: str, *options: str) -> AsyncIterator[Work]:
    arguments = ["--headless", "--isolated", "--no-sandbox", "--executable-path", browser, "--device", PHONE, *options]
    server = StdioServerParameters(command="node", args=[str(install_playwright_mcp()), *arguments], cwd=folder)
    async with Client(server, mode="legacy") as client:
        await call_tool(client, "browser_navigate", url=url)
        (button,) = re.findall(r'"Add one" \[ref=(\w+)\]', await call_tool(client, "browser_snapshot"))
        clicks = count(1)

        async def click() -> None:
            (file,) = re.findall(r"\[Snapshot\]\((.+)\)", await call_tool(client, "browser_click", target=button))
            assert f"Count {next(clicks)}\n" in Path(folder, file).read_text()  # Its answer only names the snapshot.

        yield click


async def medians(works: Mapping[str, Work], rounds: int) -> dict[str, float]:
    """The median milliseconds of each. The order rotates from round to round, and the first round is a warm-up."""
    names = list(works)
    times: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds + 1):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            began = perf_counter()
            await works[name]()
            times[name].append(perf_counter() - began)
    return {name: statistics.median(taken[1:]) * 1000 for name, taken in times.items()}


async def compare_taps(url: str, rounds: int) -> None:
    browser = find_browser(os.environ)
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        servers = {
            "Tapproof": our_tap(url, browser, folder),
            f"Playwright MCP {PLAYWRIGHT_MCP}": their_click(url, browser, folder),
            # Most of its default time is a fixed wait, which a user can turn off.
            "  with --timeout-settle 0": their_click(url, browser, folder, "--timeout-settle", "0"),
        }
        times = await medians({name: await stack.enter_async_context(one) for name, one in servers.items()}, rounds)
    print(f"A tap with the new screen (medians of {rounds})")
    for name, taken in times.items():
        print(f"  {name:<28}{taken:6.0f} ms  {taken / times['Tapproof']:5.2f}")


async def compare_runs(url: str, rounds: int) -> None:
    async with (
        serve_pod(url=url) as pod,
        openai.AsyncOpenAI(base_url=f"{pod.url}/v1", api_key=pod.key) as chat,
        httpx2.AsyncClient(headers=pod.headers, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{pod.url}/mcp", http_client=http)) as tools,
    ):
        spec = parse_run_request(pod.pod.backend(), text=TASK).spec
        asked: Any = {"model": "android-agent", "messages": [{"role": "user", "content": TASK}]}

        async def direct() -> None:
            assert_passed(await finish(pod.pod, spec))

        async def whole() -> None:
            assert (await chat.chat.completions.create(**asked)).choices[0].message.content.startswith("PASSED")

        async def streamed() -> None:
            chunks = await chat.chat.completions.create(**asked, stream=True)
            assert "".join([chunk.choices[0].delta.content or "" async for chunk in chunks]).startswith("PASSED")

        async def mcp() -> None:
            assert (await call_tool(tools, "run_task", task=TASK)).startswith("PASSED")

        async def a2a() -> None:
            message = {"role": "user", "messageId": uuid4().hex, "parts": [{"kind": "text", "text": TASK}]}
            call = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}
            task = (await pod.http.post("/", json=call)).json()["result"]
            assert task["status"]["state"] == "completed" and "PASSED" in str(task)
            # A2A keeps the screen for a follow-up. Its clean-up must not be charged to whichever comes next.
            await pod.pod.stop_all_work()

        works = {"direct": direct, "OpenAI": whole, "OpenAI, streamed": streamed, "MCP": mcp, "A2A": a2a}
        times = await medians(works, rounds)
    print(f"A run of a launch, a tap and a check (medians of {rounds})")
    for name, taken in times.items():
        print(f"  {name:<28}{taken:6.0f} ms  {taken / times['direct']:5.2f}")


async def main(rounds: int) -> None:
    with serve_site() as site:
        await compare_taps(site.page(PAGE), rounds)
        await compare_runs(site.page(PAGE), rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    asyncio.run(main(parser.parse_args().rounds))
