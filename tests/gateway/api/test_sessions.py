import io
import json
import zipfile
from hashlib import sha256

import httpx
import pytest
from pypdf import PdfReader
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from endpoints.inline_journey import parse_inline_journey
from endpoints.run_request import RunRequest
from gateway.api.blobs import store_blob
from gateway.api.journey_export import as_journey
from gateway.api.middleware import MAX_BODY_BYTES
from gateway.db.database import DatabaseDown
from gateway.db.tables.sessions import SessionRow
from gateway.errors import Conflict
from protocol.claim import ORDER_TYPE, RunOrder
from protocol.recording import Act, Check, Script
from protocol.result import RunResult
from protocol.spec import RunSpec
from tests.gateway.api_client import URL, one_database, read, refused, run, start, with_pods
from tests.support.waiting import until


def socket(gateway, path):
    return connect(f"ws{gateway.url[4:]}/api/{path}", additional_headers=gateway.headers, proxy=None)


async def test_a_session_is_read_whole_and_in_pages_and_keeps_its_secrets(start_gateway, start_fake_pods):
    gateway, pod = await with_pods(start_gateway, start_fake_pods)
    http, steps = gateway.http, ('Type "hunter2-pw" into "Password"', 'Tap "hold"', 'Tap "missing"')
    id = await start(gateway, *steps, secrets={"PASSWORD": "hunter2-pw"}, build="7", priority=3)
    await until(lambda: pod.runs and pod.runs[0].waiting)
    live = await read(gateway, f"sessions/{id}")
    assert (live["done"], live["result"], live["priority"], live["build"]) == (False, None, 3, "7")
    assert live["request"]["steps"][0] == 'Type "${PASSWORD}" into "Password"'
    for reply in (await http.delete(f"/api/sessions/{id}"), await http.get(f"/api/sessions/{id}/report.html")):
        assert reply.status_code == 409
    pod.go()
    await gateway.result(1)
    whole = await read(gateway, f"sessions/{id}")
    assert (whole["status"], whole["cause"], whole["attempts"][0]["device"]) == ("failed", "target_missing", "D1")
    page = await read(gateway, f"sessions/{id}/steps", since_step=1, limit=2)
    assert ([step["number"] for step in page["steps"]], page["next"]) == ([2, 3], 3)
    assert (await read(gateway, f"sessions/{id}/steps", since_step=3))["next"] is None

    shot = await http.get(f"/api/sessions/{id}/steps/2/screenshot")
    file = await http.get(f"/api/sessions/{id}/files/{page['steps'][0]['screenshot']['file']}")
    assert shot.content == file.content == pod.runs[0].files["screens/0002.jpg"]
    assert "sandbox" in file.headers["content-security-policy"] and "immutable" in file.headers["cache-control"]
    for path in (
        "steps/9/screenshot",
        "steps/0/screenshot",
        "files/1/none.jpg",
        "files/1/screens",
        "files/1/..%2F..%2Fx",
    ):
        assert (await http.get(f"/api/sessions/{id}/{path}")).status_code == 404, path

    lines = {"logs": [{"text": "CI used hunter2-pw\0", "level": "error"}]}
    assert (await http.post(f"/api/sessions/{id}/logs", json=lines)).status_code == 204
    assert (await read(gateway, f"sessions/{id}/logs", limit=2))["next"] == 2
    (posted,) = (await read(gateway, f"sessions/{id}/logs", since=whole["logs"]))["logs"]
    assert posted["text"] == "CI used ${PASSWORD}\ufffd"
    assert {line["level"] for line in (await read(gateway, f"sessions/{id}/logs", level="error"))["logs"]} == {"error"}

    again = (await http.patch(f"/api/sessions/{id}/control", json={"action": "restart"})).json()
    await until(lambda: pod.runs[-1].waiting)
    await gateway.until(SessionRow, 2, lambda row: row.steps == 2)
    assert [step["number"] for step in (await read(gateway, "sessions/S2/steps", since_step=1))["steps"]] == [2]
    await http.patch(f"/api/sessions/{again['id']}/control", json={"action": "end"})
    assert (await gateway.result(2)).status == "stopped"


