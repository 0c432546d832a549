"""The page in real Chromium, against a real pod."""

import asyncio
import base64
import io

import pytest
from PIL import Image
from playwright.async_api import expect

from skills.llm.settings import ModelSettings
from tests.agent_pod.server.live.sockets import hold, token_for
from tests.fakes.models.endpoint import by_role, in_turn, serve_model
from tests.fakes.models.honest import honest
from tests.support.live_frames import BLUE, GREEN, RED, TIMEOUT_SECONDS, WHITE, colour_at, near
from tests.support.runs import assert_passed, result_of, spec_of
from tests.support.waiting import until

SLOW = {"timeout": 60_000}
MIDDLE_IS = """([format, colour]) => {
  const canvas = document.querySelector(`[data-format=${format}] canvas`);
  const pixel = canvas?.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data;
  return pixel && colour.every((level, index) => Math.abs(level - pixel[index]) < 45);
}"""


@pytest.fixture
async def open_page(plain_chromium):
    """A page that errs, breaks its policy or asks for any other file fails the test."""
    pages, trouble = [], []

    async def open_page(served, before=None, link="#token=", token=None, width=1100, **options):
        page = await plain_chromium.new_page(viewport={"width": width, "height": 800}, **options)
        pages.append(page)
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: "/stream.html" in request.url or trouble.append(request.url))
        if before:
            await page.add_init_script(before)
        await page.goto(f"{served.url}/stream.html{link}{token_for(served) if token is None else token}")
        return page

    yield open_page
    for page in pages:
        await page.close()
    assert trouble == []


async def shows(page, format, colour):
    async with asyncio.timeout(TIMEOUT_SECONDS):  # The page's policy forbids Playwright's own polling.
        while not await page.evaluate(MIDDLE_IS, [format, colour]):
            await page.evaluate("new Promise((done) => setTimeout(done, 50))")


async def canvas_of(page):
    data = await page.locator("canvas").evaluate("canvas => canvas.toDataURL()")
    return Image.open(io.BytesIO(base64.b64decode(data.partition(",")[2]))).convert("RGB")


async def place(page, across, down):
    box = await page.locator("canvas").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


async def button_on(phone, page):
    """Where the app says that its button is, on the page."""
    left, top = phone.evaluate("(b => [b.x + b.width / 2, b.y + b.height / 2])(document.querySelector('button')"
                               ".getBoundingClientRect())")  # fmt: skip
    image = await canvas_of(page)
    width, height = (2400, 1080) if image.width > image.height else (1080, 2400)
    return await place(page, left * 2.5 / width, (top * 2.5 + 80) / height)


@pytest.mark.parametrize("format", ["h264", "jpeg"])
async def test_the_canvas_has_the_phone_s_picture_and_a_click_lands_also_after_a_turn(android_pod, open_page, format):
    phone, served = await android_pod()
    page = await open_page(served, before="delete window.VideoDecoder" if format == "jpeg" else None)
    await shows(page, format, GREEN)
    image = await canvas_of(page)
    assert image.size == (576, 1280)
    assert near(colour_at(image, 0.3, 0.2), RED)
    assert near(colour_at(image, 0.3, 0.8), WHITE)
    await page.mouse.click(*await button_on(phone, page))
    await shows(page, format, BLUE)

    phone.evaluate("void (band.style.background = '#00a000')")
    phone.rotate(1)
    await expect(page.locator("canvas")).to_have_js_property("width", 1280, **SLOW)
    await shows(page, format, GREEN)
    await page.mouse.click(*await button_on(phone, page))
    await shows(page, format, BLUE)

    await page.get_by_role("button", name="Home").click()
    await until(lambda: "launcher" in phone.foreground.lower())


async def test_a_decoder_that_keeps_failing_falls_back_to_jpeg(android_pod, open_page):
    _, served = await android_pod()
    broken = """window.VideoDecoder = class extends VideoDecoder {
      configure(config) { super.configure({ ...config, codec: "avc1.ff0000" }) } }"""
    page = await open_page(served, before=broken)
    async with page.expect_websocket(lambda socket: "format=jpeg" in socket.url, **SLOW):
        pass
    await shows(page, "jpeg", GREEN)


