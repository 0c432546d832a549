"""Times the shop's checkout, plain and replayed, with screenshots, against a bare Playwright script that takes none.

Each uses a browser that is already running, with the same switches, and is timed from the new context to its closing.
"""

import argparse
import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from uuid import uuid4

import psutil
from playwright.async_api import Browser, async_playwright, expect

from agent_pod.devices.browser.discovery import find_browser
from agent_pod.devices.browser.host import BrowserHost
from agent_pod.devices.browser.profiles import find_profile
from agent_pod.devices.browser.switches import SWITCHES
from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from protocol.result import RunResult
from skills.llm.settings import ModelSettings
from tapproof.demo.server import EMAIL, JOURNEYS, PASSWORD, serve_shop
from tapproof.suite.jobs import Job, JobPlanner, RunFlags
from tapproof.suite.loading import load_journey
from tests.agent_pod.replay.phrasebook import knowing
from tests.agent_pod.replay.shopping import PHRASES
from tests.fakes.models.endpoint import serve_model

FREE_FORM_JOURNEY = Path(__file__).with_name("checkout.journey.yaml")
ORDER = {"Order it for Ada in Britain": PHRASES["Order it for Ada in Canada"].replace("Canada", "United Kingdom")}
CLEANUP_SECONDS = 0.3  # A browser keeps working after a context closes. The next variant must not pay for that.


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


async def finish(runner: LocalRunner, job: Job) -> RunResult:
    result = await runner.result(await runner.submit(job.spec, uuid4().hex, job.secrets))
    assert result.status == "passed", result.summary
    return result


async def journey(runner: LocalRunner, job: Job, verbose: bool) -> None:
    steps = (await finish(runner, job)).steps
    assert all(step.screenshot and all(move.screenshot for move in step.moves) for step in steps)
    assert sum(step.resolved_by == "recording" for step in steps) == len(job.spec.recordings)
    if verbose:
        print(*(f"{step.text[:12]} {step.duration_ms}" for step in steps), sep=" | ")


def planned(path: Path, url: str) -> Job:
    (job,) = JobPlanner(RunFlags(variables={"SHOP_URL": url, "PASSWORD": PASSWORD}), {}).jobs(
        load_journey(path).file, path
    )
    return job


async def recorded(job: Job, out: Path, environment: RunEnvironment) -> Job:
    with serve_model(knowing(PHRASES | ORDER)) as endpoint:
        runner = LocalRunner(out, replace(environment, models=ModelSettings.from_env(endpoint.environ)))
        recordings = (await finish(runner, job)).recordings
    return replace(job, spec=job.spec.model_copy(update={"recordings": recordings}))


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # With its children that have ended.
    return total


async def timed(work: Callable[[], Awaitable[object]]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU in this process, Playwright's driver and the browsers."""
    processes = [*psutil.Process().children(recursive=True), psutil.Process()]
    spent = cpu_seconds(processes)
    began = perf_counter()
    await work()
    took = perf_counter() - began
    await asyncio.sleep(CLEANUP_SECONDS)
    return took, cpu_seconds(processes) - spent


async def main(rounds: int, verbose: bool) -> None:
    host = BrowserHost(os.environ)
    with serve_shop() as url, tempfile.TemporaryDirectory() as out:
        environment = RunEnvironment(lambda _: host, lambda blob: Path(blob.name), None)
        runner = LocalRunner(Path(out), environment)
        plain = planned(JOURNEYS / "checkout.journey.yaml", url)
        replayed = await recorded(planned(FREE_FORM_JOURNEY, url), Path(out), environment)
        async with async_playwright() as playwright:
            executable = find_browser(os.environ)
            browser = await playwright.chromium.launch(executable_path=executable, args=SWITCHES)
            variants = {
                "bare script": partial(bare_script, browser, url),
                "plain journey": partial(journey, runner, plain, verbose),
                "replayed journey": partial(journey, runner, replayed, verbose),
            }
            # The first round warms the browsers.
            times = [[await timed(work) for work in variants.values()] for _ in range(rounds + 1)][1:]
        await host.aclose()
    medians = [[median(kind) for kind in zip(*column, strict=True)] for column in zip(*times, strict=True)]
    for name, (took, cpu) in zip(variants, medians, strict=True):
        ratios = took / medians[0][0], cpu / medians[0][1]
        print(
            f"{name:42}{took * 1000:6.0f} ms, {ratios[0]:.2f} times   CPU {cpu * 1000:6.0f} ms, {ratios[1]:.2f} times"
        )
    print(f"Medians of {rounds}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--verbose", action="store_true", help="print each step's milliseconds")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.rounds, arguments.verbose))
