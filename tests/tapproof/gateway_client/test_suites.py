"""A suite at a gateway comes to what it would have come to here."""

import json
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from PIL import Image

from skills.llm.settings import ModelSettings
from tapproof.gateway_client.client import MAX_CONNECTIONS
from tests.agent_pod.devices.android.scene import APP
from tests.agent_pod.replay.phrasebook import knowing
from tests.fakes.models.endpoint import serve_model
from tests.fakes.models.honest import honest
from tests.fakes.phone.apk import build_apk
from tests.support.site import serve_site
from tests.support.waiting import until

SECRET = "swordfish-9713"
PAGE = """<h1>Account</h1><label>PIN <input type=password id=pin></label>
<button onclick="out.textContent = pin.value.length == 14 ? 'Welcome' : 'Wrong PIN'">Log in</button><p id=out></p>"""


def files_in(folder, pattern="*"):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


def cases(path):
    return [
        (case.get("name"), [part.tag for part in case if not part.tag.startswith("system")])
        for case in ElementTree.parse(path).iter("testcase")
    ]


def gist(run):
    steps = [[step[key] for key in ("text", "status", "resolved_by", "proof", "origin")] for step in run["steps"]]
    return [run[key] for key in ("name", "source", "attempt", "status", "cause", "log", "baselines")], steps


async def test_a_real_pod_gives_the_results_junit_lock_and_baseline_of_a_local_run(rig, start_pod, site, tmp_path):
    head = f"url: {site.page(PAGE)}\ntimeout: 20"
    signing_in = 'Verify the screen looks like "start"', 'Type "${PIN}" into "PIN"', "Try it"
    rig.journey("a", *signing_in, 'Verify "Welcome" is visible', head=f"{head}\nsecrets: [PIN]")
    rig.journey("b", """{assert: '"Welcome" is visible', timeout: 1}""", head=head)
    rig.journey("c", 'Type "${UNSET}"', head=head)
    here, there = shutil.copytree(rig.folder, tmp_path / "here"), rig.folder
    flags = "--accept-visual", "--junit", "junit.xml"
    with serve_model(knowing({"Try it": 'activate "Log in"'})) as model:
        await rig.gateway.add_pod(await start_pod(models=ModelSettings.from_env(model.environ)), has_model=True)
        local = await rig.run(*flags, at=False, folder=here, PIN=SECRET, **model.environ)
        remote = await rig.run(*flags, PIN=SECRET, BROWSER_PATH="/nowhere")
    assert (local.code, remote.code) == (1, 1), remote.said
    assert remote.verdicts == [("a", 1, "passed"), ("b", 1, "failed"), ("c", 1, "error")]
    assert list(map(gist, remote.runs)) == list(map(gist, local.runs))
    (tmp_path / "theirs.xml").write_bytes((await rig.gateway.http.get("/api/suites/T1/report.xml")).content)
    assert cases(there / "junit.xml") == cases(here / "junit.xml") == sorted(cases(tmp_path / "theirs.xml"))
    for kept in ("a.lock", "a.baselines/pixel-7/start.png"):
        assert (there / kept).read_bytes() == (here / kept).read_bytes()
    folders = [place / "tapproof-results" / done.runs[0]["id"] for place, done in ((here, local), (there, remote))]
    assert files_in(folders[1]).keys() == files_in(folders[0]).keys()
    assert not any(SECRET.encode() in content for content in files_in(there).values())
    assert SECRET not in remote.stdout + remote.said

    replay = await rig.run("a.yaml", "--frozen", "--audit", "--accept-findings", PIN=SECRET)
    assert replay.code == 2 and "--frozen writes nothing" in replay.said
    replay = await rig.run("a.yaml", "--frozen", PIN=SECRET)  # The model is gone by now.
    assert replay.code == 0, replay.said
    steps = replay.runs[0]["steps"]
    assert (steps[1]["comparison"]["outcome"], steps[3]["resolved_by"]) == ("same", "recording")
    assert await rig.webhooks() == [("T1", "failed"), ("T2", "passed")]


@pytest.mark.full
async def test_an_audit_of_a_task_fails_on_a_screen_that_it_left_until_that_is_accepted(rig, start_pod, site):
    page = site.page(
        """<html lang=en><title>Door</title><input id=bare style="height: 48px"><p id=out>Shut</p>
        <button style="height: 48px" onclick="bare.remove(); out.textContent = 'Welcome'">Enter</button>"""
    )
    flags = "--url", page, "--task", 'activate "Enter"; expect the page shows "Welcome"', "--timeout", "20", "--audit"
    with serve_model(honest) as model:
        await rig.gateway.add_pod(await start_pod(models=ModelSettings.from_env(model.environ)), has_model=True)
        found, accepted, known = [await rig.run(*flags, *more) for more in ((), ["--accept-findings"], ())]
    assert (found.code, accepted.code, known.code) == (1, 0, 0), found.said + accepted.said + known.said
    assert [step["text"] for step in found.runs[0]["steps"] if step["status"] != "passed"] == ["Audit every screen"]
    for done in (found, known):
        (finding,) = [one for one in done.runs[0]["findings"] if one["rule"] == "label"]
        assert finding["known"] == (done is known)
        assert (rig.folder / "tapproof-results" / done.runs[0]["id"] / finding["picture"]["file"]).is_file()
    assert await rig.webhooks() == [("T1", "failed"), ("T2", "passed"), ("T3", "passed")]


