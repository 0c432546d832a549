"""What holds for every page: accessible, narrow enough, under its policy, and with all text as text."""

from importlib.resources import files

import pytest
from playwright.async_api import expect

from gateway.db.file_store import session_file
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.sessions import AttemptRow, SessionBodyRow, SessionRow
from tests.gateway.dashboard.people import choose
from tests.viewer.results import png, run_saying

AXE = files("axe_playwright_python").joinpath("axe.min.js").read_text(encoding="utf-8")
FAULTS = """async (options) => (await axe.run({ ...options, resultTypes: ["violations"], preload: false }))
  .violations.map(({ id, nodes: [node] }) => `${id}: ${node.html} ${node.failureSummary}`)"""
HTML = {"Accept": "text/html"}
# Each address, and the texts that it must show as they were written.
PAGES = {
    "/": ["name", "build"],
    "/history": ["name"],
    "/history/failures": [],
    "/history/builds": ["name", "build"],
    "{journey}": ["name", "build"],
    "{suite}": ["name", "build"],
    "/sessions/new": ["label"],
    "{ended}": ["name", "step", "message", "evidence", "reason", "answer", "analysis", "log"],
    "{ended}?view=film&attempt=1": ["step"],
    "{running}?step=1": ["hold"],
    "{helpless}": [],
    "{asking}": ["task"],
    "{planning}": ["plan"],
    "/devices": ["label"],
    "/devices/D3": ["label"],
    "/settings": [],
    "/settings/keys": [],
    "/settings/members": ["member"],
    "/settings/account": [],
    "/api/docs": [],
    "/no/such/page": [],
    "/login": ["workspace"],
    "/login?join=1": ["workspace"],
    "/setup": [],
}


def marked(what):
    """Markup, and a word that is too long for a phone."""
    return f"<img src=x class=planted>\"'{what}{'W' * 40}"


@pytest.fixture(scope="module")
async def seeded(stage):
    """The addresses of what it made."""
    gateway, http, named = stage.gateway, stage.gateway.http, {"name": marked("name"), "build": marked("build")}
    suite = (await http.post("/api/suites", json=named)).json()["id"]
    await stage.ended(name=marked("name"), build="earlier")
    await stage.ended(suite=suite, **named)
    rich = await stage.ended("Tap Missing", **named)
    result, number = run_saying(marked), int(rich[1:])
    await gateway.ctx.files.put(session_file(number, "1/phone.png"), png())
    result = type(result).model_validate_json(result.model_dump_json().replace('"phone.png"', '"1/phone.png"'))
    async with gateway.ctx.db.write() as tx:
        (await tx.get(SessionBodyRow, number)).result = result
        (await tx.get(AttemptRow, (number, 1))).lost = result
        (await tx.get(DeviceRow, 3)).label = marked("label")
    await http.post(f"/api/sessions/{rich}/logs", json={"logs": [{"text": marked("log"), "level": "warning"}]})
    await http.post("/api/members", json={"email": "member@example.com", "name": marked("member")})
    await http.put("/api/settings", json={"name": marked("workspace"), "open_signup": True})

    async def waiting(status, *steps, **options):
        number = await gateway.submit(*steps, **options)
        await gateway.until(SessionRow, number, lambda row: row.status == status and (row.steps or not steps))
        return f"/sessions/S{number}"

    return {
        "suite": f"/suites/{suite}",
        "journey": f"/journeys/{(await gateway.get(SessionRow, number)).journey}",
        "ended": f"/sessions/{rich}",
        "running": await waiting("running", f"Tap {marked('hold')} hold"),
        "helpless": await waiting("awaiting_human", "Tap help", attended=True),
        "asking": await waiting("awaiting_questions", task=marked("task"), mode="review"),
        "planning": await waiting("awaiting_approval", task=f"expect {marked('plan')}", mode="review"),
    }


@pytest.mark.parametrize("address", PAGES)
async def test_a_page_passes_axe_in_both_themes_fits_a_phone_and_shows_markup_as_text(stage, seeded, browse, address):
    page = await browse(stage, 404, signed_in=not address.startswith(("/login", "/setup")), color_scheme="light")
    answer = await page.goto(address.format(**seeded))
    assert answer.status == (404 if address == "/no/such/page" else 200)
    assert answer.headers["content-security-policy"].startswith("default-src 'none'")
    assert "unsafe" not in answer.headers["content-security-policy"]
    for text in PAGES[address]:
        await expect(page.locator("main")).to_contain_text(marked(text)[:60])
    await expect(page.locator(".planted")).to_have_count(0)
    await page.evaluate(f"() => {{ {AXE} }}")
    faults = await page.evaluate(FAULTS, {})
    await page.emulate_media(color_scheme="dark")
    faults += await page.evaluate(FAULTS, {"runOnly": ["color-contrast", "link-in-text-block"]})
    await page.set_viewport_size({"width": 360, "height": 740})
    assert (faults, await page.evaluate("document.documentElement.scrollWidth")) == ([], 360)


async def test_a_chosen_theme_beats_the_system_s_and_is_kept(stage, browse):
    page = await browse(stage, color_scheme="light")
    await page.goto("/settings/account")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 248)")
    await page.get_by_label("Your account").click()
    await choose(page, "Dark")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 23)")
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 23)")


async def test_the_reference_has_every_route_of_the_api_and_none_of_the_pages(stage):
    http = stage.gateway.http
    paths, page = (await http.get("/api/openapi.json")).json()["paths"], (await http.get("/api/docs")).text
    assert [path for path in paths if f"<code>{path}</code>" not in page] == []
    assert paths.keys().isdisjoint({"/history", "/login", "/sessions/{id}", "/api/docs"})
    assert 'href="#schema-WholeSession"' in page
    assert 'id="schema-WholeSession"' in page
    stranger = await http.get("/api/docs", headers=HTML | {"Authorization": ""})
    assert stranger.headers["location"] == "/login?next=%2Fapi%2Fdocs"


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/sessions/S99999", 404),
        ("/sessions/stats", 404),
        ("/suites/%00", 404),
        ("/devices/D99", 404),
        ("/journeys/failing", 404),
        ("/history/builds?base=none", 404),
        ("/history/failures?days=999", 400),
        ("/static/none.js", 404),
        ("/?status=odd", 400),
        ("/?cursor=odd", 400),
        ("/history?days=0", 400),
        ("/?text=%00%ff&sort=&utm_source=chat", 200),
        ("/sessions/S1?step=99999999999999999999&attempt=-1&view=odd", 200),
    ],
)
async def test_an_odd_address_gets_a_page_or_a_refusal(stage, seeded, address, status):
    assert (await stage.gateway.http.get(address, headers=HTML)).status_code == status


async def test_programs_still_get_json_for_what_is_not_there(stage):
    for address, headers in (("/api/none", HTML), ("/none", {})):
        assert (await stage.gateway.http.get(address, headers=headers)).json()["error"]["code"] == "not_found"