@one_database
async def test_events_resume_from_a_cursor_in_all_three_forms(start_gateway, start_fake_pods):
    gateway, pod = await with_pods(start_gateway, start_fake_pods)
    id, heard = await start(gateway, 'Tap "hold"', 'Tap "help"', attended=True), []
    async with socket(gateway, f"sessions/{id}/events") as first:
        heard += [json.loads(await first.recv()) for _ in range(3)]
    async with socket(gateway, f"sessions/{id}/events?after=3") as second:
        pod.go()
        async for message in second:
            heard.append(json.loads(message))
            if heard[-1]["what"].get("phase") == "awaiting_human":
                assert (await gateway.http.post(f"/api/sessions/{id}/hand-back", json={"note": "In"})).is_success
    assert [event["number"] for event in heard] == list(range(1, len(heard) + 1))
    assert heard[-1]["what"]["result"]["helped"] and pod.runs[0].notes == ["In"]
    stream = await gateway.http.get(f"/api/sessions/{id}/events", headers={"Last-Event-ID": "2"})
    assert [json.loads(line[6:]) for line in stream.text.splitlines() if line.startswith("data: ")] == heard[2:]
    assert await read(gateway, f"sessions/{id}/events", after=1, limit=2) == {"events": heard[1:3], "next": 3}
    assert (await gateway.http.get(f"/api/sessions/{id}/events?after={len(heard)}")).status_code == 204
    async with socket(gateway, "sessions/S9/events") as unknown:
        with pytest.raises(ConnectionClosed, match="4404"):
            await unknown.recv()
    with pytest.raises(InvalidStatus):
        await connect(f"ws{gateway.url[4:]}/api/sessions/{id}/events", proxy=None)


@one_database
async def test_a_page_is_told_of_new_log_lines(start_gateway, start_fake_pods):
    gateway, _ = await with_pods(start_gateway, start_fake_pods, poll_seconds=600)
    id = await run(gateway)
    async with socket(gateway, f"changes?session={id}") as changes:
        assert {json.loads(await changes.recv())["changed"] for _ in range(3)} == {"session", "sessions", "devices"}
        await gateway.http.post(f"/api/sessions/{id}/logs", json={"logs": [{"text": "More"}]})
        while json.loads(await changes.recv()) != {"changed": "session"}:
            pass


@one_database
async def test_exports_hold_the_verdict_even_with_a_file_missing(start_gateway, start_fake_pods):
    gateway, _ = await with_pods(start_gateway, start_fake_pods)
    id = await run(gateway, name="=<b>Mugs</b>", build="b-77")
    await gateway.ctx.files.delete("sessions/1/1/screens/0001.jpg")
    html, pdf, csv, xml, saved = [
        await gateway.http.get(f"/api/sessions/{id}/{name}")
        for name in ("report.html", "report.pdf", "report.csv", "report.xml", "journey.yaml")
    ]
    assert "&lt;b&gt;Mugs" in html.text and "data:image/jpeg" in html.text
    assert "b-77" in PdfReader(io.BytesIO(pdf.content)).pages[0].extract_text()
    assert "'=<b>Mugs" in csv.text and "'=<b>Mugs" in (await gateway.http.get("/api/sessions.csv")).text
    assert 'tests="1" failures="0"' in xml.text
    await run(gateway, journey=saved.text)
    assert (await read(gateway, "sessions/S2"))["request"] == (await read(gateway, "sessions/S1"))["request"]
    failed = await run(gateway, 'Tap "missing"')
    assert (await gateway.http.get(f"/api/sessions/{failed}/journey.yaml")).status_code == 409


def test_a_task_that_passed_is_saved_as_plain_steps():
    asked = RunRequest(RunSpec(name="Buy", task="Buy a mug", url=URL, secrets=("PIN",)), {"PIN": "4821"})
    parts = (Act(action='Type "4821" into "PIN"'), Check(claim="The basket holds one mug"))
    result = RunResult(id="S1", name="Buy", status="passed", summary="", script=Script(parts=parts))
    saved = parse_inline_journey(as_journey(asked, result)[0], {}).spec
    assert saved["journey"].steps[0].text == 'Type "${PIN}" into "PIN"' and list(saved["secrets"]) == ["PIN"]
    assert "The basket holds one mug" in saved["journey"].steps[1].text
    with pytest.raises(Conflict, match="A person helped"):
        as_journey(asked, result.model_copy(update={"script": None, "helped": True}))


@one_database
async def test_an_order_arrives_unchanged_and_a_key_gives_one_session(start_gateway, start_fake_pods):
    gateway, pod = await with_pods(start_gateway, start_fake_pods)
    spec = RunSpec(name="Long " * 40, task="Look", url=URL, env={"COUPON": "plain"}, secrets=("A",), attempt=2)
    headers = {"Content-Type": ORDER_TYPE, "Idempotency-Key": "k"}

    async def send(spec):
        content = RunOrder(spec=spec, secrets={"A": "a-secret"}).model_dump_json()
        return await gateway.http.post("/api/sessions", content=content, headers=headers)

    assert (await send(spec)).json()["id"] == (await send(spec)).json()["id"] == "S1"
    assert (await send(spec.model_copy(update={"task": "Other"}))).status_code == 409
    assert refused(await send(spec.model_copy(update={"task": "x" * 100_001}))) == (400, "task")
    await gateway.result(1)
    assert pod.runs[0].spec.model_copy(update={"explained": True}) == spec and pod.runs[0].secrets == {"A": "a-secret"}


