"""Lists and sessions as they change, and at their largest."""

import re

from playwright.async_api import expect

from tests.gateway.dashboard.people import button, download, field, headed, link
from tests.support.waiting import until

NODES = "document.querySelectorAll('*').length"


async def holding(stage, **options):
    """A session that stays on its step until its pod is told to go."""
    number = await stage.gateway.submit("Tap Hold", **options)
    waits = lambda pod: any(run.waiting == "go" and run.spec.name == options["name"] for run in pod.runs)  # noqa: E731
    return f"S{number}", await until(lambda: next(filter(waits, stage.pods), None))


async def test_the_fleet_follows_over_a_socket_falls_back_to_polling_and_reconnects(stage, browse):
    page, sockets, allowed = await browse(stage), [], True

    async def gate(socket):
        if allowed:
            sockets.append((socket, socket.connect_to_server()))
        else:
            await socket.close()

    await page.route_web_socket(re.compile("/api/changes"), gate)
    await page.goto("/")
    await expect(page.locator("#connection")).to_have_text("Live")
    id, pod = await holding(stage, name="Followed")
    card = page.locator(f"#{id}")
    await expect(card).to_contain_text(re.compile(r"Running.*Now Tap Hold.*1 step done", re.S))
    await expect(card.locator("img")).to_have_js_property("naturalWidth", 206)

    allowed = False
    await link(page, "Followed").focus()
    for end in sockets[-1]:
        await end.close()
    await expect(page.locator("#connection")).to_have_text("Polling")
    pod.go()
    await stage.ended(name="Newer")
    await expect(card).to_contain_text("Passed")
    await expect(link(page, "Newer")).to_be_visible()
    await expect(link(page, "Followed")).to_be_focused()
    allowed = True
    await expect(page.locator("#connection")).to_have_text("Live")


async def test_a_refresh_keeps_a_busy_button_and_a_log_search_and_is_not_fooled_by_a_proxy(stage, browse):
    id, pod = await holding(stage, name="Searched")
    page = await browse(stage, 404)
    await page.goto(f"/sessions/{id}")
    refresh = "import('/static/dashboard/live.js').then(live => live.refresh())"
    await field(page, "Find in the log").fill("tap hold")
    await button(page, "End").evaluate("end => end.ariaBusy = 'true'")
    await page.evaluate(refresh)
    await expect(button(page, "End")).to_have_attribute("aria-busy", "true")
    await button(page, "End").evaluate("end => end.ariaBusy = null")
    pod.go()
    await headed(page, "Passed")
    await expect(field(page, "Find in the log")).to_have_value("tap hold")
    await expect(page.locator("#log li")).to_have_text([re.compile("Tap Hold")])

    await page.route(page.url, lambda route: route.fulfill(status=404, body="404 page not found"))
    await page.evaluate(refresh)
    await expect(page.locator("#connection")).to_have_text("Offline")


async def test_search_filters_sorting_and_pages_are_kept_in_the_address(stage, browse):
    steps = ["Tap Missing" if n % 13 == 1 else "Tap Go" for n in range(26)]
    for number in [await stage.gateway.submit(one, name=f"Paged {n:02}", build="paged") for n, one in enumerate(steps)]:
        await stage.gateway.result(number)
    page = await browse(stage)
    await page.goto("/")
    names = page.locator(".cards h2")
    await field(page, "Search sessions").press_sequentially("paged")
    await field(page, "Sort").select_option("By name")
    await expect(names).to_have_text([f"Paged {number:02}" for number in range(24)])
    await link(page, "Next").click()
    await expect(names).to_have_text(["Paged 24", "Paged 25"])
    await link(page, "Previous").click()
    await expect(page).to_have_url("/?text=paged&sort=name")
    await headed(page, "Fleet")
    await field(page, "Status").select_option("Failed")
    await expect(page).to_have_url("/?text=paged&sort=name&status=failed")
    await page.reload()
    await expect(names).to_have_text(["Paged 01", "Paged 14"])
    await expect(field(page, "Status")).to_have_value("failed")
    await field(page, "Build").fill("another")
    await expect(page.get_by_text("No session matches")).to_be_visible()

    await page.goto("/history?build=paged&status=failed")
    await expect(page.locator("#sessions .name")).to_have_text(["Paged 14", "Paged 01"])
    await link(page, "Started").click()
    await expect(page.locator("#sessions .name")).to_have_text(["Paged 01", "Paged 14"])
    await expect(page.locator("th[aria-sort=ascending]")).to_have_text("Started")
    assert (await download(page, link(page, "CSV")))[1].count(b"Paged") == 2


async def test_history_charts_the_days_and_names_the_flaky(stage, browse):
    for step in ("Tap Go", "Tap Missing", "Tap Go"):
        await stage.ended(step, name="Fickle")
    page = await browse(stage)
    await page.goto("/history")
    await expect(page.locator(".flaky li", has_text="Fickle")).to_contain_text(
        "Verdict changed 2 times · 2 of the last 3 passed"
    )
    await link(page, "7 days").click()
    await expect(link(page, "7 days")).to_have_attribute("aria-current", "true")
    days = (await stage.gateway.http.get("/api/sessions/stats?days=7")).json()["days"]
    bar = page.locator(".chart").first.locator("rect:not(.rest)").last
    rate = [day["pass_rate"] for day in days if day["sessions"]][-1]
    await expect(bar).to_have_attribute("height", f"{100 * rate:.1f}%")


