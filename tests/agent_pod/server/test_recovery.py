"""Whatever breaks, the run ends, the device is freed, and the pod says truthfully whether it is ready."""

import asyncio
import os
import shutil
import tempfile
from contextlib import aclosing
from types import SimpleNamespace

import psutil
import pytest

from agent_pod.devices.browser.host import BrowserHost
from agent_pod.devices.browser.process import PROFILE_PREFIX
from fleet.client.pod_client import PodClient
from protocol.claim import PodClaim
from protocol.errors import DeviceError
from protocol.screen import Notice
from tests.agent_pod.server.callers import MORE, count_is, reached, run, submit, until
from tests.agent_pod.server.test_routes import events_in
from tests.fakes.memory.widgets import App, Button
from tests.support.pod_server import serve_pod
from tests.support.processes import is_alive
from tests.support.runs import assert_passed, result_of, verdict

PAUSE = "Wait 0.2 seconds"


async def test_a_run_whose_files_cannot_be_written_ends_and_frees_the_device(counting_pod):
    run_id = await reached(counting_pod, await submit(counting_pod, PAUSE, MORE, count_is(1)), PAUSE)
    waiting = await submit(counting_pod, count_is(0))
    folder = counting_pod.folder / "runs" / run_id
    shutil.rmtree(folder)
    folder.touch()
    events = events_in((await counting_pod.http.get(f"/runs/{run_id}/events")).text)
    assert verdict(events[-1].what.result) == ("error", "device_unavailable")
    assert_passed(await result_of(counting_pod.pod, waiting))


async def test_a_pod_that_cannot_write_is_not_ready_and_takes_no_claim(counting_pod):
    client = PodClient(counting_pod.http, counting_pod.url, counting_pod.key, PodClaim(holder="gateway", fence=1))
    shutil.rmtree(counting_pod.folder)
    counting_pod.folder.touch()
    assert (await counting_pod.http.get("/readyz")).status_code == 503
    with pytest.raises(DeviceError, match="cannot write to its disk"):
        await client.claim(60)
    counting_pod.folder.unlink()
    await client.claim(60)


class HalfAnEmoji(App):
    def render(self):
        yield Button("More", lambda: self.notices.append(Notice("exception", "Great mug \ud83d")))


async def test_text_that_is_not_valid_unicode_does_not_keep_a_result_from_its_caller(start_memory_pod, memory_host):
    served = await start_memory_pod(url=memory_host.add(HalfAnEmoji))
    run_id = await submit(served, MORE)
    async with asyncio.timeout(30):
        events = events_in((await served.http.get(f"/runs/{run_id}/events")).text)
    assert (await served.http.get(f"/runs/{run_id}")).json()["status"] == events[-1].what.result.status
    await until(lambda: not served.pod.queue.reservations)
    assert_passed(await run(served, 'Verify "More" is visible'))


@pytest.fixture
async def own_browser(tmp_path_factory, monkeypatch):
    """A host whose processes a test may kill, a function that finds them, and the folder of its temporary files."""
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    others = set(psutil.Process().children())

    def processes():
        """The browser's main process, and then the rest."""
        (wrapper,) = set(psutil.Process().children()) - others
        rest = wrapper.children(recursive=True)
        main = [
            one for one in rest if "--remote-debugging-pipe" in (c := " ".join(one.cmdline())) and "--type=" not in c
        ]
        return main[-1], *rest

    environ = dict(os.environ)
    async with aclosing(BrowserHost(environ)) as host:
        yield SimpleNamespace(host=host, processes=processes, folder=folder, environ=environ)
    assert not list(folder.glob(f"{PROFILE_PREFIX}*"))


@pytest.mark.slow
@pytest.mark.parametrize("during_a_run", [False, True])
async def test_a_killed_browser_costs_at_most_one_run_and_leaves_nothing(own_browser, counting_page, during_a_run):
    async with serve_pod(own_browser.host, url=counting_page) as served:
        waiting = 'Wait for "Never"'
        run_id = await reached(served, await submit(served, waiting), waiting) if during_a_run else None
        browser, *rest = own_browser.processes()
        browser.kill()
        await until(lambda: not is_alive(browser.pid))
        if run_id:
            assert verdict(await result_of(served.pod, run_id)) == ("error", "device_lost")
        assert_passed(await run(served, MORE, count_is(1)))
        assert (served.pod.status, any(is_alive(one.pid) for one in rest)) == ("ready", False)
        assert len(list(own_browser.folder.glob(f"{PROFILE_PREFIX}*"))) == 1


@pytest.mark.slow
async def test_a_pod_whose_browser_cannot_start_again_is_not_ready_until_it_can(own_browser, counting_page):
    async with serve_pod(own_browser.host, url=counting_page) as served:
        waiting = 'Wait for "Never"'
        run_id = await reached(served, await submit(served, waiting), waiting)
        own_browser.environ["BROWSER_PATH"] = shutil.which("false")
        own_browser.processes()[0].kill()
        await result_of(served.pod, run_id)
        assert (await served.http.get("/readyz")).status_code == 503
        assert "did not start" in (await served.http.get("/about")).json()["fault"]
        own_browser.environ["BROWSER_PATH"] = os.environ["BROWSER_PATH"]
        await served.pod.warm()
        assert (await served.http.get("/readyz")).status_code == 200


@pytest.mark.full
async def test_a_browser_that_hangs_for_good_is_replaced(own_browser, counting_page):
    async with serve_pod(own_browser.host, url=counting_page) as served:
        waiting = 'Wait for "Never"'
        run_id = await reached(served, await submit(served, waiting), waiting)
        browser, *_ = own_browser.processes()
        browser.suspend()
        assert verdict(await result_of(served.pod, run_id)) == ("error", "device_lost")
        assert_passed(await run(served, MORE, count_is(1)))
        assert not is_alive(browser.pid)


@pytest.mark.slow
async def test_time_in_which_the_browser_was_frozen_is_not_held_against_the_app(own_browser, site):
    """The page needs three turns of its timer after the freeze, and the freeze outlasts the step's timeout."""
    later = "let n = 0; const tick = () => ++n < 4 ? setTimeout(tick, 300) : out.textContent = 'Saved'; tick()"
    url = site.page(f'<button onclick="{later}">Save</button><p id=out></p>')
    async with serve_pod(own_browser.host, url=url) as served:
        check = 'Verify "Saved" is visible'
        run_id = await reached(served, await submit(served, 'Tap "Save"', check, step_timeout=4), check)
        frozen = own_browser.processes()
        for process in frozen:
            process.suspend()
        await asyncio.sleep(5)
        for process in frozen:
            process.resume()
        assert_passed(await result_of(served.pod, run_id))
