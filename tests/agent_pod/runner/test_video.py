import io
import sys

import av
import pytest
from PIL import Image
from playwright.async_api import expect

from agent_pod.runner.video import VideoEncoder
from agent_pod.screen.redact import BLANK_COLOUR
from protocol.journey import LiteralValue, SetVariable, Step
from tests.support.live_frames import BLUE, RED, near
from tests.support.runs import assert_passed, verdict
from tests.viewer.conftest import view  # noqa: F401
from viewer.reports.run_html import render_run_html

PAGE = """<body style="background:#d00000"><input aria-label="Code">
<button onclick="document.body.style.background='#0000d0';this.textContent='Turned'">Turn</button>"""


def pictures(video):
    with av.open(io.BytesIO(video)) as container:
        return [(frame.time, frame.to_image()) for frame in container.decode(video=0)]


def middle(image):
    return image.getpixel((image.width // 2, image.height // 2))


def jpeg(size, colour):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def test_a_film_keeps_real_time_and_fits_a_turned_screen_into_its_shape():
    film = VideoEncoder()
    film.add(jpeg((619, 1373), RED), 0.2)
    film.add(jpeg((1373, 619), BLUE), 1.5)
    shown = pictures(film.finish(4))
    assert [time for time, _ in shown] == pytest.approx([0, 1.5, 4], abs=0.01)
    assert {image.size for _, image in shown} == {(432, 960)}
    assert near(middle(shown[0][1]), RED)
    assert near(middle(shown[2][1]), BLUE)
    assert near(shown[2][1].getpixel((200, 20)), (0, 0, 0))


async def test_a_failed_run_keeps_a_video_that_plays_in_its_report(run_page, tmp_path, view):  # noqa: F811
    steps = "Wait 2 seconds", 'Tap "Turn"', 'Verify "Turned" is visible', {"text": 'Tap "Nowhere"', "timeout": 2}
    result = await run_page(PAGE, *steps, video=True)
    assert verdict(result) == ("failed", "target_missing")
    folder = tmp_path / "runs" / result.id
    colours = [middle(image) for _, image in pictures((folder / result.video).read_bytes())]
    assert any(near(colour, RED) for colour in colours)
    assert near(colours[-1], BLUE)

    page = await view(render_run_html(result, lambda name: (folder / name).read_bytes()))
    video = page.get_by_label("Video").locator("video")
    await video.evaluate("video => { video.playbackRate = 8; return video.play() }")
    await expect(video).to_have_js_property("ended", True, timeout=30_000)
    assert await video.evaluate("video => video.duration") > 2
    assert near(middle(Image.open(io.BytesIO(await video.screenshot())).convert("RGB")), BLUE, by=90)


async def test_no_video_unless_asked(run_page, tmp_path):
    result = await run_page(PAGE, 'Tap "Turn"')
    assert (result.video, result.findings, list(tmp_path.rglob("*.mp4"))) == (None, (), [])


@pytest.mark.parametrize("known", ["from the start", "only later"])
async def test_a_run_with_a_secret_gets_a_video_of_its_blanked_screenshots(run_page, tmp_path, known):
    learn = Step(text="Set CODE", command=SetVariable(name="CODE", source=LiteralValue(text="tangerine"), secret=True))
    first, secrets = ((), {"CODE": "tangerine"}) if known == "from the start" else ((learn,), None)
    result = await run_page(PAGE, *first, 'Type "${CODE}" into "Code"', 'Tap "Code"', video=True, secrets=secrets)
    assert_passed(result)
    (file,) = tmp_path.rglob(result.video)
    frames = [image for _, image in pictures(file.read_bytes())]
    assert len(frames) == len(result.steps) + 1  # The last is repeated, so that it lasts.
    touch = result.steps[-1].touch[0]
    scale = frames[-1].width / result.steps[-1].screenshot.width
    assert near(frames[-1].getpixel((touch.x * scale, touch.y * scale)), BLANK_COLOUR)
    assert [each.text for each in result.findings] == [
        "The video shows only the steps' screenshots, since the run has secrets."
    ]


async def test_without_the_extra_the_run_is_refused_with_the_remedy(run_page, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    result = await run_page(PAGE, 'Tap "Turn"', video=True)
    assert (verdict(result), result.steps) == (("error", "bad_input"), ())
    assert "tapproof[video]" in result.summary
