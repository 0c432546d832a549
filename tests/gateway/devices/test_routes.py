import asyncio
import json
import ssl
from contextlib import closing, suppress

import pytest
import trustme

from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.sessions import AttemptRow, SessionRow
from tests.gateway.devices.fleets import HOLD, fleet, ready
from tests.support.users import on_sqlite
from tests.support.waiting import until


async def post(gateway, path, status=200, **body):
    answer = await gateway.http.post(f"/api/devices{path}", json=body or None)
    assert answer.status_code == status, answer.text
    return answer.json()


async def test_a_device_is_provisioned_stopped_started_and_removed_through_another_replica(start_fleet, provisioner):
    await start_fleet(warm_pool="0", max_devices=1, poll_seconds=0.3)
    gateway = await start_fleet(warm_pool="0", max_devices=1, poll_seconds=0.3, browser_profiles=("pixel-7",))
    made = await post(gateway, "", 201, kind="Pixel 6", label="lab")
    assert (made["id"], made["state"], made["profile"], made["warm"]) == ("D1", "booting", "pixel-6", True)
    assert "limit of 1" in (await post(gateway, "", 409, kind="web"))["error"]["message"]
    (first,) = await fleet(gateway, ready(1))
    capacity = (await gateway.http.get("/api/devices/capacity")).json()
    assert (capacity["provisioned"], capacity["waiting"], capacity["browser_profiles"]) == (1, 0, ["pixel-7"])
    assert [(one["kind"], one["idle"]) for one in capacity["kinds"]] == [("web", 0), ("pixel-6", 1), ("tablet", 0)]

    await post(gateway, "/D1/restart")
    (second,) = await fleet(gateway, ready(1, but=[first.pod]))
    provisioner.kill(second.pod)
    assert [(row.id, row.label) for row in await fleet(gateway, ready(1, but=[second.pod]))] == [(1, "lab")]
    assert (await post(gateway, "/D1/stop"))["state"] == "stopped"
    await until(lambda: not provisioner.phases)
    await post(gateway, "/D1/start")
    await fleet(gateway, ready(1))
    assert (await post(gateway, "/D1/warm", warm=False))["warm"] is False
    assert (await gateway.http.delete("/api/devices/D1")).status_code == 204
    await until(lambda: not provisioner.phases)
    await post(gateway, "/D1/start", 404)
    assert provisioner.most_at_once == 1


@on_sqlite
@pytest.mark.parametrize(
    ("method", "path", "after"),
    [("POST", "/stop", ["stopped"]), ("POST", "/restart", ["ready"]), ("DELETE", "", [])],
)
async def test_a_busy_device_finishes_its_session_first_and_takes_no_other(
    start_fleet, provisioner, method, path, after
):
    gateway = await start_fleet(max_devices=1, warm_pool="0", poll_seconds=0.2)
    await post(gateway, "", 201, kind="web")
    first, second = await gateway.submit(HOLD), await gateway.submit()
    await until(lambda: [run for run in provisioner.runs if run.waiting])
    (old,) = await fleet(gateway, ready(1))
    assert (await gateway.http.request(method, f"/api/devices/D1{path}")).is_success
    provisioner.standins[old.pod].go()
    assert [(await gateway.result(number)).status for number in (first, second)] == ["passed"] * 2
    assert ((await gateway.get(SessionRow, first)).attempts, len(provisioner.standins[old.pod].runs)) == (1, 1)
    await fleet(gateway, lambda rows: [row.state for row in rows if row.id == 1] == after)


async def test_a_busy_device_is_taken_away_by_force(start_fleet, provisioner):
    gateway = await start_fleet(max_devices=1)
    number = await gateway.submit(HOLD)
    await until(lambda: [run for run in provisioner.runs if run.waiting])
    assert (await post(gateway, "/D1/restart?force=true"))["pending"] == "start"
    await until(lambda: len(provisioner.runs) == 2 and provisioner.runs[1].waiting)
    assert (await gateway.http.delete("/api/devices/D1?force=true")).status_code == 202
    await until(lambda: len(provisioner.runs) == 3 and provisioner.runs[2].waiting)
    provisioner.standins[(await fleet(gateway, ready(1)))[0].pod].go()
    assert (await gateway.result(number)).status == "passed"
    assert (await gateway.get(SessionRow, number)).device_id == 2


async def test_a_pod_that_was_started_by_hand_joins_rests_and_leaves(start_gateway, start_fake_pods):
    gateway, (pod,) = await start_gateway({"ALLOWED_TARGETS": "127.0.0.1:9"}), await start_fake_pods()
    secrets = {"key": pod.key, "stream_secret": pod.stream_secret}
    async with gateway.http.stream("GET", "/api/devices/events") as events:
        lists = (json.loads(line[6:])["devices"] async for line in events.aiter_lines() if line.startswith("data: "))
        assert await anext(lists) == []
        made = await post(gateway, "", 201, url=f"{pod.url}/", label="desk", **secrets)
        assert await anext(lists) == [made]
    assert (made["origin"], made["state"], made["name"], made["has_model"]) == (
        "external",
        "ready",
        pod.device_name,
        True,
    )
    assert not any(secret in json.dumps(made) for secret in secrets.values())
    assert "already D1" in (await post(gateway, "", 409, url=pod.url, **secrets))["error"]["message"]

    assert (await post(gateway, "/D1/maintenance"))["maintenance"]
    number = await gateway.submit(device="desk")
    await post(gateway, "/D1/stop")
    await post(gateway, "/D1/start")
    await gateway.until(DeviceRow, 1, lambda row: row.state == "ready")
    assert pod.runs == []
    await post(gateway, "/D1/maintenance", maintenance=False)
    assert (await gateway.result(number)).status == "passed"
    assert (await gateway.http.delete("/api/devices/D1")).status_code == 204
    assert (await gateway.http.get("/api/devices")).json() == {"devices": []}


