"""Measures the cost of long runs and large screens: `python -m bench.scale memory | browser | android`."""

import argparse
import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from time import process_time

import psutil

from agent_pod.context.device_session import DeviceSession
from agent_pod.context.trace import StepTrace
from agent_pod.devices.browser.host import BrowserHost
from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from agent_pod.screen.dump import parse_dump
from agent_pod.screen.redact import Redactor
from agent_pod.screen.signature import signature
from agent_pod.steps.dispatch import run_plain_step
from agent_pod.steps.locator import locate
from bench.journey import planned, timed
from bench.screens import catalogue
from formats.secrets import Secrets
from protocol.actions import Launch
from protocol.device import DeviceSetup
from protocol.events import Finished, StepFinished
from protocol.screen import Screen
from protocol.steps import ContainsCheck, TapStep
from protocol.targets import Target
from tapproof.demo.server import serve_shop

SIZES = 500, 5000
SHOPPING = """
url: ${SHOP_URL}
secrets: [PASSWORD]
budgets: {seconds: 3600}
steps:
  - Type "ada@example.com" into "Email"
  - Type "${PASSWORD}" into "Password"
  - Tap "Sign in"
  - repeat: %d
    steps:
      - Type "mug" into "Search"
      - Tap "Add" next to "Blue mug"
      - Verify the toast says "Added to basket"
      - Tap "Basket"
      - Verify "Blue mug" is visible
      - Tap "Remove"
      - Tap "Yes, remove"
      - Verify "Continue shopping" is visible
      - Tap "Continue shopping"
      - Verify "Welcome back" is visible
"""
ADD = Target(text="Add", relation="next to", anchor=Target(text="Item 3"))


def megabytes() -> tuple[float, float]:
    """Held by this process and by the browser. Shared pages, such as code, are left out."""

    def own(processes: Sequence[psutil.Process]) -> float:
        total = 0
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                total += (held := process.memory_info()).rss - held.shared
        return total / 1e6

    return own([psutil.Process()]), own(psutil.Process().children(recursive=True))


async def memory(steps: int) -> None:
    with serve_shop() as url, tempfile.TemporaryDirectory() as out:
        (path := Path(out, "long.yaml")).write_text(SHOPPING % (steps // 10))
        job = planned(path, url)
        samples = []
        async with aclosing(BrowserHost(os.environ)) as host:
            runner = LocalRunner(Path(out), RunEnvironment(lambda _: host, lambda blob: Path(blob.name), None))
            print("Steps   Tapproof   Chromium   (MB, medians of ten samples)")
            async for event in runner.events(await runner.submit(job.spec, "long", job.secrets)):
                match event.what:
                    case StepFinished(step=step, result=result) if step % 10 == 0 and result.status == "passed":
                        samples.append(megabytes())
                        if step % 100 == 0:
                            medians = (f"{median(kind):11.1f}" for kind in zip(*samples[-10:], strict=True))
                            print(f"{step:5}", *medians, sep="", flush=True)
                    case Finished(result=result) if result.status != "passed":
                        raise SystemExit(result.summary)


def page(elements: int) -> str:
    """Rows of five: a picture, a name, a price, a link and a button."""
    rows = "".join(
        f'<li><svg role=img aria-label="Picture {at}" width=40 height=40></svg><div><h3>Item {at}</h3><p>{at}.99</p>'
        f'</div><a href=#>Details</a><button onclick="said.textContent = `Added ${{++taps}}`">Add</button>'
        for at in range(elements // 5)
    )
    style = "li { display: flex; gap: 24px; align-items: center } h3, p { margin: 4px }"
    head = f'<meta name=viewport content="width=device-width"><style>{style}</style><script>taps = 0</script>'
    return f"<!doctype html>{head}<p id=said>Nothing</p><ul>{rows}</ul>"


@asynccontextmanager
async def open_page(elements: int) -> AsyncIterator[DeviceSession]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "page.html")).write_text(page(elements))
        async with aclosing(BrowserHost(os.environ)) as host, host.prepare(DeviceSetup(url=path.as_uri())) as device:
            session = DeviceSession(device, {}, Redactor(Secrets()), lambda _: None)
            await session.perform(Launch())
            assert len((await session.wait_until_stable(60)).elements) >= elements
            yield session


async def tap_and_check(session: DeviceSession, taps: int) -> None:
    for command in (TapStep(target=ADD), ContainsCheck(target=Target(id="said"), text=f"Added {taps}")):
        await run_plain_step(session, command, StepTrace(), 60)


def report(what: str, times: Sequence[Sequence[float]]) -> None:
    small, large = (median(column) * 1000 for column in zip(*times, strict=True))
    print(f"{what:40}{small:7.1f} ms for {SIZES[0]}, {large:7.1f} ms for {SIZES[1]:,}: {large / small:4.1f} times")


async def browser(rounds: int) -> None:
    async with AsyncExitStack() as stack:
        sessions = [await stack.enter_async_context(open_page(size)) for size in SIZES]
        readings = []
        taps = []
        for turn in range(1, rounds + 1):
            readings.append([await timed(session.observe) for session in sessions])
            both = []
            for session in sessions:
                await session.observe()  # As a step finds it, fresh from the step before.
                both.append(await timed(partial(tap_and_check, session, turn)))
            taps.append(both)
    for what, times in (("Browser, a reading", readings), ("Browser, a tap and a check", taps)):
        report(what, [[took for took, _ in turn] for turn in times])
        report(f"{what}: CPU", [[cpu for _, cpu in turn] for turn in times])


def cpu_of(work: Callable[[], object], times: int) -> float:
    """The mean of several, so that small screens too pay for the garbage that they leave."""
    began = process_time()
    for _ in range(times):
        work()
    return (process_time() - began) / times


def locate_and_mask(screen: Screen) -> None:
    assert locate(ADD, screen) and signature(screen) and Redactor(Secrets({"PIN": "secret"}))(screen)


async def android(rounds: int) -> None:
    """Our share only: what a phone takes to write out its hierarchy is not known here."""
    dumps = [catalogue(size) for size in SIZES]
    screens = [parse_dump(xml) for xml in dumps]
    flat = [replace(s, elements=tuple(replace(e, path=(e.index,)) for e in s.elements)) for s in screens]
    parts: dict[str, Sequence[Callable[[], object]]] = {
        "a reading": [partial(parse_dump, xml) for xml in dumps],
        "finding and masking": [partial(locate_and_mask, screen) for screen in screens],
        "the same, with no cards": [partial(locate_and_mask, screen) for screen in flat],
    }
    for what, works in parts.items():
        report(f"Android, {what}: CPU", [list(map(cpu_of, works, (10, 1))) for _ in range(rounds)])


PARTS = {"memory": (memory, 1000), "browser": (browser, 15), "android": (android, 15)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.scale", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="All of them, if none is named.")
    parser.add_argument("--count", type=int, help="Steps, or rounds.")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"There is no part {', '.join(unknown)}.")
    for part, count in map(PARTS.__getitem__, given.parts or PARTS):
        asyncio.run(part(given.count or count))
