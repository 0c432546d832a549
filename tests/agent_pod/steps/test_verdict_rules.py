"""Pages that must fail, each beside working pages that a rule too eager would fail. See docs/verdicts.md."""

import threading
import time
from urllib.parse import parse_qsl, urlsplit

import pytest

from protocol.journey import Step
from tests.support.runs import finish, journey_of, spec_of, step_of, verdict

PASSED = "passed", None
FAILED = "failed", "check_failed"
REJECTED = "failed", "input_rejected"
CRASHED = "failed", "crash"
NOT_LOADED = "failed", "load_failed"
UNPROVEN = "error", "unproven"
GO = 'Tap "Go"'
TALL = '<div style="height:1400px">Form</div>'
SHOWS = 'Verify "Saved" is visible'
NO_ERROR = 'Verify "Card declined" is not visible'
SWITCH = '<label><input type=checkbox onchange="{}"> Sound</label>'
# `stall` pauses the page as a busy machine would. `held` is a delay that does so while its timer is being set.
HELD = """<script>stall = (ms) => { for (const end = Date.now() + ms; Date.now() < end; ); };
    held = (ms) => ({valueOf: () => stall(5) ?? ms})</script>"""
DERIVE = """<script>derive = async () => crypto.subtle.deriveBits({name: "PBKDF2", salt: new Uint8Array(8), iterations: 4e5,
    hash: "SHA-256"}, await crypto.subtle.importKey("raw", new Uint8Array(9), "PBKDF2", false, ["deriveBits"]), 256)</script>"""
DATABASE = """<p id=h></p><script>opening = indexedDB.open("d"); opening.onupgradeneeded = () => opening.result.createObjectStore("s");
    opening.onsuccess = () => h.textContent = "Ready";
    abortLate = (end = Date.now() + 500, t = opening.result.transaction("s")) => ((function ask() {
      Date.now() < end ? t.objectStore("s").count().onsuccess = ask : t.abort() })(), t)</script>"""
FRAME = """<iframe id=f sandbox=allow-scripts srcdoc="Card <script>onmessage = () => setTimeout(() =>
    parent.postMessage('Card declined', '*'), 800)</script>"></iframe><script>onmessage = (e) => say(e.data)</script>"""
HIDDEN_FRAME = FRAME.replace("<iframe", "<iframe hidden")
BUSY_HIDDEN_FRAME = """<iframe hidden srcdoc="<script>(function go() { setTimeout(go, 100 + Math.random() * 300) })()</script>"></iframe>"""
WORKER = """<script>w = new Worker(URL.createObjectURL(new Blob([`onmessage = (e) => e.data && setTimeout(() => postMessage(e.data), 700)`])));
    w.onmessage = (e) => say(e.data)</script>"""
ON_SCROLL = """<script>addEventListener("scroll", () => { s.style = "position: fixed; top: 200px"; say("Card declined");
    after(1600, () => say("")) }, {once: true})</script>"""
BASKET = "<section><h2>Basket</h2><ul>{}</ul></section><section><h2>Saved for later</h2><p>Red mug</p></section>"


def go(script, more=""):
    """A page whose button runs `script`, in which `say` sets the text of a line and `after` is a timer."""
    helpers = "say = (text) => s.textContent = text; after = (ms, f) => setTimeout(f, ms)"
    return f'<h1>Shop</h1><p id=s></p>{more}<button onclick="{script}">Go</button><script>{helpers}</script>'


