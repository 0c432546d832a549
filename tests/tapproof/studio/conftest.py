"""The studio's editor on the in-memory device or a browser, with no page and no server."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from agent_pod.server.pod import Pod
from agent_pod.server.settings import PodSettings
from protocol.actions import Tap, TypeText
from tapproof.stepper import DraftPlanner, JourneyStepper
from tapproof.studio.document import JourneyDocument
from tapproof.studio.editor import StudioEditor
from tapproof.suite.jobs import RunFlags


class Person:
    """Acts on the device as the live view does."""

    def __init__(self, editor):
        self.editor = editor

    @property
    def steps(self):
        return [step.text for step in self.editor.document.draft.steps]

    async def act(self, *actions):
        for action in actions:
            await self.editor.stepper.pod.manual_control.perform(action)

    async def point_of(self, text, nth=0):
        screen = await self.editor.stepper.device.peek()
        return [e for e in screen.visible if e.text == text and e.clickable][nth].bounds.centre

    async def tap(self, text, nth=0):
        await self.act(Tap(await self.point_of(text, nth)))

    async def fill(self, field, text):
        await self.tap(field)
        await self.act(*map(TypeText, text))

    async def offered(self, wanted=None):
        async with asyncio.timeout(60):
            while not any(wanted in (None, check) for check in self.editor.progress.checks):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        return self.editor.progress.checks

    async def run_all(self):
        await self.editor.run(0, len(self.steps), restart=True)
        return self.editor.progress.failure


@pytest.fixture
async def open_editor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with AsyncExitStack() as stack:

        async def open_on(host, url, text=None, **settings):
            path = Path("a.journey.yaml")
            if text:
                path.write_text(f"url: {url}\n{text}")
            planner = DraftPlanner(path, RunFlags({} if text else {"url": url}), settings)
            pod = Pod(PodSettings(stream_secret="s" * 32), host, tmp_path / "pod")
            stack.push_async_callback(pod.drain, 0)
            stepper = JourneyStepper(pod, planner)
            editor = StudioEditor(JourneyDocument(planner, Path(), is_named=True), planner, stepper, Path())
            await editor.restart()
            return Person(editor)

        yield open_on


@pytest.fixture
def edit(memory_host, open_editor):
    """`await edit(App)` opens a new journey. With `text`, it opens a file with that after its url."""
    return lambda app, text=None, **settings: open_editor(memory_host, memory_host.add(app), text, **settings)


@pytest.fixture
def edit_page(browser_host, site, open_editor):
    """`await edit_page(html)` opens a new journey for that page."""
    return lambda html: open_editor(browser_host, site.page(html))