FORM = """<body style="margin:0;height:400vh;background:#00a000">
<input id="field" style="position:fixed;top:10vh;width:90vw;height:10vh">
<p id="log" style="position:fixed;top:22vh"></p><script>
const note = (word) => log.textContent.includes(word) || (log.textContent += word + " ");
field.onkeydown = (event) => void (event.key == "Enter" && note(field.value));
onscroll = () => note("scrolled");
ontouchend = ({ changedTouches: [touch] }) => void (touch.clientX < 100 && touch.clientY > 600 && note("swiped"));
</script>"""


async def test_keys_paste_wheel_and_a_stroke_reach_the_app_and_typing_is_not_recorded(start_pod, open_page, site):
    served = await start_pod()
    run_id = await hold(served, site.page(FORM), until="Zoé 日本! scrolled swiped")
    page = await open_page(served, token=token_for(served, run_id), permissions=["clipboard-write"])
    await shows(page, "jpeg", GREEN)
    await page.mouse.click(*await place(page, 0.5, 0.15))
    await page.keyboard.type("Zox")
    await page.keyboard.press("Backspace")
    await page.evaluate("navigator.clipboard.writeText('é 日本')")
    await page.keyboard.press("Control+v")
    await page.get_by_label("Text for the focused field").fill("!")
    await page.get_by_role("button", name="Type").click()
    await page.locator("canvas").press("Enter")
    await page.mouse.move(*await place(page, 0.8, 0.7))
    await page.mouse.wheel(0, 120)
    await page.mouse.down()
    await page.mouse.move(*await place(page, 0.1, 0.7), steps=3)
    await page.mouse.up()

    result = await result_of(served.pod, run_id)
    assert_passed(result)
    moves = [move.text.removeprefix("A person: ") for step in result.steps for move in step.moves]
    assert moves[1:-1] == ["type text", "press backspace", "type text", "press enter", "scroll down"]
    await expect(page.get_by_text("The run that this link is for has ended.")).to_be_visible(**SLOW)


async def test_a_person_reads_the_agent_s_question_helps_and_hands_back_on_a_phone(start_memory_pod, open_page, bands):
    question = "Press <b>Go</b>, please"
    turns = in_turn({"action": "request_manual_control", "text": question}, {"action": "done", "success": True})
    with serve_model(by_role(honest, executor=turns)) as endpoint:
        served = await start_memory_pod(models=ModelSettings.from_env(endpoint.environ))
        spec = spec_of(bands, task='activate "Go"; expect the page shows "Hit"', attended=True, step_timeout=30)
        run_id = await served.pod.submit(spec, "key")
        page = await open_page(served, token=token_for(served, run_id), width=360, has_touch=True)
        await expect(page.get_by_text(question)).to_be_visible(**SLOW)
        await shows(page, "jpeg", GREEN)
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
        await expect(page.locator("#keys")).to_be_visible(**SLOW)
        await page.locator("canvas").hover()  # This waits until the canvas has stopped moving.
        await page.touchscreen.tap(*await place(page, 0.74, 0.195))
        await shows(page, "jpeg", BLUE)
        await page.get_by_role("button", name="Hand back").tap()
        result = await result_of(served.pod, run_id)
    assert (result.status, result.helped) == ("passed", True), result.summary


async def test_it_hides_the_token_survives_a_reload_and_reconnects(start_memory_pod, open_page, bands):
    served = await start_memory_pod(url=bands)
    keep = """window.WebSocket = class extends WebSocket {
      constructor(url) { super(url); (window.sockets ??= []).push(this) } }"""
    page = await open_page(served, keep, "?token=", token_for(served, role="observer"))
    await shows(page, "jpeg", GREEN)
    assert page.url == f"{served.url}/stream.html"
    await expect(page.get_by_text("Watch only")).to_be_visible()
    await expect(page.get_by_role("button")).to_have_count(0)
    await page.reload()
    await shows(page, "jpeg", GREEN)
    await page.evaluate("new Promise(done => { sockets[0].addEventListener('close', done); sockets[0].close(4999) })")
    await shows(page, "jpeg", GREEN)
    assert await page.evaluate("sockets.length") == 2


async def test_it_says_why_it_was_closed(start_memory_pod, open_page):
    served = await start_memory_pod()
    page = await open_page(served, token=token_for(served, seconds=-1))
    await expect(page.locator("#curtain")).to_contain_text("This link does not work The token has expired.", **SLOW)
    await expect(page.locator("#status")).to_have_text("Closed")
    page = await open_page(await start_memory_pod(env={"STREAM_HMAC_SECRET": None}))
    await expect(page.locator("#curtain")).to_contain_text("is off This pod has no STREAM_HMAC_SECRET.", **SLOW)