# The page, its steps, the verdict, and the step timeout if it matters.
WORK_IS_OVER = {
    "a text that is taken back": (go("say('Saved'); after(300, () => say(''))"), [GO, SHOWS], FAILED),
    "a text that Enter brings and takes back": (go("", "<input aria-label=Note onkeydown=\"if (event.key == 'Enter') { say('Saved'); after(400, () => say('')) }\">"), ['Type "a" into "Note"', "Press Enter", SHOWS], FAILED),
    "a text that is replaced": (go("say('Saved'); after(1200, () => say('Lost'))"), [GO, SHOWS], FAILED),
    "a text that a chain of timers takes back": (go("say('Saved'); after(200, () => after(200, () => say('')))"), [GO, SHOWS], FAILED),
    "a text that a refused request takes back": (go("say('Saved'); fetch('/api?ms=1100&status=409').then(() => say(''))"), [GO, SHOWS], FAILED),
    "a text that a timer covers": (go("say('Saved'); after(300, () => document.styleSheets[0].insertRule('p{mask:linear-gradient(#0000,#0000)}'))", "<style></style>"), [GO, SHOWS], FAILED),
    "a count that is taken back late": (go("n.textContent = '2 items'; after(1200, () => n.textContent = '1 item')", "<p id=n>1 item</p>"), [GO, 'Verify "2 items" is visible'], FAILED),
    "a row that is taken back late": (go("l.innerHTML = '<li>Saved'; after(1200, () => l.innerHTML = '')", "<ul id=l></ul>"), [GO, SHOWS], FAILED),
    "a message that removes itself": (go("say('Saved'); after(1300, () => say(''))"), [GO, SHOWS], PASSED),
    "a toast with no role": (go("say('Saved'); after(1600, () => say(''))"), [GO, 'Verify the toast says "Saved"'], PASSED),
    "a text that stays is no toast": (go("say('Saved')"), [GO, 'Verify the toast says "Saved"'], FAILED),
    "a masked toast": (go("say('Saved'); after(1600, () => say(''))", "<style>p{position:fixed;mask:linear-gradient(#0000,#0000)}</style><script>s.role='status'</script>"), [GO, SHOWS], FAILED, 2),
    "a sign of loading": (go("say('Saving…'); fetch('/api?ms=700').then(() => say('Saved'))"), [GO, 'Verify "Saving…" is visible', SHOWS], PASSED),
    "a switch that flips back": (SWITCH.format("setTimeout(() => this.checked = false, 300)"), ['Turn on "Sound"'], REJECTED),
    "a switch that a slow refusal flips back": (SWITCH.format("fetch('/api?ms=2000&status=403').then(() => this.checked = false)"), ['Turn on "Sound"'], REJECTED, 3),
    "a select that goes back to its prompt": ('<label>Size <select onchange="this.selectedIndex = 0; p.append(`M is sold out`)"><option>Choose…<option>M</select></label><p id=p>', ['Select "M" in "Size"'], REJECTED),
    "a select that goes back to another choice": ('<label>Size <select onchange="p.append(this.value); this.selectedIndex = 0"><option>S<option>M</select></label><p id=p>', ['Select "M" in "Size"'], REJECTED),
    "a select that goes back": ('<label>Size <select onchange="setTimeout(() => this.selectedIndex = 0, 300)"><option>S<option>M</select></label>', ['Select "M" in "Size"'], REJECTED),
    "a field that is emptied": ('<label>Name <input oninput="setTimeout(() => this.value = ``, 300)"></label>', ['Type "Ada" into "Name"'], REJECTED),
    "a field that completes the text": ('<label>City <input oninput="setTimeout(() => this.value = `London`, 200)"></label>', ['Type "Lon" into "City"'], PASSED),
    "a text that a scripted animation takes back": (go("say('Saved'); n = 0; (function step() { ++n < 20 ? requestAnimationFrame(step) : say('Lost') })()"), [GO, SHOWS], FAILED),
    "a scripted animation on a slow machine": (go("say('Saved'); n = 0; (function step() { stall(90); ++n < 22 ? requestAnimationFrame(step) : say('Lost') })()", HELD), [GO, SHOWS], FAILED),
    "timers on a slow machine": (go("say('Saved'); after(100, () => stall(1500)); after(500, () => after(800, () => say('Lost')))", HELD), [GO, SHOWS], FAILED),
    "a slow animation that never ends": (go("say('Saved'); (function step() { stall(150); requestAnimationFrame(step) })()", HELD), [GO, SHOWS], PASSED),
    "a text that fades into its background": (go("say('Saved'); s.animate({color: '#fff'}, {duration: 500, fill: 'forwards'})"), [GO, SHOWS], FAILED),
    "an error toast after a refused request": (go("fetch('/api?ms=400&status=409').then(() => { say('Sold out'); after(1300, () => say('')) })"), [GO, 'Verify the toast says "Sold out"'], PASSED),
    "a toast that slides in and out": (go("t.style.bottom = 0; after(1300, () => t.style.bottom = '-99px')", '<p id=t style="position:fixed;bottom:-99px">Saved</p><style>html{overflow:auto}</style>'), [GO, 'Verify the toast says "Saved"'], PASSED),
    "a text that a slow refusal takes back": (go("say('Saved'); fetch('/api?ms=2200&status=403').then(() => say(''))"), [GO, SHOWS], FAILED, 3),
    "a text that goes with its reply": (go("say('Saved'); fetch('/api?ms=1200').then(() => say(''))"), [GO, SHOWS], FAILED),
    "a toast that an error replaces": (go("say('Saved'); after(500, () => say('Lost'))", "<style>p{position:fixed}</style><script>s.role='status'</script>"), [GO, 'Verify the toast says "Saved"'], FAILED),
    "a text under another": ('<div style="position:relative">Saved<b style="position:absolute;inset:0">Refused</b></div>', [SHOWS], FAILED),
    "a generated minus": ('<style>b::before{content:"-"}</style><p><b>$20.00</b></p>', ['Verify "$20.00" is visible'], FAILED),
    "a text that a posted task takes back": (go("say('Saved'); scheduler.postTask(() => say('Lost'), {delay: 600})"), [GO, SHOWS], FAILED),
    "a text that a key's derivation takes back": (go("say('Saved'); derive().then(() => say('Lost'))", DERIVE), [GO, SHOWS], FAILED),
    "a text that an aborted transaction takes back": (go("say('Saved'); abortLate().onabort = () => say('Lost')", DATABASE), ['Verify "Ready" is visible', GO, SHOWS], FAILED, 3),
    "a text that a missing position takes back": (go("say('Saved'); navigator.geolocation.getCurrentPosition(() => {}, () => say('Lost'), {timeout: 600})"), [GO, SHOWS], FAILED),
    "a text that a missing sound takes back": (go("say('Saved'); new Audio('/api?ms=600&status=404').play().catch(() => say('Lost'))"), [GO, SHOWS], FAILED),
    "an image that never comes": (go("say('Saved'); i.src = '/api?ms=15000'", "<img id=i>"), [GO, SHOWS, NO_ERROR], PASSED, 5),
    "a short toast in a popup": (go("opener ? (say('Saved'), after(700, () => say(''))) : window.open(location)", "<style>#s{position:fixed;bottom:0}</style><script>s.role = 'status'; if (opener) document.write('<h2>Popup</h2>')</script>"), [GO, 'Verify "Popup" is visible', GO, 'Verify the toast says "Saved"'], PASSED),
    "a countdown": (go("n = 30; say('Resend in 30'); setInterval(() => say('Resend in ' + --n), 1000)"), [GO, 'Verify "Resend in 30" is visible'], PASSED),
    "a countdown of timers": (go("n = 30; (function tick() { say('Resend in ' + n--); after(1200, tick) })()"), [GO, 'Verify "Resend in 30" is visible'], PASSED),
    "a countdown that is held up as it sets its timer": (go("n = 30; (function tick() { say('Resend in ' + n--); after(n < 29 ? 1200 : held(1200), tick) })()", HELD), [GO, 'Verify "Resend in 30" is visible'], PASSED),
    "a chain of timers that is held up": (go("say('Saved'); after(held(1200), () => after(200, () => say('Lost')))", HELD), [GO, SHOWS], FAILED),
    "a text that is written again and again": ("<p id=a></p><div id=b></div><script>setInterval(() => { a.textContent = 'Saved'; b.innerHTML = '<b>Sent</b>' }, 5)</script>", [SHOWS, 'Verify "Sent" is visible'], PASSED),
    "a covered text that is written again and again": ('<div id=b></div><i style="position:fixed;inset:0 0 50%;background:#fff;pointer-events:none"></i><script>setInterval(() => b.innerHTML = "<b>Saved</b>", 5)</script>', [SHOWS], FAILED),
    "a loop of frames": (go("say('Saved')", "<script>(function draw() { requestAnimationFrame(draw) })()</script>"), [GO, SHOWS, NO_ERROR], PASSED, 5),
    "a clock": (go("say('Saved')", "<p id=c></p><script>(function tick() { c.textContent = Date.now(); setTimeout(tick, 200) })()</script>"), [GO, SHOWS, NO_ERROR], PASSED, 5),
    "a poll": (go("say('Saved')", "<script>(function poll() { fetch('/api?ms=150&t=' + Date.now()).then(() => setTimeout(poll, 20)) })()</script>"), [GO, SHOWS, NO_ERROR], PASSED, 5),
    "a poll that the action starts": (go("say('Saved'); setInterval(() => fetch('/api?ms=150'), 170)"), [GO, SHOWS, NO_ERROR], PASSED, 3),
}  # fmt: skip
ABSENCE = {
    "an error for a missing image": (go("i.src = '/api?ms=600&status=404'", "<img id=i onerror=\"say('Card declined')\">"), [GO, NO_ERROR], FAILED, 2),
    "an error that a hidden frame answers with": (go("f.contentWindow.postMessage(1, '*')", HIDDEN_FRAME), ["Wait 1.5 seconds", GO, NO_ERROR], FAILED, 2),
    "an error that a frame out of view answers with": (go("f.contentWindow.postMessage(1, '*')") + TALL + FRAME, ["Wait 1.5 seconds", GO, NO_ERROR], FAILED, 2),
    "a hidden frame that is busy with something else": (go("say('Saved')", BUSY_HIDDEN_FRAME), [GO, NO_ERROR], PASSED),
    "an error that a worker answers with": (go("w.postMessage('Card declined')", WORKER), [GO, NO_ERROR], FAILED, 2),
    "a worker that never answers": (go("say('Saved'); w.postMessage('')", WORKER), [GO, SHOWS, NO_ERROR], PASSED, 3),
    "an error that a frame answers with": (go("f.contentWindow.postMessage(1, '*')", FRAME), ["Wait 1.5 seconds", GO, NO_ERROR], FAILED, 2),
    "an error that a scroll brings for a while": (go("", TALL + ON_SCROLL), ["Scroll down", NO_ERROR], FAILED, 3),
    "an error that comes late": (go("after(1800, () => say('Card declined'))"), [GO, NO_ERROR], FAILED, 2.5),
    "an error that the third poll brings": (go("n = 0; (function poll() { fetch('/api').then(() => ++n > 3 ? say('Card declined') : after(700, poll)) })()"), [GO, NO_ERROR], FAILED, 3),
    "an error that is half below the fold": ('<h1>Shop</h1><p style="position:absolute;margin:0;top:calc(100vh - 10px)">Card declined</p>', [NO_ERROR], FAILED),
    "an error that is written again": (go("say('Card declined')", TALL), [GO, GO, NO_ERROR], FAILED),
    "an error that changes the query": (go("say('Card declined'); history.replaceState(0, '', '?bad')", TALL), [GO, NO_ERROR], FAILED),
    "an error in a read-only field": ('<input readonly aria-label=State value="Card declined">', [NO_ERROR], FAILED),
    "a skeleton that stands still": ('<h1>Orders</h1><div class=skeleton style="height:40px;background:#ddd"></div>', [NO_ERROR], UNPROVEN),
    "an accordion that has the row": ("<details open><summary>Basket</summary><p>Blue mug</p></details>", ['Verify "Basket" does not contain "Blue mug"'], FAILED),
    "a table's column": ("<table><tr><th>Name<th>Price<tr><td>Mug 7<td>5</table>", ['Verify "Price" does not contain "7"', 'Verify "Price" contains "5"'], PASSED),
    "figures above their labels": ("<div><h3>12</h3><p>Open</p></div><div><h3>7</h3><p>Closed</p></div>", ['Verify "Open" contains "12"', 'Verify "Open" does not contain "7"'], PASSED),
    "a choice beside its input": ('<label for=c>Country</label><div><span>Spain</span> <input id=c role=combobox></div>', ['Verify "Country" does not contain "Spain"'], FAILED),
    "an error that came and went": (go("say('Card declined'); after(600, () => say(''))"), [GO, NO_ERROR], FAILED),
    "an error that came and went in a pause": (go("after(200, () => say('Card declined')); after(800, () => say(''))"), [GO, "Wait 1.2 seconds", NO_ERROR], FAILED),
    "an error that is scrolled away": (go("say('Card declined')", TALL), [GO, NO_ERROR], FAILED),
    "an error below the fold": (go("e.hidden = false") + TALL + "<p id=e hidden>Card declined</p>", [GO, 'Verify the screen does not contain "declined"'], FAILED),
    "an error that runs off the edge": ('<p style="white-space:nowrap;margin-left:310px">Card_declined_by_the_bank</p>', ['Verify "Card_declined_by_the_bank" is not visible'], FAILED),
    "a generated error": (go("s.className = 'bad'", "<style>.bad::after{content:'Card declined'}</style>"), [GO, NO_ERROR], FAILED),
    "a validation bubble": ("<form><input required aria-label=Name><button>Go</button></form>", [GO, 'Verify the screen does not contain "fill"'], FAILED),
    "a silent validity check": (go("n.focus(); n.checkValidity()", "<input id=n required>"), [GO, 'Verify the screen does not contain "fill"'], PASSED),
    "a text that was below the fold before": (go("say('Saved')") + TALL + "<p>Card declined</p>", [GO, NO_ERROR], PASSED),
    "a text below the fold of a new page": (go("document.body.innerHTML = t.innerHTML", f"<template id=t><h1>Help</h1>{TALL}<p>Card declined</p></template>"), [GO, NO_ERROR], PASSED),
    "a row that moves below the fold": (go("d.append(r)", "<p id=r>Card declined</p>") + TALL + "<div id=d></div>", [GO, NO_ERROR], PASSED),
    "a sign of loading that has gone": (go("say('Loading…'); after(500, () => say('Saved'))"), [GO, 'Verify "Loading…" is not visible'], PASSED, 5),
    "a placeholder during a request": (go("say('No orders'); fetch('/api?ms=500').then(() => say('Order 1'))"), [GO, 'Verify "No orders" is not visible'], PASSED, 5),
    "a message that was expected, and went": (go("say('Saved'); after(1700, () => say(''))"), [GO, SHOWS, 'Verify "Saved" is not visible'], PASSED, 5),
    "a message that is waited out": (go("say('Saved'); after(600, () => say(''))"), [GO, 'Wait for "Saved" to disappear', 'Verify "Saved" is not visible'], PASSED, 5),
    "an error at the end of a long animation": (go("s.animate({opacity: [0.9, 1]}, 1900).onfinish = () => say('Card declined')"), [GO, NO_ERROR], FAILED, 3),
    "an absence under a decorative canvas": ('<h1>Shop</h1><canvas style="position:fixed;inset:0;width:100%;height:100%;pointer-events:none"></canvas>', [NO_ERROR], PASSED),
    "a timer that outlasts the step": (go("after(60000, () => say('Card declined'))"), [GO, NO_ERROR], PASSED),
    "a masked text": ('<h1>Shop</h1><p style="mask:linear-gradient(#0000,#0000)">Card declined</p>', [NO_ERROR], PASSED),
    "a name that is not drawn": ('<button aria-label="Card declined">Pay</button>', [NO_ERROR], PASSED),
    "a 404 page": ('<p>Bob <a href="/missing">Go</a></p>', [GO, 'Verify "Bob" is not visible'], NOT_LOADED),
    "a 404 page that is under test": ('<a href="/missing">Go</a>', [GO, 'Verify "Not found" is visible'], PASSED),
    "the browser's error page": ('<a href="http://127.0.0.1:1/">Go</a>', [GO, NO_ERROR], ("error", "unreachable")),
    "a text missing from the browser's error page": ('<a href="http://127.0.0.1:1/">Go</a>', [GO, SHOWS], ("error", "unreachable")),
    "a blank page": (go("document.body.innerHTML = ''"), [GO, NO_ERROR], NOT_LOADED),
    "a framework's empty root": ('<div id=r style="min-height:99vh" onclick=""><button onclick="r.innerHTML = ``">Go</button></div>', [GO, NO_ERROR], NOT_LOADED),
    "a list under plain words": ("<p>Basket</p><ul><li>Hat<li>Blue mug</ul><p>Thanks</p>", ['Verify "Basket" does not contain "Blue mug"'], FAILED),
    "a blank page after the last step": (go("document.body.innerHTML = ''"), [GO], NOT_LOADED),
    "a page that is a canvas": ('<canvas style="width:100%;height:90vh;background:#eee"></canvas>', [NO_ERROR], UNPROVEN),
    "a section that has the row": (BASKET.format("<li>Blue mug"), ['Verify "Basket" contains "Blue mug"', 'Verify "Basket" does not contain "Red mug"'], PASSED),
    "a section that still has the row": (BASKET.format("<li>Blue mug"), ['Verify "Basket" does not contain "Blue mug"'], FAILED),
    "a row of the next section": (BASKET.format(""), ['Verify "Basket" contains "Red mug"'], FAILED),
    "a heading in a bar of its own": ("<header><h2>Basket</h2><p>1 item</p></header><p>Blue mug</p>", ['Verify "Basket" does not contain "Blue mug"'], UNPROVEN),
    "a label's value": ("<table><tr><th>Total<td>$20<tr><th>Tax<td>$4</table>", ['Verify "Total" contains "$20"', 'Verify "Total" does not contain "$4"'], PASSED),
    "words that label nothing": ("<h1>Shop</h1><p>Status</p>", ['Verify "Status" does not contain "Failed"'], UNPROVEN),
}  # fmt: skip
CRASHES = {
    "an exception": (go("say('Saved'); null.x"), [GO, SHOWS], CRASHED),
    "a rejected promise": (go("say('Saved'); Promise.reject('no')"), [GO, SHOWS], CRASHED),
    "a late exception after the last step": (go("after(400, () => null.x)"), [GO], CRASHED),
    "a slow 500 after the last step": (go("fetch('/api?ms=1900&status=500', {method: 'POST'})"), [GO], CRASHED, 5),
    "an exception during the first load": (go("say('Saved')", "<script>setTimeout(() => null.x, 300); fetch('/api?ms=200&status=500')</script>"), [GO, SHOWS], PASSED),
    "a 404": (go("say('Saved'); fetch('/api?status=404')"), [GO, SHOWS], PASSED),
    "another origin's 500": (go("say('Saved'); fetch(`//localhost:${location.port}/api?status=500`, {mode: 'no-cors'})"), [GO, SHOWS], PASSED),
    "another origin's exception": (go("say('Saved'); document.head.append(Object.assign(document.createElement('script'), {src: `//localhost:${location.port}/throws.js`}))"), [GO, SHOWS], PASSED),
    "the clipboard": (go("navigator.clipboard.writeText('a').then(() => say('Saved'))"), [GO, SHOWS], PASSED),
    "an aborted request": (go("say('Saved'); a = new AbortController; fetch('/api?ms=300', a); a.abort()"), [GO, SHOWS], PASSED),
}  # fmt: skip
CODE_BOXES = """<div id=row></div><p id=s></p><script>boxes = [1, 2, 3, 4].map((n) => row.appendChild(Object.assign(document.createElement('input'),
    {maxLength: 1, size: 1, ariaLabel: 'Digit ' + n, oninput: () => setTimeout(() => { boxes[n]?.focus(); s.textContent = boxes.map((b) => b.value).join('') }, 60)})))</script>"""
