"""Scopes, comparisons and the less common actions, in a real browser. Each page has steps that pass and that must not."""

from pathlib import Path

import pytest

from protocol.spec import Blob
from tests.support.runs import assert_passed, verdict

SHOP = """<title>My shop</title><nav><ul><li><a href="#home">Home</a><li><a id=cart aria-label=Cart href="#/cart">2</a></ul></nav>
<h2>To do</h2><ul><li>Apple <b>$4.00</b> <button>Remove</button><li>Pear <b>$12.50</b> <button>Remove</button></ul>
<h2>Done</h2><ul style="min-height:20px"></ul>
<table><tr><th>Name<th>Age<tr><td>Bob<td>31<tr><td>Ann<td>9</table>
<p>Total: $16.50</p><dl><dt>Status<dd>Not paid</dl>
<label>Email <input type=email required value=nope></label><label>Note <input></label>"""
TRUE = [
    'the page title is "My shop"', 'the URL does not contain "/cart"', "there are no console errors",
    'the "To do" list has 2 items', 'the "Done" list is empty', "the table has 2 rows", 'there are 2 "Remove" buttons',
    '"Apple" is above "Pear"', 'the first item in the "To do" list is "Apple $4.00 Remove"', 'the "Bob" row contains "31"',
    'the "To do" list is sorted by price', 'the table is sorted by "Age" descending', '"Total" is greater than 16',
    '"Status" is "Not paid"', '"Total" matches /^\\$\\d+/', "the cart badge shows 2", '"Email" is invalid', '"Email" is required',
    '"Note" is empty', '"Email" has value "nope"', '"Remove" under "To do" is visible', '"Remove" under "Done" is not visible',
    "the dialog is closed", 'the screen says "Not paid"', 'a message containing "paid" appears', "the first table shows Bob", 'the message says "Not paid"',
    'the "Bob" row contains "31" but not "9"', "Both Apple and Pear are listed", 'the "To do" list has a Remove button',
]  # fmt: skip
FALSE = [
    'the page title is "My"', 'the URL contains "/cart"', 'the "To do" list has 3 items', 'the "To do" list is empty',
    "the table has 3 rows", '"Remove" appears at least 3 times', '"Pear" comes before "Apple"', 'the "Ann" row contains "31"',
    'the "To do" list is sorted by price descending', 'the table is sorted by "Name"', '"Total" is less than $16',
    '"Status" shows "paid"', '"Status" is not "Not paid"', "the cart badge shows 3", '"Email" is valid', '"Note" is required',
    '"Email" is empty', '"Email" has value "no"', '"Apple" in the "Done" list is visible', "the dialog is open",
    'a request to "/api" was made', '"a.pdf" was downloaded', 'an error says "paid"', 'the "Bob" row contains "Bob" but not "31"',
    '"Email" is required and "Email" is not',
]  # fmt: skip


async def test_comparisons_pass_when_true_and_fail_when_false(run_page):
    doomed = [{"text": f"Verify {check}", "optional": True, "timeout": 0.05} for check in FALSE]
    result = await run_page(SHOP, *(f"Verify {check}" for check in TRUE), *doomed)
    assert_passed(result)
    assert [step.text for step in result.steps if step.status == "skipped"] == [step["text"] for step in doomed]


@pytest.mark.parametrize(
    "check",
    [
        "there are 2 items",
        'the "To do" list is sorted by rating',
        'the table says "Total"',
        "the Coupon field is hidden",
        'the "Status" checkbox is checked',
        '"Home" has 2 items',
    ],
)
async def test_a_comparison_that_code_cannot_read_blames_nobody(run_page, check):
    assert (await run_page(SHOP, f"Verify {check}", wait=0.1)).status == "error"