@one_database
async def test_a_form_brings_its_files_and_blobs_are_checked(start_gateway, start_fake_pods):
    gateway, (pod,) = await start_gateway(), await start_fake_pods(platform="android")
    await gateway.add_pod(pod, platform="android", has_model=True)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("AndroidManifest.xml", bytes(3_000_000))
    apk, http = packed.getvalue(), gateway.http

    async def send(**files):
        return await http.post("/api/sessions", data={"spec": '{"task": "Look around"}'}, files=files)

    assert (await send(apk=("C:\\out\\shop.apk", apk), context=("notes.md", b"\xef\xbb\xbfMugs"))).status_code == 201
    assert (await gateway.result(1)).target == "shop.apk"
    assert pod.runs[0].spec.context == "Mugs" and list(pod.blobs.values()) == [apk]
    assert refused(await send(apk=("shop.apk", apk[:-30]))) == (400, "apk")
    damaged = await send(apk=("shop.apk", apk), context=("notes.pdf", b"no"))
    assert refused(damaged) == (400, "context") and damaged.json()["error"]["message"].startswith("notes.pdf is")

    path = f"/api/blobs/{sha256(b'one').hexdigest()}"
    assert (await http.put(path, content=b"two")).status_code == 400
    assert (await http.head(path)).status_code == (await http.get(path)).status_code == 404
    assert (await http.put(path, content=b"one")).status_code == 204
    assert ((await http.head(path)).headers["content-length"], (await http.get(path)).content) == ("3", b"one")
    assert path.endswith((await store_blob(gateway.ctx, "a", b"one")).sha256)


@one_database
async def test_a_refusal_names_its_field_and_never_quotes_a_value(start_gateway, start_fake_pods):
    gateway, _ = await with_pods(
        start_gateway, start_fake_pods, env={"ALLOWED_TARGETS": "127.0.0.1:9"}, browser_profiles=("pixel-7",)
    )
    http = gateway.http
    for field, spec in [
        ("task", {"task": ""}),
        ("task", {"task": 5}),
        ("journey", {"task": None, "journey": "steps: ["}),
        ("url", {"url": "http://127.0.0.1:10/"}),
        ("secrets", {"secrets": ["PIN"]}),
        ("env", {"task": 'Tap "${WHAT}"'}),
        ("platform", {"platform": "ios"}),
        ("device", {"device": "D9"}),
        ("url", {"url": None, "task": 'Verify "Home" is visible'}),
        ("url", {"url": None, "task": 'Verify "Home" is visible', "conversation": "new"}),
        ("profile", {"profile": "Nokia 3310"}),
        ("mode", {"mode": "device"}),
        ("mode", {"mode": "review"}),
        ("priority", {"priority": 10**30}),
        ("build", {"build": "b" * 201}),
        ("budgets", {"budgets": {"steps": 0}}),
        ("budgets", {"budgets": {"stepz": 1}}),
        ("url", {"url": "ftp://127.0.0.1/"}),
        ("apk", {"apk": ["/tmp/shop.apk"]}),
        ("checkpoints", {"checkpoints": [" "]}),
        ("profile", {"platform": "android", "profile": "Pixel 99"}),
        ("journey", {"task": None, "journey": {"steps": ['Tap "Go"'], "adress": "http://host/"}}),
        (None, {"adress of the host": 1}),
    ]:
        assert refused(await http.post("/api/sessions", json={"url": URL, "task": "Look"} | spec)) == (400, field), spec
    for content in (b"{", b"[]", b"[" * 100_000, b'{"task": "\\ud800"}', b"\xff"):
        assert (await http.post("/api/sessions", content=content)).status_code == 400
    wrong = await http.post("/api/suites", json={"forgiving": "hunter2"})
    assert refused(wrong) == (400, "forgiving") and "hunter2" not in wrong.text
    assert refused(await http.get("/api/sessions?cursor=nonsense")) == (400, "cursor")

    async def endless():
        for _ in range(MAX_BODY_BYTES // 2**20 + 1):
            yield bytes(2**20)

    for path in ("/api/sessions", "/api/suites"):
        assert (await http.post(path, content=endless())).status_code == 413
    assert (await read(gateway, "sessions"))["sessions"] == []


@one_database
async def test_health_metrics_and_headers(start_gateway, start_fake_pods):
    gateway, _ = await with_pods(start_gateway, start_fake_pods)
    await run(gateway)
    metrics = await gateway.http.get("/metrics", headers={"Accept": "application/openmetrics-text; version=1.0.0"})
    assert 'tapproof_devices{state="ready"} 1.0' in metrics.text and '# {session="S1"}' in metrics.text
    async with httpx.AsyncClient(base_url=gateway.url, trust_env=False) as stranger:
        assert (await stranger.get("/readyz")).json() == {"status": "ready"}
        shut = await stranger.get("/api/sessions/S1")
    assert (shut.status_code, shut.headers["x-content-type-options"]) == (401, "nosniff")

    async def refuse(*_):
        raise DatabaseDown("The database did not answer.")

    gateway.ctx.on_submit.append(refuse)
    away = await gateway.http.post("/api/sessions", json={"url": URL, "task": "Look"})
    assert (away.status_code, away.headers["retry-after"]) == (503, "2")