@on_sqlite
async def test_what_cannot_join_is_refused_at_its_field(start_gateway, start_fake_pods):
    gateway, (pod,) = await start_gateway(), await start_fake_pods()
    for body, field, words in [
        ({"url": pod.url, "key": "wrong"}, "key", "refuses this key"),
        ({"url": pod.url, "key": pod.key, "platform": "ios"}, "platform", "is web"),
        ({"url": "file:///pod", "key": "k"}, "url", "not a pod's address"),
        ({"url": "http://127.0.0.1:99999", "key": "k"}, "url", "port"),
        ({"url": pod.url}, None, "needs its url and its key"),
        ({"serial": "-s"}, "serial", "not an adb serial"),
        ({"serial": "a", "kind": "web"}, None, "only one"),
        ({"serial": "a", "label": "d7"}, "label", "look like"),
        ({"kind": "web"}, "kind", "no PROVISIONER"),
    ]:
        error = (await post(gateway, "", 400, **body))["error"]
        assert (error.get("field"), words in error["message"]) == (field, True), error
    assert (await gateway.http.get("/api/devices")).json() == {"devices": []}


@on_sqlite
async def test_members_read_and_only_admins_change(start_gateway, start_fake_pods, visit):
    gateway = await start_gateway()
    await gateway.add_pod(*await start_fake_pods())
    member = await visit(gateway, "ada@example.com")
    for path in ("", "/capacity", "/D1"):
        assert (await member.get(f"/api/devices{path}")).status_code == 200
    for path in ("", "/D1/start", "/D1/stop", "/D1/restart", "/D1/maintenance", "/D1/warm"):
        assert (await member.post(f"/api/devices{path}", json={})).status_code == 403
    assert (await member.delete("/api/devices/D1")).status_code == 403


@on_sqlite
async def test_a_pod_is_added_once_with_its_own_secret_and_can_be_edited(start_gateway, start_memory_pod):
    gateway, pod = await start_gateway(), await start_memory_pod()
    moved = await start_memory_pod(env={"API_KEY": "another-key"})
    body = {"url": pod.url, "key": pod.key}
    assert (await post(gateway, "", 400, **body, stream_secret="w" * 32))["error"]["field"] == "stream_secret"
    await post(gateway, "", 201, **body, stream_secret=pod.settings.stream_secret)
    alias = body | {"url": pod.url.replace("127.0.0.1", "localhost")}
    assert "already D1" in (await post(gateway, "", 409, **alias))["error"]["message"]

    async def edit(**change):
        return (await gateway.http.patch("/api/devices/D1", json=change)).json()

    assert (await edit(url=moved.url))["error"]["field"] == "key"
    assert (await edit(url=moved.url, key="wrong", label="lost"))["error"]["field"] == "key"
    edited = await edit(url=moved.url, key=moved.key)
    assert (edited["url"], edited["label"], edited["has_stream"]) == (moved.url, None, True)
    assert (await edit(label="desk"))["label"] == "desk"
    assert (await edit(stream_secret=""))["has_stream"] is False


@on_sqlite
async def test_a_pod_with_a_private_certificate_is_trusted_by_that_certificate_alone(start_gateway, start_memory_pod):
    gateway, pod = await start_gateway(), await start_memory_pod()
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)

    async def pipe(reader, writer):
        with suppress(OSError), closing(writer):
            while chunk := await reader.read(65536):
                writer.write(chunk)

    async def forward(reader, writer):
        pod_reader, pod_writer = await asyncio.open_connection("127.0.0.1", pod.settings.port)
        await asyncio.gather(pipe(reader, pod_writer), pipe(pod_reader, writer))

    with closing(await asyncio.start_server(forward, "127.0.0.1", 0, ssl=context)) as proxy:
        body = {"url": f"https://127.0.0.1:{proxy.sockets[0].getsockname()[1]}", "key": pod.key}
        for wrong in ({}, {"certificate": trustme.CA().cert_pem.bytes().decode()}):
            assert "certificate" in (await post(gateway, "", 400, **body, **wrong))["error"]["message"]
        assert (await post(gateway, "", 400, **body, certificate="é"))["error"]["field"] == "certificate"
        body["certificate"] = authority.cert_pem.bytes().decode()
        assert (await post(gateway, "", 400, **body, stream_secret="w" * 32))["error"]["field"] == "stream_secret"
        await post(gateway, "", 201, **body)
        await gateway.result(await gateway.submit("Launch the app"))
        assert (await gateway.get(AttemptRow, (1, 1))).run_id
