from hashlib import sha256

import pytest
from sqlalchemy import text

from gateway.auth.caller import OPERATOR, Caller
from gateway.db.columns import TableBase
from gateway.db.tables.deployment import BlobRow
from gateway.db.tables.devices import DeviceRow
from gateway.db.tables.sessions import AttemptRow, SessionRow
from gateway.errors import PermissionDenied
from gateway.scheduler.session_lock import SessionLock, SessionLockLost
from gateway.sessions import control
from protocol.errors import BadInput
from protocol.events import Moved, StepFinished
from protocol.result import Move, Picture, StepResult
from tests.support.waiting import until

one_database = pytest.mark.parametrize("storage", ["sqlite"], indirect=True)


async def test_a_session_runs_on_a_pod_and_its_evidence_is_kept(start_gateway, start_fake_pods):
    gateway, (pod,) = await start_gateway(), await start_fake_pods()
    device = await gateway.add_pod(pod)
    number = await gateway.submit()
    events = await gateway.events(number)
    result = events[-1].what.result
    assert [event.number for event in events] == list(range(1, len(events) + 1))
    assert (result.id, result.status) == (f"S{number}", "passed")
    stored = await gateway.ctx.files.get(f"sessions/{number}/{result.steps[1].screenshot.file}")
    assert stored == pod.runs[0].files["screens/0002.jpg"]
    assert (await gateway.get(DeviceRow, device)).session_id is None


async def holding(pod, run=0):
    await until(lambda: len(pod.runs) > run and pod.runs[run].waiting == "go")


def finishes(events):
    return [event.what.result for event in events if event.what.kind == "finished"]


async def test_a_broken_stream_is_resumed_with_no_gap_or_repeat(start_gateway, start_fake_pods):
    gateway, (pod,) = await start_gateway(), await start_fake_pods()
    pod.break_after = 3
    await gateway.add_pod(pod)
    events = await gateway.events(await gateway.submit())
    assert len(pod.runs) == 1
    assert [event.what.kind for event in events] == [event.what.kind for event in pod.runs[0].events]


async def test_a_pod_gets_the_files_and_secrets_and_the_database_shows_no_secret(start_gateway, start_fake_pods):
    gateway, (pod,) = await start_gateway(), await start_fake_pods(platform="android")
    await gateway.add_pod(pod, platform="android", serial="R58M", profile="pixel-6")
    digest = sha256(b"an app").hexdigest()
    apk = {"url": None, "apk": [{"sha256": digest, "name": "shop.apk"}], "device": "R58M", "profile": "Pixel 6"}
    with pytest.raises(BadInput, match="does not have shop"):
        await gateway.submit(**apk)
    await gateway.ctx.files.put(f"blobs/{digest}", b"an app")
    async with gateway.ctx.db.write() as tx:
        tx.add(BlobRow(sha256=digest, size=6))
    for _ in range(2):
        number = await gateway.submit('Type "hunter2-pw" into "Password"', secrets={"PASSWORD": "hunter2-pw"}, **apk)
        assert (await gateway.result(number)).status == "passed"
    assert pod.uploads == [digest]
    assert (pod.runs[0].secrets, pod.runs[0].spec.device) == ({"PASSWORD": "hunter2-pw"}, None)
    async with gateway.ctx.db.read() as tx:
        dump = [(await tx.execute(text(f"SELECT * FROM {table}"))).all() for table in TableBase.metadata.tables]
    assert "${PASSWORD}" in str(dump)
    assert "hunter2-pw" not in str(dump)


async def test_a_lost_pod_means_a_new_attempt_and_the_old_evidence_stays(start_gateway, start_fake_pods):
    gateway, (first, second) = await start_gateway(), await start_fake_pods(2)
    lost = await gateway.add_pod(first)
    number = await gateway.submit('Tap "A"', 'Tap "hold"')
    await gateway.until(SessionRow, number, lambda row: row.steps == 2)
    second.go()
    await gateway.add_pod(second)
    first.restart()
    (result,) = finishes(await gateway.events(number))
    assert result.status == "passed"
    assert result.findings[0].text.startswith("Attempt 1 was lost.")
    earlier = (await gateway.get(AttemptRow, (number, 1))).lost
    assert (earlier.status, earlier.cause) == ("error", "device_lost")
    assert await gateway.ctx.files.get(f"sessions/{number}/{earlier.steps[1].screenshot.file}")
    assert result.steps[1].screenshot.file.startswith("2/")
    assert (await gateway.get(DeviceRow, lost)).fault


async def test_a_task_that_has_acted_is_not_tried_again_but_one_that_never_began_is(start_gateway, start_fake_pods):
    gateway, (dead, live, spare) = await start_gateway(), await start_fake_pods(3)
    dead.go_dark()
    await gateway.add_pod(dead, has_model=True)
    number = await gateway.submit(task="Buy a mug and hold")
    await gateway.until(AttemptRow, (number, 1), lambda row: row and row.lost)
    await gateway.add_pod(live, has_model=True)
    await holding(live)
    await gateway.add_pod(spare, has_model=True)
    live.restart()
    result = await gateway.result(number)
    assert (result.status, result.cause) == ("error", "device_lost")
    assert "It was not tried again" in result.summary
    assert not spare.runs


async def test_attempts_are_bounded(start_gateway, start_fake_pods):
    gateway, pods = await start_gateway(), await start_fake_pods(4)
    for pod in pods:
        pod.go_dark()
        await gateway.add_pod(pod)
    result = await gateway.result(number := await gateway.submit())
    assert (result.status, result.cause) == ("error", "device_unavailable")
    assert (await gateway.get(SessionRow, number)).attempts == 3