SAY = "<p id=s></p><script>say = (text) => s.textContent = text</script>"
ROWS = """<div><div><span>Ann</span> <button onclick="d.showModal(); who = 'Ann'">Delete</button></div>
<div><span>Bob</span> <button onclick="d.showModal(); who = 'Bob'">Delete</button></div></div>
<dialog id=d onclick="if (event.target == d) say('Outside'); d.close()"><p>Sure?</p>
<button onclick="say('Kept')">Cancel</button><button onclick="say(who + ' went')">Delete</button></dialog>"""
FORM = """<form onsubmit="say('Found ' + q.value); return false"><input id=q type=search placeholder=Mugs></form>
<label>Tip <input type=range max=1000 value=20></label><label>Size <select><option>S<option>M</select></label>
<label><input type=checkbox> Sound</label><details><summary>Shipping</summary>Ships today</details>
<label>City <input role=combobox oninput="o.hidden = false"></label>
<p id=o role=option hidden onclick="this.hidden = true; document.querySelector('[role=combobox]').value = 'Oslo'">Oslo</p>
<button onclick="n = (window.n ?? 0) + 1; say('Step ' + n)">Next</button><button onclick="say('Cleared')">Clear filters</button>"""
DEVICE = """<button onmouseenter="say('Hovered')" onclick="navigator.permissions.query({name: 'geolocation'}).then((p) =>
  say([innerWidth > innerHeight, navigator.onLine, new Date().getFullYear(), p.state].join(' ')))">Show</button>
<script>addEventListener('touchmove', (event) => say(event.touches.length + ' fingers'))</script>"""
WRAPPED = """<style>i{position:absolute;width:1px;height:1px;overflow:hidden;clip-path:inset(50%)}</style>
<label><i><input type=checkbox></i>Helmet</label>
<div style="width:20px;height:20px;background:red" onpointerdown="setTimeout(() => r.focus(), 30)">
<i><input id=r type=range aria-label=Days min=1 max=7 value=1 oninput="say(value + ' days')"></i></div>
<ul><li>Ann <button aria-label="Delete Ann" style=padding:9px></button>
<li>Bob <button aria-label="Delete Bob" style=padding:9px onclick="say('Gone')"></button></ul>"""
JOURNEYS = {
    "dialogs": (ROWS, [
        'Tap "Delete" in the "Bob" row', 'Verify the dialog says "Sure?"', 'Confirm "Delete"', 'Check "Bob went"',
        "Tap \"Delete\" in Ann's row and dismiss the dialog", 'Verify "Kept" is visible', 'Tap the first "Delete"',
        "Accept the dialog", 'Verify "Ann went" is visible', 'Tap the first "Delete"', "Tap outside the dialog",
        'Verify "Outside" is visible',
    ]),
    "controls": (FORM, [
        'Search for "cup"', 'Verify "Found cup" is visible', 'Set "Tip" to 25', 'Verify "Tip" is 25', 'Set "Tip" to 700',
        'Set "Size" to "M"', 'Verify "Size" is "M"', 'Toggle "Sound"', 'Verify "Sound" is on', 'Set "Sound" to off',
        'Check "Sound"', 'Verify "Sound" is on', 'Expand "Shipping"', 'Expand "Shipping"', 'Verify "Ships today" is visible',
        'Select "Oslo" from "City"', 'Verify "City" has value "Oslo"', "Hide the keyboard", "Press Next", 'Tap "Next" twice',
        'Verify "Step 3" is visible', "Clear filters", 'Verify "Cleared" is visible',
    ]),
    "the device": (DEVICE, [
        'Hover over "Show"', 'Verify "Hovered" is visible', 'Set the clock to "2031-05-01"', "Reload the page", "Go offline",
        "Rotate to landscape", "Deny the location permission", 'Tap "Show"', 'Verify "true false 2031 denied" is visible',
        "Zoom in", 'Verify "2 fingers" is visible',
    ]),
    "the page": ("""<a href="data:,a" download=a.pdf onclick="fetch('/api/log', {method: 'POST'})">Get</a><p style="margin-top:2500px">End</p>""", [
        'Tap "Get"', 'Verify "*.pdf" was downloaded', 'Verify a POST request to "/api/log" was made', "Scroll to the bottom",
        'Verify "End" is visible', 'Go to "#/cart"', 'I should be on the "/cart" page',
    ]),
    "controls hidden in a wrapper": (WRAPPED, [
        'Verify "Helmet" is not checked', 'Tick the "Helmet" checkbox', 'Verify "Helmet" is checked',
        "Set the Days slider to 3", 'Verify "3 days" is visible', 'Tap "Delete" in the "Bob" row', 'Verify "Gone" is visible',
    ]),
    "a menu that is open": ("<button onclick='say(1)'>Menu</button><button onclick=\"say('Copied')\">Copy</button>", [
        "Select Copy from the menu", 'Verify "Copied" is visible',
    ]),
    "what was there": ("<label id=l>Coupon <input></label><button onclick='l.hidden = true'>Hide</button>", [
        "In Coupon, enter SAVE-10", "Tap Hide again", "The Coupon field is hidden",
    ]),
    "a toast": ("<button onclick=\"say('Saved'); setTimeout(() => say(''), 1200)\">Go</button>", [
        'Tap "Go"', "Verify the toast disappears", 'Verify "Saved" is not visible',
    ]),
}  # fmt: skip