async def test_a_session_is_ended_restarted_and_deleted_by_keyboard(stage, browse):
    id, _ = await holding(stage, name="Endless")
    page = await browse(stage, 404, 409)
    await page.goto(f"/sessions/{id}")
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")  # The link that skips the bar.
    await expect(page.locator("#now")).to_contain_text("Tap Hold")
    for _ in range(5):
        await page.keyboard.press("Tab")
    await expect(button(page, "End")).to_be_focused()
    for key in ("Enter", "Escape"):
        await page.keyboard.press(key)
    await expect(button(page, "End")).to_be_focused()
    await headed(page, "Running")
    for key in ("Enter", "Tab", "Enter"):
        await page.keyboard.press(key)
    await headed(page, "Stopped Endless")

    await page.locator(".menu summary", has_text="Export").press("Enter")
    await page.keyboard.press("Tab")
    await expect(link(page, "PDF")).to_be_focused()
    await page.keyboard.press("Escape")
    await expect(link(page, "PDF")).to_be_hidden()
    await button(page, "Restart").press("Enter")
    await headed(page, "Running Endless")
    assert not page.url.endswith(id)
    await button(page, "End").press("Enter")
    await page.locator("#confirm-yes").press("Enter")
    await button(page, "Delete").press("Enter")
    gone = page.url
    await page.locator("#confirm-yes").press("Enter")
    await headed(page, "Fleet")
    assert (await page.goto(gone)).status == 404


async def test_a_note_goes_back_with_the_device_and_a_helped_task_says_why_it_is_no_journey(stage, browse):
    number = await stage.gateway.submit(task="Ask for help", attended=True, name="Helped")
    page = await browse(stage, 409)
    await page.goto(f"/sessions/S{number}")
    await field(page, "Take over, do it, and say what you did").fill("Signed in")
    await button(page, "Hand back to the agent").click()
    await headed(page, "Passed")
    assert [run.notes for pod in stage.pods for run in pod.runs if run.notes] == [["Signed in"]]
    await link(page, "Save as a journey").click()
    await expect(page.locator("#toast")).to_contain_text("A person helped")
    await button(page, "Write the analysis again").click()
    await expect(page.locator(".analysis")).to_contain_text("Written by a model")


async def test_five_hundred_steps_and_fifty_thousand_lines_keep_the_page_small(stage, browse):
    id, http = await stage.ended(*(f'Tap "Item {n}"' for n in range(2, 500)), "Tap Missing"), stage.gateway.http
    for thousand in range(50):
        lines = [{"text": f"line {1000 * thousand + n}."} for n in range(1000)]
        (await http.post(f"/api/sessions/{id}/logs", json={"logs": lines})).raise_for_status()
    page = await browse(stage)
    await page.goto(f"/sessions/{id}")
    panel, lines = page.locator(".panel"), page.locator("#log li")
    await expect(panel).to_contain_text("Step 500 of 500")
    await expect(lines.last).to_contain_text("line 49999.")
    assert await page.evaluate(NODES) < 2500

    await page.locator(".step-ranges a", has_text="201–250").click()
    await expect(panel).to_contain_text("Step 201 of 500")
    await page.locator(".row[aria-current]").press("ArrowUp")
    await expect(page.locator(".row:focus")).to_contain_text("Item 200")
    await button(page, "Play").click()
    await expect(panel).not_to_contain_text("Step 200 of")
    await button(page, "Pause").click()
    await link(page, "Filmstrip").click()
    await expect(page.locator("#film li")).to_have_count(50)

    await button(page, "Show earlier lines").click()
    await expect(lines.last).to_contain_text("line 49849.")
    await button(page, "Show later lines").click()
    await expect(lines.last).to_contain_text("line 49999.")
    await field(page, "Find in the log").fill("LINE 123.")
    await expect(lines).to_have_text([re.compile(r"line 123\.")])
    await field(page, "Find in the log").fill("")
    await expect(lines).to_have_count(200)
    assert await page.evaluate(NODES) < 2500
    await field(page, "Lowest level").select_option("Errors")
    await expect(lines).to_have_text([re.compile("Tap Missing"), re.compile("FAILED")])


async def test_a_suite_accounts_for_retries_and_for_journeys_that_were_refused_or_deleted(stage, browse):
    http = stage.gateway.http
    suite = (await http.post("/api/suites", json={"name": "journeys"})).json()["id"]
    for attempt in (1, 2):
        await stage.ended("Tap Missing", name="Pay", attempt=attempt, suite=suite)
    deleted = await stage.ended(name="Search", suite=suite)
    await http.delete(f"/api/sessions/{deleted}")
    await http.post(
        f"/api/suites/{suite}/close", json={"results": [{"name": "Log in", "summary": "It needs a model."}]}
    )
    page = await browse(stage)
    await page.goto(f"/suites/{suite}")
    await headed(page, "Failed Suite “journeys”")
    rows = [f"Search.*{deleted} was deleted", "Log in.*It needs a model.*Not run", "Pay Attempt 2", "Pay Attempt 1"]
    await expect(page.locator("tbody tr")).to_have_text([re.compile(row, re.S) for row in rows])
