"""Carries out one fault on a deployment, and undoes it when its time is up."""

import asyncio
import signal

import psutil

from bench.faults import processes
from bench.faults.deployment import Deployment
from bench.faults.plan import Fault


class NothingToBreak(Exception):
    """The part that the fault names is not running at this moment."""


async def inject(deployment: Deployment, fault: Fault) -> None:
    """Return once the fault is over. A killed pod or browser is left for Tapproof to replace."""
    match fault.part:
        case "pod" if deployment.stand_ins:
            await _break_stand_in(deployment, fault)
        case "postgres" | "redis":
            await _break_database(deployment, fault)
        case "replica":
            await _break_replica(deployment, fault)
        case _:
            await _break_processes(_processes_of_pod(fault), fault)


async def _break_processes(victims: list[psutil.Process], fault: Fault) -> None:
    if not victims:
        raise NothingToBreak
    if fault.damage == "kill":
        processes.kill(victims)
        return
    with processes.frozen(victims) if fault.damage == "freeze" else processes.unable_to_write(victims):
        await asyncio.sleep(fault.seconds)


async def _break_stand_in(deployment: Deployment, fault: Fault) -> None:
    pod = deployment.stand_ins[fault.victim % len(deployment.stand_ins)]
    if fault.damage == "kill":
        pod.restart()
    pod.go_dark(hang=fault.damage == "freeze")
    await asyncio.sleep(fault.seconds)
    pod.come_back()


async def _break_database(deployment: Deployment, fault: Fault) -> None:
    if fault.damage == "cut":
        with deployment.relays[fault.part].cut():
            await asyncio.sleep(fault.seconds)
        return
    server = deployment.postgres if fault.part == "postgres" else deployment.redis
    await _break_processes(processes.with_descendants(processes.own_process(server.process.pid)), fault)
    if fault.damage == "kill":
        await asyncio.sleep(fault.seconds)
        await asyncio.to_thread(server.process.wait)
        if not await asyncio.to_thread(server.start):
            raise RuntimeError(f"{fault.part} did not start again: {server.log.read_text()[-1000:]}")


async def _break_replica(deployment: Deployment, fault: Fault) -> None:
    replica = deployment.replicas[fault.victim % len(deployment.replicas)]
    if fault.damage == "kill":
        await replica.stop(signal.SIGKILL)
        await asyncio.sleep(fault.seconds)
        await replica.start()
    else:
        await _break_processes(processes.own_process(replica.process.pid), fault)


def _processes_of_pod(fault: Fault) -> list[psutil.Process]:
    pods = [process for process in processes.descendants() if "tapproof pod" in processes.command_of(process)]
    if not pods:
        return []
    pod = pods[fault.victim % len(pods)]
    if fault.part == "pod":
        return [pod]
    commands = {process: processes.command_of(process) for process in processes.descendants(pod)}
    if fault.part == "renderer":
        return [process for process, command in commands.items() if "--type=renderer" in command]
    browsers = [process for process, command in commands.items() if "--remote-debugging-pipe" in command]
    main = [process for process in browsers if "--type=" not in commands[process]][-1:]  # After its shell scripts.
    return main if fault.damage == "kill" else processes.with_descendants(main)
