"""Every check, with a page on which it must pass and one on which it must not."""

import threading
import time

import pytest

from tests.support.runs import assert_passed, finish, spec_of, verdict

FAILED, UNPROVEN = ("failed", "check_failed"), ("error", "unproven")
TOAST = """<p>Page</p><button onclick="toast('Saved')">Save</button><button>Dead</button><script>
function toast(text, ms = 60000) {
  const note = Object.assign(document.createElement("div"), { role: "status", textContent: text });
  note.style = "position:fixed;bottom:9px";
  document.body.append(note);
  setTimeout(() => note.remove(), ms);
}</script>"""
LIST = '<ul id=cart style="height:60px;overflow:auto"><li>Hat<li style="height:99px">Pen<li>Cup</ul>'
LONG = '<ul id=cart><li style="height:2000px">Hat<li>Cup</ul>'
SPINNER = '<p>Page</p><div id=wait style="width:30px;height:30px;border:solid"><i style="position:absolute;clip:rect(0,0,0,0)">Busy</i></div>'
LOGO = "<img alt=Logo width=90 height=40 src=\"data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'><circle r='30'/></svg>\">"


@pytest.mark.parametrize(
    ("check", "sound", "broken"),
    [
        ('"Saved" is visible', "<p>Saved</p>", "<p>Not <b>saved</b></p>"),
        ('"Error" is not visible', "<p>Fine</p><p hidden>Error</p>", "<p>An error came up</p>"),
        ("id:alarm is not visible", "<p>Fine</p><p id=alarm hidden>Bad</p>", "<div id=alarm><p>Bad</p><p>Worse</p></div>"),
        ('"Name" is focused', "<label>Name <input autofocus></label>", "<label>Name <input></label><input autofocus>"),
        ('"Milk" is checked', "<input type=checkbox checked> Milk", "<input type=checkbox> Milk"),
        ('"Milk" is not checked', "<label><input type=checkbox> Milk</label>", "<label><input type=checkbox checked> Milk</label>"),
        ('"Pay" is enabled', "<button>Pay</button>", "<h1>Pay</h1><button disabled>Pay</button>"),
        ('"Pay" is not enabled', "<button aria-disabled=true>Pay</button>", "<button>Pay</button>"),
        ('id:total contains "5"', "<p>Total: <b id=total>5</b></p>", "<p>5 items: <b id=total>5.99</b></p>"),
        ('id:cart contains "Mug"', "<ul id=cart><li>Hat<li>Mug</ul>", "<ul id=cart><li>Hat<li hidden>Mug</ul>Mug"),
        ('"Name" contains "Ada"', '<input aria-label=Name value="Ada L">', "<input aria-label=Name placeholder=Ada>"),
        ('"Name" does not contain "Ada"', "<input aria-label=Name>", "<input aria-label=Name value=Ada>"),
        ('the screen contains "2 mugs"', "<p>You have 2 <i>mugs</i>.</p>", '<p>12 mugs</p><input value="2 mugs">'),
        ('the screen does not contain "NaN"', "<p>Nancy</p>", "<p>Total: NaN</p>"),
        ('id:cart contains "Hat"', LIST, LIST.replace("Hat", "Mug")),
        ('id:cart does not contain "Mug"', LIST, LIST.replace("Cup", "Mug")),
        ('id:cart does not contain "Mug"', LONG, LONG.replace("Cup", "Mug")),
        ("id:alarm is not visible", "<p>Fine</p>", "<p id=alarm data-testid=message>Bad</p>"),
        ("id:wait is not visible", SPINNER.replace("id=wait", "id=wait hidden"), SPINNER),
        ('the second id:row contains "B"', "<p id=row>A</p><div id=row><p>B<p>C</div>", "<p id=row>B</p><div id=row><p>A<p>C</div>"),
        ('the "Error" message is not visible', "<p>Fine</p>", '<p style="cursor:pointer">Error</p>'),
        ('the "Pay" button is not visible', "<p>Pay later</p>", '<a href="#">Pay</a><p style="margin-top:2000px"><button>Pay</button>'),
        ('the screen contains "is required"', "<label>Email <b>is required</b><input></label>", "<label>Email <b hidden>is required</b><input></label>"),
        ('"Next" is enabled', '<a href="#" class=not-disabled>Next</a>', '<li class="item disabled"><a href="#" style="pointer-events:none">Next</a>'),
        ('the "Logo" image is visible', LOGO, LOGO.replace("data:", "/")),
        ('"Home" is not selected', '<a href="#">Home</a> <a href="#" aria-current=page>Shop</a>', '<a href="#" aria-current=page>Home</a>'),
    ],
)  # fmt: skip
async def test_a_check_passes_on_the_sound_page_only(run_page, check, sound, broken):
    result = await run_page(sound, f"Verify {check}")
    assert_passed(result)
    assert (result.steps[-1].proof, result.steps[-1].resolved_by) == ("proved", "plain")
    assert result.steps[-1].evidence
    assert verdict(await run_page(broken, f"Verify {check}", wait=0.2)) == FAILED


async def test_a_failure_says_what_was_expected_and_what_was_there(run_page):
    result = await run_page("<h1>Shop</h1><p>Total: 6</p>", 'Verify "Total: 5" is visible', "Press Enter", wait=0.2)
    assert result.summary.startswith('Expected "Total: 5" to be visible. Nearest on screen: text "Total: 6"')
    assert [step.status for step in result.steps] == ["passed", "failed", "skipped"]
    assert result.steps[1].evidence[0].bounds.area