async def test_the_examples_command_uploads_its_apk_once_and_has_one_verdict_for_its_build(rig):
    workflow = yaml.safe_load((Path(__file__).parents[3] / "examples/github-actions.yml").read_text())
    (line,) = [s["run"] for s in workflow["jobs"]["on-the-gateway"]["steps"] if "--gateway" in s.get("run", "")]
    arguments = shlex.split(line.replace("$GATEWAY", rig.relay.url).replace("$GITHUB_SHA", "c0ffee"))[3:]
    (apk := rig.folder / arguments[arguments.index("--apk") + 1]).parent.mkdir(parents=True)
    build_apk(apk, APP)
    first, second = await rig.pods(1, "android"), await rig.pods(1, "android", label="desk")
    for name in "abcd":
        rig.journey(f"journeys/{name}", 'Type "${PASSWORD}"', head="app: com.example\nsecrets: [PASSWORD]")
    done = await rig.run(*arguments, "--priority", "7", at=False, PASSWORD=SECRET, VLM_PROVIDER="nonsense")
    assert done.code == 0 and f"Suite passed: {rig.relay.url}/suites/T1" in done.said, done.said
    assert [run.secrets for run in first[0].runs + second[0].runs] == [{"PASSWORD": SECRET}] * 4
    sessions = (await rig.read("sessions"))["sessions"]
    assert {(one["build"], one["priority"], one["suite"]) for one in sessions} == {("c0ffee", 7, "T1")}
    assert await rig.webhooks() == [("T1", "passed")] and rig.receiver.posts[0].json["data"]["build"] == "c0ffee"
    assert SECRET.encode() not in b"".join(files_in(rig.folder).values()) and SECRET not in done.said + done.stdout

    before = len(first[0].runs)
    again = await rig.run(*arguments, "--device", "desk", "--repeat", "2", "--video", at=False, PASSWORD=SECRET)
    assert (again.code, len(again.runs), len(first[0].runs)) == (0, 8, before) and second[0].runs[-1].spec.video
    assert (rig.relay.count("HEAD /api/blobs/"), rig.relay.count("PUT /api/blobs/")) == (2, 1)


async def test_a_job_that_is_refused_here_or_there_is_an_error_in_both_verdicts(rig):
    await rig.pods()
    rig.journey("fine")
    rig.journey("model", "Buy a mug")
    rig.journey("phone", head="app: com.example")
    rig.journey("typo", head="ulr: http://127.0.0.1:9/")
    done = await rig.run("fine.yaml", "model.yaml", "phone.yaml", "typo.yaml", "--retries", "1")
    assert done.code == 2 and [run["cause"] for run in done.runs] == [None, *["bad_input"] * 3]
    assert "This needs a model" in done.said and "The gateway has no android device" in done.said
    assert len(list(rig.folder.glob("tapproof-results/*/report.html"))) == 4
    assert (await rig.read("suites/T1"))["counts"] == {"passed": 1, "error": 3}
    assert await rig.webhooks() == [("T1", "error")]


async def test_a_flaky_journey_is_forgiven_in_both_verdicts_or_in_neither(rig):
    (pod,) = await rig.pods()
    submit = pod._submit

    def mended_for_a_retry(key, order):
        text = order.model_dump_json()
        return submit(
            key, order.model_validate_json(text.replace("missing", "back") if order.spec.attempt > 1 else text)
        )

    pod._submit = mended_for_a_retry
    rig.journey("a", 'Tap "missing"')
    strict, lenient = await rig.run("--retries", "2"), await rig.run("--retries", "2", "--allow-flaky")
    assert strict.verdicts == lenient.verdicts == [("a", 1, "failed"), ("a", 2, "passed")]
    assert (strict.code, lenient.code) == (1, 0) and all(run["flaky"] for run in strict.runs)
    assert await rig.webhooks() == [("T1", "failed"), ("T2", "passed")]


async def test_a_sequence_keeps_its_order_and_what_it_calls_off_is_in_the_suite(rig):
    await rig.pods(2)
    order = "executionOrder: {continueOnFailure: false, flowsOrder: [c, b, a]}"
    (rig.folder / "config.yaml").write_text(order)
    for name, target in (("a", "Go"), ("b", "missing"), ("c", "Go")):
        (rig.folder / f"{name}.yaml").write_text(f"url: http://127.0.0.1:9/\n---\n- tapOn: {target}\n")
    done = await rig.run()
    assert (done.code, done.verdicts) == (1, [("c", 1, "passed"), ("b", 1, "failed"), ("a", 1, "stopped")])
    assert (await rig.read("suites/T1"))["counts"] == {"passed": 1, "failed": 1, "stopped": 1}


