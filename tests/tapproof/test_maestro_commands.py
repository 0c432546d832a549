"""Maestro's commands for pictures, recordings, modes and permissions, in the browser."""

import base64
import io
from urllib.parse import quote

import av
import pytest
from PIL import Image

from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from skills.llm.settings import ModelSettings
from tests.fakes.models.endpoint import by_role, in_turn, serve_model
from tests.fakes.models.honest import honest
from tests.fakes.models.hostile import agrees
from tests.support.runs import assert_passed
from tests.tapproof.flows import failure, run_file, tapproof

SWATCH = """<h1>Colours</h1><div id=swatch style="width: 100px; height: 100px; background: #06c"></div>
<button onclick="swatch.style.borderTop = '10px solid red'; swatch.style.height = '90px'">Stripe</button>"""


@pytest.fixture
def runner(browser_host, tmp_path):
    return LocalRunner(
        tmp_path / "runs", RunEnvironment(lambda _: browser_host, lambda blob: tmp_path / blob.name, None)
    )


@pytest.fixture
def run(tmp_path, site, runner):
    async def run(html, commands, runner=runner, url=None, **variables):
        (tmp_path / "flow.yaml").write_text(f"url: {url or site.page(html)}\n---\n- launchApp\n{commands}\n")
        return await run_file(runner, tmp_path / "flow.yaml", 1, **variables)

    return run


