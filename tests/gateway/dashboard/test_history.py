"""A tester finds out what broke, and since when."""

from playwright.async_api import expect

from gateway.auth.caller import Caller
from tests.gateway.dashboard.people import EMAIL, field, headed, link


async def test_a_failure_leads_to_its_first_build_what_else_broke_there_and_its_cause(stage, browse):
    for build, broken in {"1.0": ["Search"], "1.1": ["Pay", "Refund"], "1.2": ["Pay", "Refund"]}.items():
        for name in ("Pay", "Refund", "Search"):
            await stage.ended("Tap Missing" if name in broken else "Tap Go", name=name, build=build)
    await stage.gateway.result(await stage.gateway.submit(name="Mine", caller=Caller(1, EMAIL, admin=True)))
    page = await browse(stage)
    await page.goto("/history")
    await expect(page.locator("#failing h2")).to_contain_text("2 journeys failed")
    await expect(page.locator("#failing tbody td:nth-child(2)")).to_have_text(["1.1", "1.1"])
    await field(page, "Owner").select_option(EMAIL)
    await expect(page.locator("#sessions .name")).to_have_text(["Mine"])

    await link(page.locator("#failing"), "Pay").click()
    await headed(page, "Failing Pay")
    await expect(page.locator("#since")).to_contain_text("It has failed since build 1.1 (S4")
    await expect(page.locator("#since")).to_contain_text("It last passed on build 1.0 (S1")
    await expect(page.locator("#builds tr", has_text="First failing build")).to_contain_text("1.1")
    await expect(page.locator("#sessions .name")).to_have_text(["Pay"] * 3)

    await link(page, "See what else broke in that build").click()
    await expect(page.locator("#newly_failing .name")).to_have_text(["Pay", "Refund"])
    await expect(page.locator("#mended .name")).to_have_text(["Search"])
    await expect(page.locator(".tile b")).to_have_text(["2", "0", "1"])
    await page.wait_for_load_state()
    await field(page, "Earlier build").select_option("1.1")
    await field(page, "This build").select_option("1.2")
    await expect(page.locator("#still_failing .name")).to_have_text(["Pay", "Refund"])

    await link(page, "Failures by cause").click()
    await expect(page.locator(".failure-group summary")).to_contain_text(["3 journeys, 5 sessions"])
    await page.locator(".failure-group summary").click()
    await link(page, "S8").click()
    await link(page, "All runs of this test").click()
    await headed(page, "Failing Refund")