async def test_a_task_is_saved_and_one_that_cannot_be_does_not_pass_at_the_gateway(rig):
    await rig.pods(has_model=True)
    saved = await rig.run("--url", "http://127.0.0.1:9/", "--task", 'Verify "Go" is visible', "--save", "a.yaml")
    assert saved.code == 0 and 'Verify "Go" is visible' in (rig.folder / "a.yaml").read_text()
    unsaved = await rig.run("--url", "http://127.0.0.1:9/", "--task", "Buy a mug", "--save", "b.yaml")
    assert (unsaved.code, unsaved.runs[0]["status"]) == (3, "passed")  # A stand-in records nothing.
    assert await rig.webhooks() == [("T1", "passed"), ("T2", "error")]


async def test_a_suite_longer_than_a_page_fills_the_fleet_over_a_few_connections(rig):
    pods, total = await rig.pods(MAX_CONNECTIONS + 1), MAX_CONNECTIONS + 4
    rig.relay.page = 5
    for number in range(total):
        rig.journey(f"j{number:03}", 'Tap "hold"')
    command = await rig.start()
    await until(lambda: rig.relay.count("POST /api/sessions") == total, 200)
    await until(lambda: all(pod.runs and pod.runs[0].waiting for pod in pods), 200)
    for pod in pods:  # The oldest sessions are on the list's later pages.
        pod.go()
    await until(lambda: len(list(rig.folder.glob("tapproof-results/*/report.html"))) == len(pods), 200)
    assert rig.relay.most_connections <= MAX_CONNECTIONS
    await rig.gateway.http.post("/api/suites/T1/cancel")  # As from the dashboard.
    done = await command.end()
    statuses = [run["status"] for run in done.runs]
    assert (done.code, statuses.count("passed"), statuses.count("stopped")) == (3, len(pods), total - len(pods))
    assert json.loads((rig.folder / "tapproof-results/results.json").read_text())["runs"] == done.runs
    assert await rig.webhooks() == [("T1", "stopped")]


async def test_a_named_device_gives_its_own_platform_to_a_journey_that_names_none(rig):
    others, (named,) = await rig.pods(), await rig.pods(label="desk")
    rig.journey("fine")
    done = await rig.run("fine.yaml", "--device", "desk")
    assert (done.code, [run.spec.platform for run in named.runs], others[0].runs) == (0, ["web"], []), done.said


async def test_a_maestro_flows_scripts_and_files_work_as_they_do_here(rig, start_pod, site, tmp_path):
    api = site.route(lambda request: (200, "application/json", json.dumps({"pin": request.headers["X-Pin"]})))
    flow = f"url: {site.page(PAGE)}\nenv: {{API: {api}}}\n---\n- launchApp\n- toggleDarkMode\n- assertDarkMode\n"
    script = "output.pin = json(http.get(API, {headers: {'X-Pin': MAESTRO_PASSWORD}}).body).pin\n"
    signing_in = "- runScript: pin.js\n- tapOn: {id: pin}\n- inputText: ${output.pin}\n- tapOn: Log in\n"
    files = {
        "pin.js": script + "console.log(output.pin)",
        "a.yaml": f"{flow}- startRecording: tour\n{signing_in}- assertVisible: Welcome\n- takeScreenshot: x/y/end",
        "b.yaml": flow + "- assertScreenshot: ../work/${maestro.platform}.png",
        "c.yaml": flow + "- evalScript: ${const all = []; for (;;) all.push(new Array(1e6).fill(1))}",
    }
    for name, text in files.items():
        (rig.folder / name).write_text(text)
    Image.new("RGB", (9, 9)).save(rig.folder / "web.png")
    await rig.gateway.add_pod(await start_pod())
    local = await rig.run("--out", tmp_path / "local", "--timeout", 3, at=False, MAESTRO_PASSWORD=SECRET)
    remote = await rig.run("--out", tmp_path / "remote", "--timeout", 3, MAESTRO_PASSWORD=SECRET)
    assert remote.verdicts == [("a", 1, "passed"), ("b", 1, "failed"), ("c", 1, "error")], remote.said
    assert list(map(gist, remote.runs)) == list(map(gist, local.runs))
    assert "out of memory" in remote.runs[2]["summary"]
    assert (
        remote.runs[0]["files"] == local.runs[0]["files"] == ["takeScreenshot/x/y/end.png", "startRecording/tour.mp4"]
    )
    written = files_in(tmp_path / "remote")
    assert all(written[f"{remote.runs[0]['id']}/{name}"] for name in remote.runs[0]["files"])
    assert not any(SECRET.encode() in content for content in written.values())


async def test_a_maestro_script_obeys_a_pods_address_policy(rig, start_pod, site):
    await rig.gateway.add_pod(await start_pod(env={"ALLOWED_TARGETS": f"127.0.0.1:{site.port}"}))
    with serve_site() as other:
        script = f"${{http.get('{other.route('private')}')}}"
        (rig.folder / "a.yaml").write_text(f"url: {site.page(PAGE)}\n---\n- launchApp\n- evalScript: {script}")
        (run,) = (await rig.run()).runs
    assert (run["status"], "not an allowed target" in run["summary"], other.requests) == ("error", True, [])
