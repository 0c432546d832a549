"""A touch reaches the element that was chosen, however the page shifts between the look and the touch."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest

from agent_pod.context import device_session
from agent_pod.context.trace import StepTrace
from agent_pod.screen.redact import Redactor
from agent_pod.steps.dispatch import run_plain_step
from formats.grammar import parse
from formats.secrets import Secrets
from protocol.actions import Launch
from protocol.device import DeviceSetup
from protocol.errors import AppFault
from tests.support.browser import evaluate_in_frame

STYLE = (
    "<style>body { margin: 0 } button, input, img, iframe { display: block; box-sizing: border-box; border: 0 }</style>"
)
HEAR = """<script>heard = []; for (const type of ["pointerdown", "click"])
    addEventListener(type, (event) => heard.push(`${type} ${event.target.id}`))</script>"""
ROWS = "<button id=edit style='height: 60px'>Edit</button><button id=remove style='height: 60px'>Remove</button>"
GAP = "<div id=gap></div>"
SHIFT = "gap.style.height = '60px'"
TAPPED = ["pointerdown remove", "click remove"]


@pytest.fixture
def looked_at(browser_host, site, monkeypatch):
    """Gives the page, and a way to take a step that begins from the look that was taken before."""
    monkeypatch.setattr(device_session, "MAX_SCREEN_AGE_SECONDS", 3600)

    @asynccontextmanager
    async def open_page(html):
        async with browser_host.prepare(DeviceSetup(url=site.page(STYLE + HEAR + html))) as device:
            session = device_session.DeviceSession(device, {}, Redactor(Secrets({})), lambda _: None)
            await session.perform(Launch())
            await session.wait_until_stable(60)
            page = browser_host.tabs.in_front
            yield page, lambda step, wait=30: run_plain_step(session, parse(step), StepTrace(), wait)

    return open_page


async def test_a_picture_that_comes_late_does_not_turn_a_tap_on_the_neighbour(looked_at, site):
    wanted = threading.Event()
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="60" height="60"/>'
    url = site.route(lambda _: (wanted.wait(120), (200, "image/svg+xml", picture))[1])
    async with looked_at(f"<img src='{url}'>{ROWS}") as (page, step):
        wanted.set()
        await page.evaluate("document.images[0].decode()")
        await step('Tap "Remove"')
        assert await page.evaluate("heard") == TAPPED


@pytest.mark.parametrize("touch", ['Double tap "Remove"', 'Long press "Remove"', 'Drag "Remove" to "Edit"'])
async def test_no_other_touch_begins_on_the_neighbour(looked_at, touch):
    async with looked_at(GAP + ROWS) as (page, step):
        await page.evaluate(SHIFT)
        await step(touch)
        heard = await page.evaluate("heard")
        assert (heard[0], "pointerdown edit" in heard) == ("pointerdown remove", False)


async def test_a_shift_just_after_the_last_check_is_caught_as_the_touch_arrives(looked_at):
    shift_when_asked = f"""document.elementFromPoint = (...point) => {{
        delete document.elementFromPoint; const hit = document.elementFromPoint(...point); {SHIFT}; return hit }}; 0"""
    async with looked_at(GAP + ROWS) as (page, step):
        await page.evaluate(shift_when_asked)
        await step('Tap "Remove"')
        assert await page.evaluate("heard") == TAPPED


async def test_a_shift_under_the_finger_does_not_click_the_neighbour(looked_at):
    like_a_font = "document.styleSheets[0].insertRule('#gap { height: 60px }')"  # It leaves the DOM as it is.
    async with looked_at(f'{GAP}<div ontouchend="{like_a_font}">{ROWS}</div>') as (page, step):
        await step('Tap "Remove"')
        assert [event for event in await page.evaluate("heard") if "click" in event] == ["click remove"]


async def test_a_control_that_answers_the_finger_going_down_is_touched_once(looked_at):
    async with looked_at(f'{GAP}<div onpointerdown="{SHIFT}">{ROWS}</div>') as (page, step):
        await step('Tap "Remove"')
        assert (await page.evaluate("heard")).count("pointerdown remove") == 1


@pytest.mark.parametrize("inside", [True, False])
async def test_a_shift_in_or_around_a_frame(looked_at, site, inside):
    inner = site.page(STYLE + HEAR + GAP + ROWS, "localhost")
    async with looked_at(f"{GAP}<iframe height=300 src='{inner}'></iframe><button>After</button>") as (page, step):
        await step('Wait for "Remove"')
        await (evaluate_in_frame(page, SHIFT) if inside else page.evaluate(SHIFT))
        await step('Tap "Remove"')
        await step('Tap "After"')
        heard = await evaluate_in_frame(page, "heard")
        # Chromium may learn that a frame has moved between the finger and the click. Then the finger comes down again.
        assert heard == TAPPED or (not inside and heard == ["pointerdown remove", *TAPPED])


async def test_a_frame_that_shifts_under_the_finger_does_not_click_the_neighbour(looked_at, site):
    inner = site.page(f'{STYLE}{HEAR}<div ontouchend="parent.{SHIFT}">{ROWS}</div>')
    async with looked_at(f"{GAP}<iframe height=300 src='{inner}'></iframe>") as (page, step):
        await step('Tap "Remove"')
        assert await evaluate_in_frame(page, "heard") == ["pointerdown remove", *TAPPED]


async def test_a_dialog_that_comes_up_is_not_answered_by_a_tap_meant_for_the_page(looked_at):
    async with looked_at("<button style='height: 100vh; width: 100%'>Remove</button>") as (page, step):
        opened = asyncio.Event()
        page.cdp.on("Page.javascriptDialogOpening", lambda _: opened.set())
        await page.evaluate("setTimeout(() => confirm('Sure?'))")
        await opened.wait()
        with pytest.raises(AppFault, match=r"a dialog is open: text .Sure"):
            await step('Tap "Remove"', wait=0)


async def test_an_equal_copy_is_as_good_as_what_was_read(looked_at):
    redraw = "<script>setInterval(() => rows.innerHTML += '', 30)</script>"
    async with looked_at(f"<div id=rows>{ROWS}</div>{redraw}") as (page, step):
        await step('Long press "Remove"')
        assert (await page.evaluate("heard"))[0] == "pointerdown remove"


async def test_a_target_that_never_holds_still_is_blocked_and_nothing_is_clicked(looked_at):
    toggled = "<style id=shift>#gap { height: 60px }</style>"
    html = f'{toggled}{GAP}<div ontouchend="shift.sheet.disabled ^= true">{ROWS}</div>'
    async with looked_at(html) as (page, step):
        with pytest.raises(AppFault, match="hold still"):
            await step('Tap "Remove"', wait=0)
        assert set(await page.evaluate("heard")) == {"pointerdown remove"}
