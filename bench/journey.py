"""Times the shop's checkout as a plain journey, screenshots included, against a bare Playwright script that takes none.

Each uses a browser that is already running, and is timed from the new context to its closing. They take turns.
"""

import argparse
import asyncio
import os
import statistics
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from uuid import uuid4

from playwright.async_api import Browser, async_playwright, expect

from agent_pod.devices.browser.discovery import find_browser
from agent_pod.devices.browser.host import BrowserHost
from agent_pod.devices.browser.profiles import find_profile
from agent_pod.devices.browser.switches import LEAN
from agent_pod.run.execution import Workplace
from agent_pod.run.local import LocalRunner
from protocol.events import Finished
from tapproof.shop.server import EMAIL, JOURNEYS, PASSWORD, serve_shop
from tapproof.suite.jobs import Flags, Job, Planner
from tapproof.suite.loading import load

TARGET = 1.5


async def bare_script(browser: Browser, url: str) -> None:
    phone = find_profile(None)
    context = await browser.new_context(
        viewport={"width": phone.size[0], "height": phone.size[1]},
        device_scale_factor=phone.density,
        is_mobile=True,
        has_touch=True,
        reduced_motion="reduce",
    )
    page = await context.new_page()

    async def tap(name: str, role: str = "button") -> None:
        await page.get_by_role(role, name=name, exact=True).tap()

    async def add(product: str) -> None:
        await page.get_by_role("listitem").filter(has_text=product).get_by_role("button").tap()

    async def see(text: str) -> None:
        await expect(page.get_by_text(text, exact=True).first).to_be_visible()

    await page.goto(url, wait_until="domcontentloaded")
    await page.get_by_label("Email").fill(EMAIL)
    await page.get_by_label("Password").fill(PASSWORD)
    await tap("Sign in")
    await see("Welcome back")
    await add("Blue mug")
    await see("Added to basket")
    await add("Red scarf")
    await page.locator("#basket").tap()
    await see("Total: $36.00")
    await page.get_by_text("Checkout", exact=True).tap()
    await page.get_by_label("Full name").fill("Ada Lovelace")
    await page.get_by_label("Address").fill("12 Analytical Row")
    await page.get_by_label("Country").select_option(label="United Kingdom")
    await page.get_by_label("Card number").fill("4242424242424242")
    await page.get_by_label("I accept the terms").check()
    await tap("Place order")
    await see("Thank you for your order")
    await page.get_by_text("View orders", exact=True).tap()
    await see("1 × Blue mug")
    await see("$36.00")
    await context.close()


async def journey(runner: LocalRunner, job: Job, verbose: bool) -> None:
    run_id = await runner.submit(job.spec, uuid4().hex, job.secrets)
    last = [event.what async for event in runner.events(run_id)][-1]
    assert isinstance(last, Finished) and last.result.status == "passed", last
    assert all(step.screenshot for step in last.result.steps)
    if verbose:
        print(*(f"{step.text[:12]} {step.duration_ms}" for step in last.result.steps), sep=" | ")


async def timed(work: Callable[[], Awaitable[None]]) -> float:
    began = perf_counter()
    await work()
    return perf_counter() - began


async def main(rounds: int, verbose: bool) -> None:
    host, path = BrowserHost(os.environ), JOURNEYS / "checkout.journey.yaml"
    with serve_shop() as url, tempfile.TemporaryDirectory() as out:
        (job,) = Planner(Flags(variables={"SHOP_URL": url, "PASSWORD": PASSWORD}), {}).jobs(load(path).file, path)
        runner = LocalRunner(Path(out), Workplace(lambda _: host, lambda blob: Path(blob.name), None))
        async with async_playwright() as playwright:
            executable = find_browser(os.environ, playwright.chromium.executable_path)
            stock, lean = [await playwright.chromium.launch(executable_path=executable, args=a) for a in ([], [LEAN])]
            contestants = {
                "journey": partial(journey, runner, job, verbose),
                "bare script": partial(bare_script, stock, url),
                "bare script, with our Chromium switches": partial(bare_script, lean, url),
            }
            # The first round warms the browsers.
            times = [[await timed(work) for work in contestants.values()] for _ in range(rounds + 1)][1:]
        await host.aclose()
    medians = [statistics.median(column) for column in zip(*times, strict=True)]
    for name, median in zip(contestants, medians, strict=True):
        print(f"{name:42}{median * 1000:6.0f} ms   the journey takes {medians[0] / median:.2f} times this")
    print(f"Medians of {rounds}. The target is {TARGET} times the bare script at most.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--verbose", action="store_true", help="print each step's milliseconds")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.rounds, arguments.verbose))