async def test_a_check_waits_for_its_condition(run_page):
    html = "<p id=p>Working</p><script>setTimeout(() => p.textContent = 'Ready', 1700)</script>"
    assert_passed(await run_page(html, 'Verify "Ready" is visible', 'Verify "Working" is not visible'))


@pytest.mark.parametrize(
    "html",
    [
        "",
        "<p>Orders</p><progress></progress>",
        "<p>Orders</p><p>Loading…</p>",
        "<p>Orders</p><p>Loading your orders...</p>",
        "<p>Orders</p><button disabled>Saving…</button>",
        "<style>@keyframes t{to{transform:rotate(1turn)}}</style><p>Orders</p><div style='width:30px;height:30px;border:3px dotted;animation:t 1s infinite'></div>",
    ],
)  # fmt: skip
async def test_nothing_is_absent_from_a_blank_or_loading_screen(run_page, html):
    assert verdict(await run_page(html, 'Verify "Error" is not visible', wait=0.2)) == UNPROVEN


@pytest.mark.parametrize(
    "late",
    [
        "setTimeout(fail, 900)",
        "fetch('SLOW').then(() => setTimeout(fail, 400))",
        "for (const end = Date.now() + 1200; Date.now() < end; ); setTimeout(fail, 1400)",
    ],
)
async def test_an_error_that_comes_late_is_still_seen(run_page, site, late):
    slow = site.route(lambda _: (time.sleep(1.8), (200, "text/plain", ""))[1])
    html = f"""<p id=p>Fine</p><button onclick="{late.replace("SLOW", slow)}">Pay</button>
        <script>const fail = () => p.textContent = "Error"</script>"""
    assert verdict(await run_page(html, 'Tap "Pay"', 'Verify "Error" is not visible', wait=5)) == FAILED


async def test_scrolling_does_not_end_the_wait_for_an_answer(run_page, site):
    over = threading.Event()
    slow = site.route(lambda _: (over.wait(60), (200, "text/plain", ""))[1])
    html = f"""<button onclick="fetch('{slow}')">Pay</button>"""
    try:
        result = await run_page(html, 'Tap "Pay"', "Scroll down", 'Verify "Error" is not visible', wait=1)
    finally:
        over.set()
    assert verdict(result) == UNPROVEN


async def test_a_carousel_does_not_keep_the_screen_from_resting(run_page):
    html = """<h1>Shop</h1><p>Offers</p><p id=p></p>
        <script>let n = 0; (function turn() { p.textContent = `Slide ${n++}`; setTimeout(turn, 100) })()</script>"""
    assert_passed(await run_page(html, 'Verify "Error" is not visible'))


async def test_a_state_that_a_thing_cannot_have_is_not_proved(run_page):
    for check in ('"Pay" is enabled', '"Pay" is not checked', '"Pay" is not focused', '"Pay" is not selected'):
        assert verdict(await run_page("<h1>Pay</h1>", f"Verify {check}", wait=0.2)) == UNPROVEN


async def test_a_toast_counts_only_since_the_last_action(run_page):
    said = 'Verify the toast says "Saved"'
    assert_passed(await run_page(TOAST, 'Tap "Save"', said, 'Tap "Save"', said, 'Verify "Saved" is visible'))
    for check in (said, 'Verify "Saved" is visible', 'Verify the screen contains "Saved"'):
        assert verdict(await run_page(TOAST, 'Tap "Save"', said, 'Tap "Dead"', check, wait=1)) == FAILED


async def test_a_toast_that_came_and_went_was_there(run_page):
    html = TOAST.replace("60000", "500")
    assert_passed(await run_page(html, 'Tap "Save"', "Wait 1 second", 'Verify the toast says "Saved"'))
    assert verdict(await run_page(html, 'Tap "Save"', 'Verify "Saved" is not visible', wait=1)) == FAILED
    assert_passed(await run_page(html, 'Tap "Save"', 'Wait for "Saved" to disappear'))


async def test_a_toast_that_nobody_could_see_says_nothing(run_page):
    html = TOAST.replace("bottom:9px", "bottom:9px;opacity:0")
    assert verdict(await run_page(html, 'Tap "Save"', 'Verify the toast says "Saved"', wait=0.5)) == FAILED


async def test_a_run_with_no_check_says_so(run_page):
    assert "nothing was verified" in (await run_page("<button>Go</button>", 'Tap "Go"')).summary


async def test_what_waits_behind_a_scripts_dialog_has_not_gone(run_page):
    html = """<p id=p>Mug</p><button onclick="confirm('Sure?') && p.remove()">Delete</button>"""
    gone = 'Verify "Mug" is not visible'
    assert verdict(await run_page(html, 'Tap "Delete"', gone, wait=1)) == FAILED
    assert_passed(await run_page(html, 'Tap "Delete"', 'Tap "OK"', gone))


@pytest.mark.parametrize("check", ['"${WORD}" is not visible', 'the screen does not contain "${WORD}"'])
async def test_an_empty_variable_is_not_something_to_look_for(run_page, check):
    result = await run_page("<p>Page</p>", f"Verify {check}", env={"WORD": ""})
    assert result.status == "error"
    assert "WORD" in result.summary


async def test_only_what_is_near_is_offered_as_nearest(make_memory_runner, memory_host):
    url = memory_host.page("Settings", "Your email address", "Emails", "Sign in")
    near, far = [
        (await finish(make_memory_runner(), spec_of(url, f'Verify "{text}" is visible', step_timeout=0.05))).summary
        for text in ("Email", "Basket")
    ]
    assert 'Nearest on screen: text "Emails", text "Your email address".' in near
    assert far.endswith('Nothing like it is on the screen, which shows text "Settings".')
