"""Devices, settings, keys and members."""

import asyncio
import json
import os
import shutil

import pytest
from playwright.async_api import expect

from gateway.db.tables.accounts import DeliveryRow
from tests.fakes.pods import serve_fake_pods
from tests.gateway.dashboard.people import EMAIL, PASSWORD, blamed, button, choose, field, headed, link


async def manage(page, row, order):
    await row.get_by_text("Manage", exact=True).click()
    await button(row, order).click()


async def test_a_device_is_added_says_why_it_is_unhealthy_and_takes_its_orders(stage, browse):
    page = await browse(stage, 400, 409)
    await page.goto("/devices")
    async with serve_fake_pods(1) as (pod,):
        await button(page, "Add a device").click()
        await choose(page, "Running pod")
        for label, value in {"Address": pod.url, "Its API_KEY": pod.key, "Label": "D9"}.items():
            await field(page, label).fill(value)
        await button(page, "Add").click()
        await blamed(page, "Label", "cannot look like")
        await field(page, "Label").fill("bench")
        await button(page, "Add").click()
        row = page.locator(".devices tr", has_text="bench")
        await expect(row).to_contain_text("Ready")

        for order, state in (("Begin maintenance", "Maintenance"), ("Stop", "Stopped"), ("Start", "Ready")):
            await manage(page, row, order)
            await expect(row.locator(".tag", has_text=state)).to_be_visible()
        await manage(page, row, "End maintenance")
        await expect(row.locator(".tag")).to_have_count(1)
        pod.status, pod.fault = "no_device", "The cable is out."
        await manage(page, row, "Restart")
        await expect(row).to_contain_text("The cable is out.")
        await manage(page, row, "Remove")
        await page.locator("#confirm-yes").click()
        await expect(row).to_have_count(0)


async def test_a_pod_that_cannot_be_added_is_explained_at_the_field_to_blame(stage, browse):
    page = await browse(stage, 400)
    await page.goto("/devices")
    await button(page, "Add a device").click()
    await choose(page, "Running pod")
    await field(page, "Address").fill(stage.url + "/nothing")
    await field(page, "Its API_KEY").fill(stage.gateway.http.headers["Authorization"].removeprefix("Bearer "))
    await button(page, "Add").click()
    await blamed(page, "Address", "There is no usable pod at")
    async with serve_fake_pods(1) as (pod,):
        await field(page, "Address").fill(pod.url)
        await button(page, "Add").click()
        await blamed(page, "Its API_KEY", "refuses this key")


async def test_settings_are_tried_refused_at_their_field_and_saved_only_where_changed(stage, browse):
    page, http = await browse(stage, 400), stage.gateway.http
    await page.goto("/settings")
    await field(page, "Model name").fill("another")
    await button(page, "Test the connection").click()
    await expect(page.locator("#model .form-status.passed")).to_contain_text("another")
    await button(page, "Save the workspace").click()
    await expect(page.locator("#workspace .form-status")).to_have_text("Nothing was changed.")
    await field(page, "URL").fill("not a url")
    await expect(page.locator("#model .form-status")).to_be_empty()
    await button(page, "Save the model").click()
    await blamed(page, "URL", "It is not an http or https address.")

    await field(page, "Warm pool").fill("lots")
    await field(page, "Days to keep sessions").fill("90")
    await button(page, "Save the capacity").click()
    await expect(page.locator("#confirm")).to_contain_text("older than 90 days")
    await button(page, "Yes, save the capacity").click()
    await blamed(page, "Warm pool", "cannot hold 'lots'")
    await field(page, "Warm pool").fill("1")
    await button(page, "Save the capacity").click()
    await expect(page.locator("#confirm")).to_contain_text("older than 90 days")
    await button(page, "Yes, save the capacity").click()
    await expect(page.locator("#toast")).to_have_text("Saved.")
    await expect(field(page, "Days to keep sessions")).to_have_value("90")
    await expect(field(page, "Model name")).to_have_value("another")
    settings = (await http.get("/api/settings")).json()
    assert [name for name, source in settings["sources"].items() if source == "settings"] == ["retention_days"]

    await field(page, "Webhook URL").fill(f"{stage.url}/hook")
    await button(page, "Save the webhook").click()
    await expect(page.locator("#once-value")).to_contain_text("whsec_")
    await stage.ended()
    await stage.gateway.until(DeliveryRow, 1, lambda row: row and row.tried_at)
    assert "The endpoint answered 401." in await (await page.request.get(page.url)).text()
    await button(page.locator("#webhook"), "Remove").click()
    await button(page, "Yes, remove").click()
    await expect(page.locator("#once")).to_be_hidden()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