SWIPED_ROW = """<div id=r style="padding:16px;touch-action:pan-y"><span>Milk</span></div><p id=s></p><script>
    r.ontouchstart = (e) => x = e.touches[0].clientX; r.ontouchend = (e) => s.textContent = x - e.changedTouches[0].clientX > 150 ? 'Saved' : ''</script>"""
FLIPPED_LIST = """<div id=l style="height:300px;overflow:auto;transform:scaleY(-1)"></div><script>
    for (let n = 20; n; n--) l.innerHTML += `<p style="transform:scaleY(-1)">Message ${n}</p>`</script>"""
UNSAVED = (
    "<label>Note <input></label> <a href=/missing>Go</a><script>onbeforeunload = (e) => e.preventDefault()</script>"
)
LIKE_A_FINGER = {
    "an empty tab with a hidden name": ('<p>Shop</p><a href=# style="display:block;width:80px;height:40px;margin:20px;border:1px solid;border-radius:4px"><span style="position:absolute;width:1px;height:1px;overflow:hidden">Saved</span></a>', [SHOWS], FAILED),
    "black on nearly black": ('<p style="color:#000d;background:#000d">Saved</p>', [SHOWS], FAILED),
    "a ligature in pieces": ('<p style="font:20px DejaVu Sans">Con<span>f</span><span>i</span>rm</p>', ['Verify "Confirm" is visible'], PASSED),
    "a field that is transparent until it has the focus": ('<style>input{opacity:0}input:focus{opacity:1}div:focus-within span{top:-20px}</style><div style="position:relative;margin:40px"><span style="position:absolute;pointer-events:none">Name</span><input aria-label=Name></div>', ['Type "Ada" into "Name"', 'Verify "Name" contains "Ada"'], PASSED),
    "words under their component's own layer": (go("", """<style>x-tab::after{content:"";position:absolute;inset:0}</style><x-tab style="display:block;position:relative" onclick="say('Saved')"><span>Delivery</span></x-tab>"""), ['Tap "Delivery"', SHOWS], PASSED),
    "code boxes that move the focus late": (CODE_BOXES, ['Type "4809" into "Digit 1"', 'Verify "4809" is visible'], PASSED),
    "a swipe on a word": (SWIPED_ROW, ['Swipe left on "Milk"', SHOWS], PASSED),
    "a flipped list": (FLIPPED_LIST, ["Scroll up", 'Verify "Message 20" is not visible'], PASSED),
    "a native slider": ("<label>Volume <input type=range max=10 value=2></label>", ['Tap the "Volume" slider', "Press d-pad right", 'Verify "Volume" contains "3"'], PASSED),
    "a slider hidden in its thumb": ('<span style="position:absolute;width:20px;height:20px;background:blue"><input type=range aria-label=Budget value=30 style="position:absolute;clip:rect(0 0 0 0)"></span>', ['Verify "Budget" contains "30"'], PASSED),
    "Back on a popover": ("<button popovertarget=p>Go</button><p popover id=p>Card declined</p>", [GO, "Press Back", 'Wait for "Card declined" to disappear', 'Verify "Go" is visible'], PASSED),
    **{f"{key} in full screen": (go("s.requestFullscreen().then(() => say('Saved'))", "<style>p{background:#fff}</style>"), [GO, SHOWS, f"Press {key}", 'Verify "Shop" is visible'], PASSED) for key in ("Back", "Escape")},
    "a page that resizes its window": (go("window.open(location, 'w', 'width=400')", "<style>p{position:fixed;bottom:0;right:0}</style><script>opener && setTimeout(() => { resizeTo(200, 200); after(200, () => say('Saved')) }, 400)</script>"), [GO, SHOWS], PASSED),
    "coming back from another tab": (go("window.open('/missing')", "<script>document.onvisibilitychange = () => s.append(document.visibilityState + ' ')</script>"), [GO, 'Verify "Not found" is visible', "Press Back", 'Verify "hidden visible" is visible'], PASSED),
    "staying on a page": (UNSAVED, ['Type "a" into "Note"', GO, 'Tap "Cancel"', 'Verify "Note" contains "a"'], PASSED),
    "leaving a page": (UNSAVED, ['Type "a" into "Note"', GO, 'Tap "Leave"', 'Verify "Not found" is visible', "Launch the app", 'Type "a" into "Note"', "Launch the app", 'Verify "Note" does not contain "a"'], PASSED),
    "a date in words": ("<label>Day <input type=date></label>", ['Type "25 December 2026" into "Day"', 'Verify "Day" contains "12/25/2026"'], PASSED),
    "a date with two readings": ("<label>Day <input type=date></label>", ['Type "03/04/2026" into "Day"'], ("error", "bad_input")),
    "a row and its field": ('<div role=button onclick="s.textContent = `Saved`"><label id=l>City</label><input readonly aria-labelledby=l></div><p id=s></p>', ['Tap "City"', SHOWS], PASSED),
    "a control laid over its words": ('<div style="position:relative">Fruit<button aria-label=Pick onclick="s.textContent = `Saved`" style="position:absolute;inset:0;opacity:.01"></button></div><p id=s></p>', ['Tap "Fruit"', SHOWS], PASSED),
    "a component that takes its inner button's tap": ("<div id=h onclick=\"s.textContent = 'Saved'\">Go</div><p id=s></p><script>h.attachShadow({mode: 'open'}).innerHTML = '<button style=\"pointer-events:none;width:100%\"><slot></slot></button>'</script>", [GO, SHOWS], PASSED),
    "a button that takes no tap": (go("", "<style>button{pointer-events:none}</style>"), [GO], ("failed", "blocked")),
    "an icon inside a chip": ('<h1>Tags</h1><div role=button id=c style="display:inline-flex;gap:8px;padding:9px"><span>Garden</span><svg class=deleteIcon onclick="c.remove()" width=20 height=20><path d="M4 4L18 18" stroke=black /></svg></div>', ['Tap the delete icon next to "Garden"', 'Verify "Garden" is not visible'], PASSED),
    "an editor's placeholder": ('<style>div:empty::before{content:"Write here"}</style><div contenteditable></div>', ['Type "Hello" into "Write here"'], PASSED),
    "a value with a fill colour": ('<label>Name <input disabled value=Ada style="-webkit-text-fill-color:#777"></label>', ['Verify "Name" contains "Ada"'], PASSED),
    "a value in transparent ink": ('<label>Name <input value=Ada style="color:transparent"></label>', ['Verify "Name" contains "Ada"'], FAILED),
    "a value that a copy draws": ('<p style="position:absolute;margin:0;left:20px">12 34</p><input aria-label=Code value=1234 style="color:transparent;background:none;position:relative">', ['Verify "Code" contains "1234"'], PASSED),
    "a masked checkbox": ('<label><input type=checkbox checked style="margin:9px;mask:linear-gradient(#0000,#0000)"> Sound</label>', ['Verify "Sound" is checked'], FAILED),
    "a value that is not drawn": ('<label>Name <input value=Ada style="color:#fff;background:#fff"></label>', ['Verify "Name" contains "Ada"'], FAILED),
}  # fmt: skip
CASES = WORK_IS_OVER | ABSENCE | CRASHES | LIKE_A_FINGER


