"""A viewer records steps on the live screen of a run."""

from tests.agent_pod.server.live.sockets import hold
from tests.fakes.memory.widgets import Field
from tests.support.live_frames import GREEN, band_is


async def test_a_viewer_records_a_journey_and_an_observer_cannot(start_memory_pod, watch, bands):
    served = await start_memory_pod(url=bands)
    viewer, observer = await watch(served), await watch(served, role="observer")
    await viewer.sees(band_is(GREEN))
    await observer.send("record", do="start")
    assert "not touch" in await observer.refusal()
    await viewer.send("record", do="start")
    await viewer.send("key", key="enter")
    await viewer.tap_the_button()
    await viewer.send("record", do="remove", index=0)
    await viewer.state(type="recording", checks=['Verify "Hit" is visible'])
    await viewer.send("record", do="check", text='Verify "Made up" is visible')
    assert "has changed" in await viewer.refusal()
    await viewer.send("record", do="check", text='Verify "Hit" is visible')
    await viewer.send("record", do="stop")
    recording = await viewer.state(type="recording", on=False)
    assert f"url: {bands}\n" in recording["journey"]
    assert recording["journey"].endswith('steps:\n  - Tap "Go"\n  - Verify "Hit" is visible\n')


async def test_no_secret_is_in_what_is_recorded(start_memory_pod, watch, memory_host):
    served = await start_memory_pod()
    await hold(served, memory_host.page(Field("Password", password=True)), secrets={"PASSWORD": "of the run"})
    viewer = await watch(served)
    await viewer.state(live=True)
    await viewer.sees(lambda picture: picture.convert("L").getextrema()[0] < 200)
    width, height = viewer.images[-1].size
    await viewer.send("record", do="start")
    await viewer.send("tap", x=0.75 * width, y=0.02 * height, width=width, height=height)
    await viewer.send("text", text="hunter2")
    recording = await viewer.state(type="recording", steps=['Type "${PASSWORD_2}" into "Password"'])
    assert "secrets:\n  - PASSWORD_2\n" in recording["journey"]
    assert "hunter2" not in str(viewer.said)
