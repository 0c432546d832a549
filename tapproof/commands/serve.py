"""`tapproof serve`: the gateway, until a signal comes."""

import asyncio
import logging
import signal
import socket
from collections.abc import Mapping
from typing import Any

from agent_pod.devices.browser.profiles import PROFILES
from agent_pod.server.serving import listen, serving
from agent_pod.steps.describe import describe
from gateway.app import build_app
from gateway.dashboard.demo import Demo
from gateway.farm import open_farm
from gateway.logs import JsonLines
from gateway.settings import GatewaySettings
from tapproof.shop.on_demand import shops_on_demand


def serve(flags: Mapping[str, Any], environ: Mapping[str, str]) -> int:
    settings = GatewaySettings.from_env(environ, browser_profiles=tuple(PROFILES), **flags)
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler])  # Others' libraries stay at warnings: they log whole addresses.
    for name in ("gateway", "fleet", "fronts"):
        logging.getLogger(name).setLevel(logging.INFO)
    with listen(settings.host, settings.port) as listener, shops_on_demand() as demo:
        asyncio.run(_serve(settings.model_copy(update={"port": listener.getsockname()[1]}), listener, demo))
    return 0


async def _serve(settings: GatewaySettings, listener: socket.socket, demo: Demo) -> None:
    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    async with open_farm(settings) as farm, serving(build_app(farm, describe, demo), listener):
        print(f"Tapproof is ready at {settings.url}", flush=True)
        await signalled.wait()