@pytest.fixture(scope="module", autouse=True)
def _routes(site):
    def api(request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        time.sleep(int(query.get("ms", 0)) / 1000)
        return int(query.get("status", 200)), "application/json", "{}"

    site.route(api, "/api")
    site.route(lambda _: (200, "text/javascript", "null.x"), "/throws.js")


@pytest.mark.parametrize("case", CASES)
async def test_the_verdict_is_a_careful_person_s(run_page, case):
    html, steps, expected, *wait = CASES[case]
    result = await run_page(html, *steps, wait=wait[0] if wait else 10 if expected == PASSED else 0.7)
    assert verdict(result) == expected, result.summary


@pytest.mark.parametrize(("status", "outcome", "expected"), [(200, "Card declined", FAILED), (202, "", PASSED)])
async def test_an_outcome_on_an_event_stream_is_waited_for(run_page, site, status, outcome, expected):
    paid = threading.Event()

    def events(_):
        paid.wait(30)
        time.sleep(0.7)
        return 200, "text/event-stream", f"event: paid\ndata: {outcome}\n\n"

    pay = site.route(lambda _: paid.set() or (status, "application/json", "{}"))
    listen = f"""<script>e = new EventSource('{site.route(events)}');
        e.addEventListener('paid', ({{data}}) => {{ say(data); e.close() }})</script>"""
    result = await run_page(go(f"fetch('{pay}', {{method: 'POST'}})", listen), GO, NO_ERROR, wait=3)
    assert verdict(result) == expected, result.summary


@pytest.mark.parametrize(
    ("allow", "expected"),
    [(("500", "TypeError null"), PASSED), (("POST /api", "TypeError"), PASSED), (("50", "TypeError"), CRASHED), (("500",), CRASHED)],
)  # fmt: skip
async def test_a_journey_allows_only_the_errors_that_it_names(make_runner, site, allow, expected):
    page = site.page(go("say('Saved'); fetch('/api?status=500', {method: 'POST'}); null.x"))
    result = await finish(make_runner(), spec_of(page, journey=journey_of(GO, SHOWS, allow=allow)))
    assert verdict(result) == expected, result.summary
    assert result.findings


@pytest.mark.parametrize("case", ["an exception", "an error that is scrolled away", "a 404 page"])
async def test_a_maestro_flow_keeps_maestro_s_meaning(run_page, case):
    html, steps, *_ = CASES[case]
    flow = [Step(**dict(step_of(step)) | {"maestro": True}) for step in steps]
    assert verdict(await run_page(html, *flow)) == PASSED


async def test_a_blocked_tap_says_what_lies_over_its_target(run_page):
    result = await run_page(
        go("", '<div style="position:fixed;inset:0;background:#0008">We use cookies</div>'), GO, wait=0.5
    )
    assert verdict(result) == ("failed", "blocked")
    assert '"We use cookies" lies over it' in result.summary


@pytest.mark.parametrize(("fades_at", "status"), [(1450, "passed"), (0, "failed")])
async def test_a_toast_counts_if_it_was_readable_before_it_faded(run_page, fades_at, status):
    """Its fading falls at the end of the wait, which is when pixels are checked."""
    html = f"""<h1>Account</h1><button>Save</button><script>document.querySelector("button").onclick = () => {{
        document.body.insertAdjacentHTML("beforeend", "<p id=toast style='position: fixed; bottom: 9px'>Saved</p>");
        setTimeout(() => (toast.style.mask = "linear-gradient(#0000, #0000)"), {fades_at});
        setTimeout(() => setTimeout(() => toast.remove(), 1400), 1400) }}</script>"""
    result = await run_page(html, 'Tap "Save"', 'Verify the toast says "Saved"', wait=4)
    assert result.status == status, result.summary