async def test_a_stored_failure_is_never_retried_away(start_gateway, start_fake_pods):
    gateway, (pod, spare) = await start_gateway(), await start_fake_pods(2)
    await gateway.add_pod(pod)
    number = await gateway.submit('Tap "hold"')
    await holding(pod)
    failed = StepResult(text='Verify "Paid" is visible', status="failed", message="It is not there.")
    pod.runs[0]._emit(StepFinished(step=2, result=failed))  # And then its tear-down hangs.
    await gateway.until(SessionRow, number, lambda row: row.steps == 2)
    spare.go()
    await gateway.add_pod(spare)
    pod.restart()
    result = await gateway.result(number)
    assert (result.status, result.summary) == ("failed", "It is not there.")
    assert not spare.runs


@one_database
async def test_a_silent_pod_has_stopped_before_the_next_attempt_begins(start_gateway, start_fake_pods):
    gateway, (pod, spare) = await start_gateway(lease_seconds=4), await start_fake_pods(2)
    await gateway.add_pod(pod)
    number = await gateway.submit('Tap "hold"')
    await holding(pod)
    pod.go_dark(hang=True)
    spare.go()
    await gateway.add_pod(spare)
    assert (await gateway.result(number)).status == "passed"
    assert pod.runs[0].result.cause == "device_lost"
    assert pod.runs[0].events[-1].at <= spare.runs[0].events[-1].at


@one_database
async def test_a_pod_that_answers_and_never_finishes_is_given_up(start_gateway, start_fake_pods):
    gateway, (pod,) = await start_gateway(overtime_seconds=0), await start_fake_pods()
    await gateway.add_pod(pod)
    result = await gateway.result(await gateway.submit('Tap "hold"', budgets={"seconds": 3}, retry_safe=False))
    assert (result.status, result.cause) == ("error", "device_lost")


async def test_a_busy_pod_costs_no_attempt(start_gateway, start_fake_pods):
    gateway, (busy, free) = await start_gateway(max_attempts=1), await start_fake_pods(2)
    busy.refuse_busy = True
    device = await gateway.add_pod(busy)
    number = await gateway.submit()
    await gateway.until(DeviceRow, device, lambda row: row.fence)
    await gateway.add_pod(free)
    assert (await gateway.result(number)).status == "passed"
    assert (await gateway.get(SessionRow, number)).attempts == 1


async def test_another_replica_goes_on_from_the_cursor_and_the_first_is_fenced_out(start_gateway, start_fake_pods):
    first, (pod,) = await start_gateway(), await start_fake_pods()
    await first.add_pod(pod)
    number = await first.submit('Tap "A"', 'Tap "hold"', retry_safe=False)
    row = await first.until(SessionRow, number, lambda row: row.steps == 2)
    await first.close()
    second = await start_gateway()
    await second.until(SessionRow, number, lambda taken: taken.fence > row.fence)
    with pytest.raises(SessionLockLost):
        async with SessionLock(second.ctx, number, row.fence).write():
            pass
    pod.go()
    events = await second.events(number)
    assert [result.status for result in finishes(events)] == ["passed"]
    assert [event.what.step for event in events if event.what.kind == "step_finished"] == [1, 2, 3]
    assert len(pod.runs) == 1


async def test_a_session_is_stopped_from_any_replica_on_a_device_or_in_the_queue(start_gateway, start_fake_pods):
    first, (pod,) = await start_gateway(), await start_fake_pods()
    await first.add_pod(pod)
    running = await first.submit('Tap "hold"')
    await first.until(SessionRow, running, lambda row: row.steps)
    queued, second = await first.submit(), await start_gateway()
    with pytest.raises(PermissionDenied):
        await control.stop(second.ctx, Caller(7, "Member", admin=False), running)
    for number in (queued, running):
        await control.stop(second.ctx, OPERATOR, number)
        assert (await second.result(number)).status == "stopped"
    assert [run.result.status for run in pod.runs] == ["stopped"]
    again = await control.restart(second.ctx, OPERATOR, queued)
    assert (await second.result(again.id)).status == "passed"
    assert (await second.result(queued)).status == "stopped"


@one_database
async def test_a_person_hands_back_and_their_note_keeps_no_secret(start_gateway, start_fake_pods):
    gateway, (pod,) = await start_gateway(), await start_fake_pods()
    await gateway.add_pod(pod)
    number = await gateway.submit('Tap "help"', attended=True, secrets={"PIN": "83921"})
    await gateway.until(SessionRow, number, lambda row: row.status == "awaiting_human")
    await control.hand_back(gateway.ctx, OPERATOR, number, "I typed 83921")
    assert (await gateway.result(number)).helped
    assert pod.runs[0].notes == ["I typed ${PIN}"]


@one_database
async def test_a_pod_cannot_name_a_file_outside_its_session(start_gateway, start_fake_pods):
    gateway, (pod,) = await start_gateway(), await start_fake_pods()
    await gateway.add_pod(pod)
    number = await gateway.submit('Tap "hold"')
    await holding(pod)
    pod.runs[0].files[name := "../../../blobs/planted"] = b"planted"
    pod.runs[0]._emit(Moved(step=2, move=Move(text="Tap", screenshot=Picture(file=name, width=1, height=1))))
    pod.go()
    assert (await gateway.result(number)).status == "passed"
    assert not [name for name in await gateway.ctx.files.names("") if "planted" in name]
