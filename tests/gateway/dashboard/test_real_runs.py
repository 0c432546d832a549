"""A day's work against `tapproof serve` itself, with the pod that it starts."""

import asyncio
import io
import re
import socket
import zipfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.async_api import expect

from tests.fakes.models.endpoint import by_role, in_turn, serve_model
from tests.fakes.models.honest import honest
from tests.gateway.dashboard.people import EMAIL, PASSWORD, button, choose, download, field, headed, link
from tests.support.runs import finish
from tests.tapproof.command import TAPPROOF, environment

ROOT = Path(__file__).parents[3]
QUESTION = "Press <b>Go</b>, please"
GO = """<body style="margin:0"><button style="width:100vw;height:60vh" onclick="out.textContent='Hit'">Go</button>
<p id="out"></p>"""


@dataclass
class Installed:
    url: str
    cookies: list
    first_sight: str  # The text of the page that a new install opens on.


@pytest.fixture(scope="module")
async def installed(tmp_path_factory, plain_chromium):
    """Set up through the link that it prints."""
    turns = in_turn({"action": "request_manual_control", "text": QUESTION}, {"action": "done", "success": True})
    with serve_model(by_role(honest, executor=turns)) as model:
        home = tmp_path_factory.mktemp("home")
        env = environment(TAPPROOF_HOME=str(home), MAX_DEVICES="1", **model.environ)
        gateway = await asyncio.create_subprocess_exec(
            *TAPPROOF, "serve", "--port", "0", cwd=home, env=env, stdout=asyncio.subprocess.PIPE
        )
        try:
            async with asyncio.timeout(240):
                address, url = [(await gateway.stdout.readline()).decode().split()[-1] for _ in range(2)]
            page = await plain_chromium.new_page()
            page.set_default_timeout(180_000)
            await page.goto(url)
            await headed(page, "Set up Tapproof")
            await page.goto(address)
            await field(page, "Email").fill(EMAIL)
            assert "token" not in page.url
            await field(page, "Password").fill(PASSWORD)
            await button(page, "Continue").click()
            await headed(page, "Fleet")
            found = Installed(url, await page.context.cookies(), await page.locator("main").inner_text())
            await page.close()
            yield found
        finally:
            gateway.terminate()
            await gateway.wait()


async def test_a_new_install_tests_the_demo_shop_and_its_failure_is_read_at_a_glance(installed, browse):
    assert "Test the demo shop" in installed.first_sight
    page = await browse(installed)
    await page.goto("/sessions/new")
    await page.get_by_text("Demo shop", exact=True).click()
    await button(page, "Test it with a bug in it").click()
    await headed(page, "Failed Checkout, on the broken shop")

    panel = page.locator(".panel")
    await expect(panel.locator("h3")).to_have_text('Verify "Total: $36.00" is visible')
    await expect(panel.locator(".evidence")).to_contain_text("Total: $12.00")
    await expect(panel.locator(".picture .outline")).to_have_count(1)
    await expect(panel).to_contain_text("checkout.journey.yaml:14")
    await expect(page.locator("#log .of-error").last).to_contain_text("FAILED")
    assert "correct-horse" not in await page.content()
    picture = page.locator((await panel.locator(".picture use").get_attribute("href")) + " image")
    assert (await page.request.get(await picture.get_attribute("href"))).headers["content-type"] == "image/jpeg"

    await page.keyboard.press("ArrowLeft")
    await expect(panel.locator("h3")).to_have_text('Tap "Basket"')
    await expect(panel.locator(".touch")).to_have_count(1)
    await link(page, "Filmstrip").click()
    await page.locator('[data-frame="5"]').click()
    await expect(panel).to_contain_text("Proved by code")
    await page.reload()
    await expect(panel).to_contain_text("Step 5 of 21")

    files = {}
    for name in ("PDF", "HTML", "CSV", "JUnit"):
        await page.get_by_text("Export", exact=True).click()
        name, content = await download(page, link(page, name))
        files[name.partition(".")[2]] = content
    assert files["pdf"].startswith(b"%PDF")
    assert b"data:image/jpeg" in files["html"]
    assert b"Total: $36.00" in files["csv"]
    assert ElementTree.fromstring(files["xml"]).get("failures") == "1"
    await page.goto("/history")
    await expect(page.locator("#failing tbody td:first-child p")).to_contain_text(re.compile(r"S\d+ · Expected"))


