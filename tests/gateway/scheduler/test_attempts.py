from gateway.store.tables.devices import DeviceRow


async def test_a_session_runs_on_a_pod_and_its_evidence_is_kept(start_gateway, start_standins):
    gateway, (pod,) = await start_gateway(), await start_standins()
    device = await gateway.add_pod(pod)
    number = await gateway.submit()
    events = await gateway.events(number)
    result = events[-1].what.result
    assert [event.number for event in events] == list(range(1, len(events) + 1))
    assert (result.id, result.status) == (f"S{number}", "passed")
    stored = await gateway.farm.files.get(f"sessions/{number}/{result.steps[1].screenshot.file}")
    assert stored == pod.runs[0].files["screens/0002.jpg"]
    assert (await gateway.get(DeviceRow, device)).session_id is None
