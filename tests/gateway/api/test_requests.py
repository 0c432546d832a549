"""No part of a request is ignored, and what comes back can be used."""

import io
import zipfile
from importlib import import_module

from formats.lock import read_lock
from skills.llm.settings import ModelSettings
from tapproof.suite.jobs import JobPlanner, RunFlags
from tapproof.suite.loading import load_journey
from tests.fakes.memory.apps import Counter
from tests.fakes.models.endpoint import serve_model
from tests.fakes.models.honest import honest
from tests.gateway.api_client import URL, one_database, read, refused, run, with_pods
from tests.support.runs import finish

pytestmark = one_database
SIGN_IN = "Sign in with hunter2"
RECORDING = {"step": SIGN_IN, "platform": "web", "do": [{"action": 'Type "hunter2" into "Password"'}]}


async def test_a_misspelt_or_misplaced_parameter_is_refused(start_gateway):
    http = (await start_gateway()).http
    reply = await http.get("/api/sessions?staus=failed")
    assert refused(reply) == (400, "staus") and "Did you mean 'status'" in reply.text
    assert refused(await http.post("/api/sessions", params={"url": URL}, json={"task": "Press Back"})) == (400, "url")
    assert refused(await http.get("/api/devices?state=ready")) == (400, "state")
    assert refused(await http.get("/api/sessions?status=failed&status=error")) == (400, "status")
    assert (await http.get("/api/sessions?status=failed&_=17")).status_code == 200
    assert "takes no body" in (await http.post("/api/devices/D1/stop", json={"force": True})).text
    assert (await http.post("/api/devices/D1/stop", json={})).status_code == 404


async def test_a_form_takes_the_fields_of_a_run_spec_one_by_one(start_gateway, start_fake_pods):
    gateway, pod = await with_pods(start_gateway, start_fake_pods)

    def post(**fields):
        parts = {name: value if isinstance(value, tuple) else (None, value) for name, value in fields.items()}
        return gateway.http.post("/api/sessions", files=parts)

    task = 'Type "${WHO}" into "User"\nVerify "Hello ${WHO}" is visible'
    reply = await post(url=URL, task=task, env='{"WHO": "Ada"}', video="true", context="Notes", priority="3", app="")
    assert (reply.json()["name"], reply.json()["priority"]) == ('Verify "Hello Ada" is visible', 3)
    await gateway.result(1)
    spec = pod.runs[0].spec
    assert (spec.url, spec.env, spec.video, spec.context) == (URL, {"WHO": "Ada"}, True, "Notes")
    assert (await post(url=URL, journey=("a.yaml", "steps: [Press Back]".encode("utf-16")))).status_code == 201
    assert refused(await post(url=URL, task=task, env="WHO=Ada")) == (400, "env")
    assert refused(await post(url=URL, spec='{"url": "http://127.0.0.1:1/"}', task="Press Back")) == (400, "url")
    assert "Did you mean 'url'" in (await post(ulr=URL, task="Press Back")).text


async def test_a_follow_up_that_names_the_web_does_not_run_on_its_phone(start_gateway, start_fake_pods):
    gateway, (phone,) = await start_gateway(), await start_fake_pods(platform="android")
    await gateway.add_pod(phone, platform="android")
    await run(gateway, url=None, app="com.example", conversation="c")
    follow_up = {"task": "Press Back", "conversation": "c"}
    assert (
        "stays on its device" in (await gateway.http.post("/api/sessions", json=follow_up | {"platform": "web"})).text
    )
    assert (await gateway.http.post("/api/sessions", json=follow_up)).json()["platform"] == "android"


async def test_a_recording_goes_into_the_lock_and_the_draft_and_its_password_nowhere(start_gateway, start_fake_pods):
    gateway, _ = await with_pods(start_gateway, start_fake_pods)
    id = await run(gateway, SIGN_IN, "Buy a mug", recordings=[RECORDING], video=True)
    archive = zipfile.ZipFile(io.BytesIO((await gateway.http.get(f"/api/sessions/{id}/journey.zip")).content))
    journey, lock = (archive.read(f"{id}.journey.{kind}").decode() for kind in ("yaml", "lock"))
    assert "# Needs a model: Buy a mug" in journey
    assert [one.step for one in read_lock(lock, "lock")] == ["Sign in with ${TYPED_PASSWORD}"]
    draft = await read(gateway, f"sessions/{id}/draft")
    assert (draft["more"]["video"], draft["more"]["recordings"][0]["step"]) == (True, "Sign in with ${TYPED_PASSWORD}")
    assert "hunter2" not in f"{journey} {lock} {draft} {await read(gateway, f'sessions/{id}')}"


async def test_a_failure_has_an_analysis_with_no_model(start_gateway, start_fake_pods):
    gateway, _ = await with_pods(start_gateway, start_fake_pods)
    id = await run(gateway, 'Verify "Basket" is visible', 'Tap "Pay"', 'Tap "missing"')
    analysis = (await read(gateway, f"sessions/{id}/analysis"))["analysis"]
    assert (analysis["summary"], analysis["written_by"]) == ('Step 4 of 4 failed: Tap "missing"', "code")
    assert (
        'was step 2: Verify "Basket"' in analysis["explanation"] and 'was step 3: Tap "Pay"' in analysis["explanation"]
    )
    assert (await read(gateway, f"sessions/{await run(gateway)}/analysis"))["analysis"] is None


async def test_a_misspelt_step_is_named_with_its_line_and_its_nearest_plain_step(start_gateway, start_fake_pods):
    gateway = await start_gateway()
    await gateway.add_pod(*await start_fake_pods())
    typo = 'Verfy "x" is visible'
    for field, test, place in (
        ("task", f"Press Back\n{typo}", "Line 2, "),
        ("journey", f"steps:\n- {typo}", "journey:2: "),
    ):
        error = (await gateway.http.post("/api/sessions", json={"url": URL, field: test})).json()["error"]
        assert error["message"].startswith(f"{place}`{typo}`") and error["field"] == field
        assert 'Did you mean `Verify "x" is visible`?' in error["message"]


async def test_a_models_run_is_saved_with_its_lock_and_then_passes_with_no_model(
    start_gateway, start_memory_pod, memory_host, make_memory_runner, tmp_path
):
    import_module("skills.llm.client")  # It is slow to load, and the pod's claim would lapse meanwhile.
    gateway = await start_gateway()
    with serve_model(honest) as model:
        await gateway.add_pod(await start_memory_pod(models=ModelSettings.from_env(model.environ)), has_model=True)
        task = 'activate "More"; expect it shows "Count 1"; expect no error shows'
        id = await run(gateway, journey=None, task=task, url=memory_host.add(Counter))
    saved = await gateway.http.get(f"/api/sessions/{id}/journey.zip")
    assert saved.is_success, (await read(gateway, f"sessions/{id}"))["detail"] + saved.text
    zipfile.ZipFile(io.BytesIO(saved.content)).extractall(tmp_path)
    path = tmp_path / f"{id}.journey.yaml"
    assert "no check" not in path.read_text()
    (job,) = JobPlanner(RunFlags(), {}).jobs(load_journey(path).file, path)
    result = await finish(make_memory_runner(), job.spec)
    assert (result.status, result.steps[-1].resolved_by) == ("passed", "recording")