@pytest.mark.parametrize("name", JOURNEYS)
async def test_a_journey_in_everyday_words(run_page, name):
    html, steps = JOURNEYS[name]
    assert_passed(await run_page(SAY + html, *steps))


async def test_only_the_run_s_own_files_can_be_uploaded(run_page):
    html = SAY + '<label>Resume <input type=file onchange="say(this.files[0].name + ` ` + this.files[0].size)"></label>'
    files = (Blob(sha256="0" * 64, name=__file__),)
    shown = f'Verify "{Path(__file__).name} {Path(__file__).stat().st_size}" is visible'
    steps = f'Attach "{__file__}"', shown, 'Upload "/etc/hostname" to "Resume"'
    assert_passed(await run_page(html, *steps[:2], files=files))
    assert "was not sent with this run" in (await run_page(html, *steps, files=files)).summary


async def test_a_section_is_read_and_not_the_link_to_it(run_page):
    link = "<nav><a href=#>Basket</a></nav>"
    checks = 'Verify the basket shows "Hat"', 'Verify "Basket" contains "Hat"'
    assert_passed(await run_page(link + "<h1>Basket</h1><p>Mug<p>Hat", *checks))
    result = await run_page(link + "<p>Mug<p>Hat", 'Verify "Basket" does not show "Hat"', wait=0.1)
    assert verdict(result) == ("error", "unproven")


async def test_a_step_under_an_open_dialog_says_so(run_page):
    html = "<button onclick=\"alert('Welcome')\">Go</button><p style='margin-top:600px'><button>Pay</button>"
    result = await run_page(html, 'Tap "Go"', 'Tap "Pay"', wait=0.3)
    assert 'a dialog is open: text "Welcome"' in result.summary


async def test_words_inside_a_longer_text_get_a_hint(run_page):
    result = await run_page("<p>Ann sent you an email</p>", 'Verify "sent you an email" is visible', wait=0.1)
    assert verdict(result) == ("failed", "check_failed")
    assert 'write: Verify the screen shows "sent you an email"' in result.summary


async def test_a_logged_error_and_a_dead_slider_fail(run_page):
    html = "<div role=slider tabindex=0 aria-label=Tip aria-valuenow=5 style='width:30px;height:30px;border:solid'></div><script>console.error('Oops')</script>"
    doomed = {"text": "Verify there are no console errors", "optional": True}
    result = await run_page(html, doomed, 'Set "Tip" to 7')
    assert "Oops" in result.steps[1].message
    assert verdict(result) == ("failed", "input_rejected")


@pytest.mark.parametrize("prompt", ["", "Add a filter", "-- choose --", "Jump to…"])
async def test_a_select_that_acts_as_a_menu_may_reset_itself(run_page, prompt):
    script = (
        "filters.insertAdjacentHTML('beforeend', `<p><label>${this.value}: <input></label>`); this.selectedIndex = 0"
    )
    html = (
        f'<div id=filters></div><label>And <select onchange="{script}"><option>{prompt}<option>Owner</select></label>'
    )
    assert_passed(await run_page(html, 'Select "Owner" in "And"', 'Type "ada" into "Owner"'))


@pytest.mark.parametrize("prompt", ["", "-- choose --", "Select…"])
async def test_a_form_s_select_that_resets_does_not_pass_by_echoing_the_choice(run_page, prompt):
    script = "echo.textContent = this.value; this.selectedIndex = 0"
    html = f'<label>Country <select onchange="{script}"><option>{prompt}<option>Canada</select></label><hr><p id=echo>'
    result = await run_page(html, 'Select "Canada" in "Country"')
    assert verdict(result) == ("error", "unproven")
    assert_passed(await run_page(html, 'Tap "Country"', 'Tap "Canada"', 'Verify "Canada" is visible'))
