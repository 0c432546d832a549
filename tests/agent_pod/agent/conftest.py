import asyncio
from contextlib import ExitStack, asynccontextmanager

import pytest

from agent_pod.agent.agent import Agent
from agent_pod.context.device_session import DeviceSession
from agent_pod.context.run_record import RunRecord
from agent_pod.screen.redact import Redactor
from formats.secrets import Secrets
from protocol.actions import Launch
from protocol.device import DeviceSetup
from protocol.result import RunResult
from protocol.runner import HandBack
from skills.llm.settings import ModelSettings
from tests.fakes.memory.widgets import App, Button, Heading
from tests.fakes.models.endpoint import serve_model
from tests.support.runs import finish, spec_of


class Editor(App):
    """Save works, Share does nothing, and Menu opens and closes."""

    said = ""

    def render(self):
        yield Heading("Draft")
        yield "Version 13"
        yield Button("Save", self.set(said="Saved"))
        yield Button("Share")
        yield Button("Menu", self.set(said="" if self.said else "Open"))
        yield self.said


@pytest.fixture
def model():
    """Serves a behaviour until the test ends."""
    with ExitStack() as stack:
        yield lambda behaviour, **options: stack.enter_context(serve_model(behaviour, **options))


@pytest.fixture
def run_task(make_runner_on, memory_host):
    async def run(endpoint, url, task, secrets=None, environ=None, host=memory_host, **options):
        spec = spec_of(url, task=task, secrets=tuple(secrets or ()), **{"step_timeout": 15} | options)
        models = ModelSettings.from_env(endpoint.environ | (environ or {}))
        return await finish(make_runner_on(host, models), spec, secrets)

    return run


@pytest.fixture
def agent_on(memory_host, tmp_path):
    """An agent on the app at a URL, for what a run's result does not show."""

    @asynccontextmanager
    async def on(endpoint, url, task="Unused", secrets=None, env=None, environ=None, person=None, host=memory_host):
        spec = spec_of(url, task=task, step_timeout=15)
        hand_backs = asyncio.Queue() if person else None

        def emit(happening):
            if getattr(happening, "phase", "") == "awaiting_human":
                person(happening.detail)
                hand_backs.put_nowait(HandBack())

        record = RunRecord(tmp_path, Redactor(Secrets(secrets)), emit, hand_backs)
        async with host.prepare(DeviceSetup(url=spec.url)) as device:
            session = DeviceSession(device, (env or {}) | (secrets or {}), record.redact, record.add_notice)
            await session.perform(Launch())
            agent = Agent(ModelSettings.from_env(endpoint.environ | (environ or {})), spec, session, record)
            try:
                yield agent
            finally:
                await agent.aclose(RunResult(id=record.id, name="Test", status="passed", summary=""))

    return on


@pytest.fixture
def editor(memory_host):
    """The address of the `Editor` app."""
    return memory_host.add(Editor)