async def test_a_screenshot_is_written_and_compared_by_maestros_measure(run, runner):
    commands = """
- takeScreenshot: {path: "../../shots/the swatch", cropOn: {id: swatch}}
- takeScreenshot: whole
- takeScreenshot: whole
- tapOn: Stripe
- assertScreenshot: whole.png
- assertScreenshot: {path: "../../shots/the swatch", cropOn: {id: swatch}, thresholdPercentage: "${80 + 9}"}
- assertScreenshot: {path: "../../shots/the swatch", cropOn: {id: swatch}, label: strictly}
"""
    result = await run(SWATCH, commands)
    assert failure(result) == ("failed", ["strictly"])
    assert "% of its pixels match, and 95% must" in result.summary
    assert result.steps[-1].comparison.diff
    assert result.files == (
        "takeScreenshot/shots/the_swatch.png",
        "takeScreenshot/whole.png",
        "takeScreenshot/whole-2.png",
    )
    swatch = Image.open(io.BytesIO(await runner.file(result.id, result.files[0])))
    assert swatch.getpixel((swatch.width // 2, 5)) == (0, 0x66, 0xCC)
    assert abs(swatch.width - swatch.height) <= 1


async def test_a_reference_is_found_beside_the_file_that_names_it(run, runner, tmp_path):
    taken = await run(SWATCH, "- takeScreenshot: a")
    (tmp_path / "parts/web").mkdir(parents=True)
    (tmp_path / "parts/web/home.png").write_bytes(await runner.file(taken.id, taken.files[0]))
    Image.new("RGB", (9, 9)).save(tmp_path / "parts/web/small.png")
    (tmp_path / "parts/look.yaml").write_text("url: http://x\n---\n- assertScreenshot: ${maestro.platform}/${NAME}")
    looking = "- runFlow: parts/look.yaml"
    assert_passed(await run(SWATCH, looking, NAME="home"))
    assert "was 9 by 9" in (await run(SWATCH, looking, NAME="small")).summary
    assert (await run(SWATCH, looking, NAME="other")).cause == "baseline_missing"


@pytest.mark.slow
async def test_an_accepted_look_stands_in_for_the_reference_but_never_for_this_runs_screenshot(tmp_path, site):
    head = f"url: {site.page(SWATCH)}\n---\n- launchApp\n"
    Image.new("RGB", (9, 9)).save(tmp_path / "desktop.png")
    (tmp_path / "a.yaml").write_text(head + "- assertScreenshot: desktop")
    changing = "- takeScreenshot: x\n- tapOn: Stripe\n- assertScreenshot: {path: x, thresholdPercentage: 100}"
    (tmp_path / "b.yaml").write_text(head + changing)
    _, accepting = await tapproof(tmp_path, "run", ".", "--accept-visual", "--timeout", "1")
    assert [run["status"] for run in accepting["runs"]] == ["passed", "failed"]
    code, output = await tapproof(tmp_path, "run", "a.yaml")
    assert (code, output["runs"][0]["steps"][-1]["proof"]) == (0, "proved")


@pytest.mark.parametrize("variables", [{}, {"PASSWORD": "hunter2-hush"}])
async def test_a_recording_is_written_even_if_it_is_left_open(run, runner, variables):
    commands = "- startRecording: first\n- tapOn: Stripe\n- stopRecording\n- startRecording: a/second\n- tapOn: Nothing"
    result = await run(SWATCH, commands, **variables)
    assert (result.status, result.files) == ("failed", ("startRecording/first.mp4", "startRecording/a/second.mp4"))
    for file in result.files:
        with av.open(io.BytesIO(await runner.file(result.id, file))) as video:
            assert next(video.decode(video=0)).width
    assert any("only the steps' screenshots" in finding.text for finding in result.findings) == bool(variables)


async def test_a_screenshot_shows_no_secret(run, runner):
    commands = "- takeScreenshot: {path: '${PASSWORD}', cropOn: {id: shown}}"
    result = await run("<p id=shown style='color: red'>hunter2-hush</p>", commands, PASSWORD="hunter2-hush")
    assert "hunter2" not in result.model_dump_json()
    image = Image.open(io.BytesIO(await runner.file(result.id, result.files[0])))
    assert not any(red > 200 and green < 100 for _, (red, green, _) in image.getcolors(2**24))


async def test_what_a_flow_sets_on_the_device_outlasts_clearing_the_page(run):
    html = """<p id=out></p><script>setInterval(async () => {
      const of = async (name) => (await navigator.permissions.query({name})).state;
      const dark = matchMedia('(prefers-color-scheme: dark)').matches;
      const now = [dark, screen.orientation.angle, navigator.onLine, await of('camera'), await of('geolocation')];
      if (out.textContent != now) out.textContent = now;
    }, 30);
    navigator.geolocation.watchPosition((at) => place.textContent = `At ${at.coords.latitude}`)</script><p id=place>"""
    commands = """
- assertVisible: false,0,true,granted,granted
- assertLightMode
- toggleDarkMode
- setOrientation: ${'landscape' + 'Right'}
- setLocation: {latitude: "${40 + 2}", longitude: 3}
- launchApp: {clearState: true, permissions: {camera: deny, all: allow, sms: deny}}
- assertVisible: true,270,true,denied,granted
- assertVisible: At 42
- travel: {points: ["42, 3", "43, 3"], speed: 100000}
- assertVisible: At 43
- setAirplaneMode: enabled
- setPermissions: {permissions: {location: deny}}
- assertVisible: true,270,false,denied,denied
- toggleAirplaneMode
- assertVisible: true,270,true,.*
- assertDarkMode
- assertLightMode
"""
    result = await run(html, commands)
    assert [step.status for step in result.steps].index("failed") == len(result.steps) - 1, result.summary


async def test_what_a_device_cannot_do_is_an_error_only_when_it_is_reached(run, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    elsewhere = "- runFlow: {when: {platform: Android}, commands: [addMedia: [a.png], clearState: com.other]}\n"
    assert_passed(await run(SWATCH, elsewhere + "- assertVisible: Colours"))
    assert (await run(SWATCH, "- addMedia: [a.png]")).cause == "unsupported"


@pytest.mark.parametrize(
    "form", ["," + quote("<p>Größe ${1}"), ";base64," + base64.b64encode("<p>Größe".encode()).decode()]
)
async def test_a_page_in_a_data_address_is_opened(run, form):
    assert_passed(await run("", "- assertVisible: Größe.*", url=f"data:text/html{form}"))


@pytest.mark.parametrize(
    ("answer", "reader", "cause"),
    [
        ({"extracted_text": 4711}, agrees, None),
        ({"extracted_text": "9999"}, lambda _: {"true_statements": []}, "unproven"),
        ({"reason": "There is no code."}, honest, "target_missing"),
    ],
)
async def test_an_extracted_text_must_be_on_the_screen_or_come_from_a_model_that_sees(
    run, make_runner, answer, reader, cause
):
    commands = """
- extractTextWithAI: {query: the code, outputVariable: CODE}
- assertTrue: ${CODE == 4711}
- assertVisible: Your code is ${CODE}
"""
    with serve_model(by_role(reader, extractor=in_turn(answer))) as endpoint:
        runner = make_runner(ModelSettings.from_env(endpoint.environ))
        result = await run("<p>Your code is 4711<p>hunter2-hush", commands, runner, PASSWORD="hunter2-hush")
    assert (result.status, result.cause) == ("error" if cause else "passed", cause), result.summary
    assert "hunter2" not in endpoint.of("extractor")[0].text


@pytest.mark.parametrize(
    ("html", "selector"),
    [
        ("<p style='width: 90px; overflow: hidden; white-space: nowrap'>Payment failed today", "Payment failed.*"),
        ("<p>Out&nbsp;of stock", '"Out\\_of stock "'),
        ("<a href=# style='display: block'><p>Mug<p>Sold</a>", "{text: Sold, below: Mug}"),
    ],
)
async def test_what_is_cut_short_spaced_otherwise_or_in_its_anchors_row_is_not_absent(run, html, selector):
    result = await run(html, f"- assertNotVisible: {{text: Mug, below: Sold}}\n- assertNotVisible: {selector}")
    assert [step.status for step in result.steps] == ["passed", "passed", "failed"]


async def test_a_flow_does_not_check_what_a_tap_shows_only_for_a_moment(run):
    html = """<p id=out>Draft</p>
    <button onclick="out.textContent = 'Saved'; setTimeout(() => out.textContent = 'Failed', 400)">Save</button>"""
    assert failure(await run(html, "- tapOn: Save\n- assertVisible: Saved")) == (
        "failed",
        ['Verify "Saved" is visible'],
    )