async def test_a_key_is_shown_once_copied_runs_the_curl_snippet_and_is_revoked(stage, browse):
    page = await browse(stage, permissions=["clipboard-read", "clipboard-write"])
    await page.goto("/settings/keys")
    await field(page, "Name of a new key").fill("CI")
    await button(page, "Create a key").click()
    copied = {}
    for what, name in {"key": "Your new key", "curl": "curl", "mcp": "MCP, in a client’s settings"}.items():
        await button(page, f"Copy: {name}").click()
        async with asyncio.timeout(60):
            while (text := await page.evaluate("navigator.clipboard.readText()")) in ("", *copied.values()):
                pass
        copied[what] = text
    assert json.loads(copied["mcp"])["mcpServers"]["tapproof"]["url"] == f"{stage.url}/mcp"

    async def curl():
        command = copied["curl"].replace("https://example.com/", stage.url)
        pipes = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
        shell = await asyncio.create_subprocess_shell(
            command, env={"API_KEY": copied["key"], "PATH": os.environ["PATH"]}, **pipes
        )
        return json.loads((await shell.communicate())[0])

    assert (await curl())["owner"] == EMAIL
    assert copied["key"] not in await (await page.request.get(page.url)).text()
    await button(page, "Revoke").click()
    await page.locator("#confirm-yes").click()
    await expect(button(page, "Revoke")).to_have_count(0)
    assert copied["key"] not in await page.content()
    assert (await curl())["error"]["code"] == "invalid_api_key"


async def test_an_invited_member_signs_in_and_sees_only_what_members_may_do(stage, browse):
    admin, member = await browse(stage), await browse(stage, 401, 404, signed_in=False)
    await admin.goto("/settings/members")
    await field(admin, "Email").fill("member@example.com")
    await button(admin, "Invite").click()
    await expect(admin.locator("tr", has_text="member@example.com")).to_contain_text("Invited")
    await expect(admin.locator("#once")).to_contain_text(
        "Invites, as a member, member@example.com. It works once, until"
    )
    await member.goto(address := await admin.locator("#once-value").inner_text())
    await headed(member, "Accept your invitation")
    await field(member, "Password").fill(PASSWORD)
    await button(member, "Continue").click()
    await expect(member.locator("#connection")).to_have_text("Live")
    await member.get_by_label("Your account").click()
    await button(member, "Sign out").click()
    await headed(member, "Sign in")
    await member.goto(address)
    await headed(member, "This link does not work")

    await member.goto(f"/sessions/{await stage.ended()}?step=2")
    await field(member, "Email").fill("member@example.com")
    await field(member, "Password").fill("not the password")
    await button(member, "Sign in").click()
    await expect(member.locator(".form-status")).to_have_text("The email or the password is wrong.")
    await field(member, "Password").fill(PASSWORD)
    await button(member, "Sign in").click()
    await expect(member.locator(".panel")).to_contain_text("Step 2 of 3")
    await expect(member.locator("main [data-api]")).to_have_count(0)
    await link(member, "Settings").click()
    await expect(member).to_have_url("/settings/keys")
    await link(member, "Devices").click()
    await expect(member.locator(".devices")).to_contain_text("D1")
    await expect(member.locator("main button")).to_have_count(0)

    await manage(admin, admin.locator("tr", has_text="member@example.com"), "Remove")
    await member.goto("about:blank")  # Or its socket would be refused, which the browser reports.
    await admin.locator("#confirm-yes").click()
    await expect(admin.locator("tr", has_text="member@example.com")).to_have_count(0)


async def test_a_link_says_whose_it_is_and_giving_up_ones_role_asks_first(stage, browse):
    page = await browse(stage, 400, 409)
    await page.goto("/settings/members")
    await field(page, "Email").fill("erin@example.com")
    await field(page, "Role").select_option("Admin")
    await button(page, "Invite").click()
    await expect(page.locator("#once")).to_contain_text("Invites, as an admin, erin@example.com. It works once, until")
    await expect(field(page, "Email")).to_be_empty()
    await field(page, "Email").fill(EMAIL)
    await button(page, "Invite").click()
    await expect(
        page.locator("#invite").locator(".field-error, .form-status").filter(has_text="already")
    ).to_be_visible()
    await expect(page.locator("#once-about")).to_contain_text("erin@example.com")
    await page.get_by_label(f"Manage {EMAIL}").click()
    await button(page, "Make a member").click()
    await expect(page.locator("#confirm")).to_contain_text("Give up your own admin role?")
    await button(page, "Go back").click()


@pytest.mark.parametrize(
    "onward", ["//other.example", "/\\other.example", "/\t/other.example", "https://other.example"]
)
async def test_signing_in_leads_to_no_other_site(stage, onward):
    assert (await stage.gateway.http.get("/login", params={"next": onward})).headers["location"] == "/"