async def test_a_person_watches_takes_over_and_hands_back(installed, browse, site):
    page, sockets = await browse(installed), []
    await page.route_web_socket(re.compile("/stream"), lambda one: (sockets.append(one), one.connect_to_server()))
    await page.goto("/sessions/new")
    await field(page, "Address").fill(site.page(GO).removeprefix("http://"))
    await field(page, "Task").fill('activate "Go"; expect the page shows "Hit"')
    await button(page, "Start the session").click()
    await expect(page.locator("#help")).to_contain_text(QUESTION)
    await expect(page.locator("#stream .row").first).to_contain_text("Launch the app")
    await expect(page.locator("#log")).to_contain_text("Launch the app")
    await expect(page.locator(".player")).to_have_attribute("data-format", "jpeg")
    await expect(page.locator(".player")).to_have_attribute("inert", "")

    admin = await browse(installed)
    await admin.goto("/devices")
    await admin.get_by_text("Live view", exact=True).click()
    await expect(admin.locator(".player")).to_have_attribute("data-format", "jpeg")
    await admin.close()

    before = await page.locator("canvas").element_handle()
    await sockets[-1].close(code=4401)  # As when their password or role is changed.
    await page.wait_for_function("old => !old.isConnected", arg=before)

    await button(page, "Take over").click()
    await button(page, "Record steps").click()
    await page.locator("canvas").click(position={"x": 100, "y": 100})
    await button(page, 'Verify "Hit" is visible').click()
    await button(page, "Hand back").click()
    await headed(page, "Passed")
    _, recorded = await download(page, button(page, "Download"))  # The steps outlast the run.
    assert recorded.endswith(b'steps:\n  - Tap "Go"\n  - Verify "Hit" is visible\n')
    await expect(page.locator(".verdict")).to_contain_text("Helped by a person")
    await expect(page.locator(".verdict")).to_contain_text(re.compile(r"Tokens[\d,]+ in"))
    await expect(page.locator(".panel")).to_contain_text("Judged by a model")


async def test_the_example_journey_tests_the_dashboard_and_what_it_ran_is_saved(installed, browse, make_runner):
    from tapproof.suite.jobs import JobPlanner, RunFlags
    from tapproof.suite.loading import load_journey

    flags = RunFlags({"step_timeout": 180}, variables={"GATEWAY": installed.url, "EMAIL": EMAIL, "PASSWORD": PASSWORD})
    (job,) = JobPlanner(flags, {}).jobs(load_journey(ROOT / "examples/dashboard/launch.journey.yaml").file, None)
    result = await finish(make_runner(), job.spec, job.secrets)
    assert result.status == "passed", result.summary

    page = await browse(installed)
    await page.goto("/?text=Email&status=passed")
    await link(page, "Verify Email is visible").click()
    name, journey = await download(page, link(page, "Save as a journey"))
    assert name.endswith(".journey.yaml")
    assert b"Verify Email is visible" in journey


async def test_a_demo_session_whose_shop_is_gone_is_restarted_on_a_new_one(installed, browse):
    page = await browse(installed)
    await page.goto("/sessions/new")
    with socket.create_server(("127.0.0.1", 0)) as closed:  # As after a restart, nothing listens there.
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/"
    await field(page, "Address").fill(address)
    await field(page, "Task").fill('Verify "Juniper" is visible')
    await page.get_by_text("Name, build, device and variables").click()
    await field(page, "Name").fill("Checkout, on the working shop")
    await button(page, "Start the session").click()
    await headed(page, "Error")
    await expect(page.locator("#log")).to_contain_text("Finding (request failed)")
    await expect(page.locator(".run-details .findings")).to_contain_text("the host is unknown or does not answer")
    await button(page, "Restart").click()
    await headed(page, "Passed Checkout, on the working shop")


async def test_a_console_line_stands_in_the_log_where_it_was_written(installed, browse, site):
    page = await browse(installed)
    await page.goto("/sessions/new")
    await field(page, "Address").fill(site.page("<p>Shop</p><script>console.warn('early')</script>"))
    await field(page, "Task").fill('Verify "Shop" is visible\nWait 1 second')
    await button(page, "Start the session").click()
    await headed(page, "Passed")
    lines = page.locator("#log li").filter(has_text=re.compile("early|Wait 1"))
    await expect(lines).to_contain_text(["early", "Wait 1 second"])


async def test_an_app_is_explored_as_a_session(installed, browse, site):
    page = await browse(installed, 400)
    await page.goto("/sessions/new")
    await field(page, "Address").fill(site.page("""<h1>Till</h1><button onclick="total.sum()">Sum</button>"""))
    await choose(page, "Explore")
    await field(page, "Seconds to walk").fill("1")
    await button(page, "Start the session").click()
    await headed(page, "Failed Explore")
    await expect(page.locator(".bug")).to_contain_text("total is not defined")
    picture = page.locator((await page.locator(".map use").get_attribute("href")) + " image")
    assert (await page.request.get(await picture.get_attribute("href"))).headers["content-type"] == "image/jpeg"
    _, content = await download(page, link(page, "Save the journeys"))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert b'- Tap "Sum"' in archive.read(archive.namelist()[0])
    await page.goto(f"/sessions/new?edit={page.url.rpartition('/')[2].partition('?')[0]}")
    await expect(field(page, "Seconds to walk")).to_have_value(re.compile("^1"))
