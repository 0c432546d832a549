"""`tapproof doctor`: what is there, what is missing, and how to get it."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing

from rich.console import Console

from agent_pod.devices.checkup import Finding, check_device
from agent_pod.devices.hosts import Hosts
from fleet.docker.kernel import Kernel, Need
from fleet.docker.settings import DockerSettings
from protocol.admission import MODEL_REMEDY
from protocol.device import Setup
from protocol.errors import TapproofError
from skills.settings import ModelSettings
from tapproof.suite import outputs
from tapproof.terminal import MARKS, say, words


async def _browser(settings: Mapping[str, str]) -> AsyncIterator[Finding]:
    async with aclosing(Hosts(settings)) as hosts, hosts.serving("web", None).prepare(Setup()) as device:
        await device.observe()
        yield Finding("passed", "Browser", device.info.name)


async def _android(settings: Mapping[str, str]) -> AsyncIterator[Finding]:
    from agent_pod.devices.android.adb_server import AdbServer

    server = AdbServer.named_in(settings)
    attached, chosen = await server.devices(), settings.get("ADB_SERIAL") or None
    for device in attached:
        state = f"is {device.state}. {device.remedy}" if device.remedy else f"({device.model}) is ready"
        yield Finding("failed" if device.remedy else "passed", "Android", f"{device.serial} {state}")
    if not any(device.remedy for device in attached):
        try:
            await server.choose(chosen)
        except TapproofError as error:  # With no serial set, nobody has asked for a phone.
            yield Finding("failed" if chosen else "skipped", "Android", str(error))


async def _model(settings: Mapping[str, str]) -> AsyncIterator[Finding]:
    if (models := ModelSettings.from_env(settings)) is None:
        yield Finding("skipped", "Model", f"None is set. Plain steps need none. {MODEL_REMEDY} for free words.")
        return
    from skills.client import probe

    yield Finding("passed", "Model", await probe(models))


async def _docker(settings: Mapping[str, str], asked: bool) -> AsyncIterator[Finding]:
    """Unless somebody has asked for containers, the engine is left alone and what the kernel lacks is no failure."""

    def finding(need: Need) -> Finding:
        detail = "\n".join([need.detail, *(f"{'':16}{command}" for command in need.commands)])
        return Finding("passed" if need.met else "failed" if asked and need.vital else "skipped", need.subject, detail)

    docker = DockerSettings.from_env(settings)
    for need in Kernel().needs(docker.binder_slots):
        yield finding(need)
    if asked:
        from fleet.docker.checkup import engine_needs

        async for need in engine_needs(docker, settings):
            yield finding(need)


async def _report(parts: Mapping[str, AsyncIterator[Finding]]) -> int:
    console, sound = Console(highlight=False), True

    def show(finding: Finding) -> None:
        time = "" if finding.milliseconds is None else f"  {finding.milliseconds} ms"
        mark = MARKS[finding.status]
        say(console, words(mark, " ", (f"{finding.subject:11}", "bold"), " ", finding.detail, (time, "dim")))

    for subject, findings in parts.items():
        try:
            async for finding in findings:
                sound &= finding.status != "failed"
                show(finding)
        except TapproofError as error:
            sound = False
            show(Finding("failed", subject.capitalize(), str(error)))
    return outputs.PASSED if sound else outputs.OTHER


def doctor(device: str | None, only: str | None, settings: Mapping[str, str]) -> int:
    if device:
        return asyncio.run(_report({"device": check_device(device, settings)}))
    parts = {"browser": _browser(settings), "android": _android(settings), "model": _model(settings)}
    parts["docker"] = _docker(settings, only == "docker" or settings.get("PROVISIONER", "").strip().lower() == "docker")
    return asyncio.run(_report({name: findings for name, findings in parts.items() if only in (None, name)}))
