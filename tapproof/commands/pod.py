"""`tapproof pod`: serve one device until a signal comes, then drain."""

import asyncio
import logging
import socket
import tempfile
from collections.abc import Coroutine, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agent_pod.devices.browser.process import BrowserProcess
from agent_pod.devices.registry import DeviceRegistry
from agent_pod.matching.matcher import load_matcher
from agent_pod.server.app import build_app
from agent_pod.server.http_server import listen, serve_app
from agent_pod.server.pod import Pod
from agent_pod.server.settings import PodSettings
from formats.urls import check_web_address
from protocol.errors import DeviceError
from skills.llm.settings import ModelSettings
from tapproof.signals import on_stop_signals

LINK_SECONDS = 12 * 3600
WAIT_SECONDS = 1


def pod(flags: Mapping[str, Any], environ: Mapping[str, str], wait: bool, spare_browsers: list[BrowserProcess]) -> int:
    settings = PodSettings.from_env(environ, **flags)
    models = ModelSettings.from_env(environ)
    # Others' libraries stay at warnings: they log whole addresses and requests.
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for name in ("agent_pod", "endpoints", "uvicorn.access"):
        logging.getLogger(name).setLevel(logging.INFO)
    with listen(settings.host, settings.port) as listener, tempfile.TemporaryDirectory(prefix="tapproof-") as folder:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        asyncio.run(_serve(settings, models, listener, Path(folder), wait, spare_browsers))
    return 0


async def _serve(
    settings: PodSettings,
    models: ModelSettings | None,
    listener: socket.socket,
    folder: Path,
    wait: bool,
    spare_browsers: list[BrowserProcess],
) -> None:
    if settings.url:
        await settings.policy.check_link(
            check_web_address(settings.url) if settings.platform == "web" else settings.url
        )
    async with AsyncExitStack() as stack:
        # They stay caught until the device is restored, so that a second one cannot cut that short.
        signals = asyncio.Queue[None]()
        stack.enter_context(on_stop_signals(lambda: signals.put_nowait(None)))
        hosts = DeviceRegistry(settings.environ, spare_browsers)
        stack.push_async_callback(hosts.aclose)
        host = hosts.host_for(settings.platform, settings.device)
        pod = Pod(settings, host, folder, models, load_matcher(settings.environ))
        authority = certificate = None
        if settings.tls:
            from agent_pod.server.tls import make_certificates

            made = make_certificates([urlsplit(settings.public_url).hostname or "localhost"])
            authority = made.authority
            certificate = folder / "server.pem"
            certificate.write_bytes(made.server)
        await stack.enter_async_context(serve_app(build_app(pod, settings, authority), listener, certificate))
        stack.push_async_callback(pod.drain, 0)
        if await _unless_signalled(_wait_for_device(pod) if wait else pod.warm(), signals):
            print(_startup_message(pod, models), flush=True)
            await _unless_signalled(pod.keep_warm(), signals)
        grace = settings.drain_seconds
        print(f"Stopping. Accepted runs have {grace:g} s to finish; a second signal stops them now.", flush=True)
        await _unless_signalled(pod.wind_down(grace), signals)


async def _wait_for_device(pod: Pod) -> None:
    said = ""
    while True:
        try:
            return await pod.warm()
        except DeviceError as error:
            if pod.settings.platform == "web":  # A browser that is missing will not turn up.
                raise
            if str(error) != said:
                print(f"Waiting for the device. {(said := str(error))}", flush=True)
        await asyncio.sleep(WAIT_SECONDS)


async def _unless_signalled(work: Coroutine[Any, Any, None], signals: "asyncio.Queue[None]") -> bool:
    """Whether the work was done."""
    tasks = working, _ = asyncio.create_task(work), asyncio.create_task(signals.get())
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    if not working.cancelled():
        working.result()
    return not working.cancelled()


def _startup_message(pod: Pod, models: ModelSettings | None) -> str:
    settings = pod.settings
    url = pod.settings.public_url
    made_key = not settings.environ.get("API_KEY", "").strip()
    lines = {
        "Device": pod.device.name,
        "Target": " ".join(settings.target.values()),
        "Model": str(models.endpoint_for("executor")) if models else "none, so plain steps only",
        "A2A": f"{url}/",
        "OpenAI": f"{url}/v1",
        "MCP": f"{url}/mcp",
        "Trust": settings.tls and f"{url}/ca.crt",
        "API key": made_key and settings.api_key,
        # A pod that was given its key is likely to have its output kept as a log, where no token belongs.
        "Viewer": (made_key and pod.viewer_link(settings.run_id, LINK_SECONDS))
        or (f"{url}/stream.html#token=… (from `tapproof token`)" if settings.stream_secret else "")
        or "off, since STREAM_HMAC_SECRET is not set",
        "Erased": settings.platform == "android"
        and "*" not in settings.keep_apps
        and ("every app that a caller opens" if "*" in settings.clear_apps else "the app under test")
        + ", after each caller (see KEEP_APPS and CLEAR_APPS)",
    }
    return "\n".join([f"{settings.name} is ready at {url}", *(f"  {k + ':':9}{v}" for k, v in lines.items() if v)])
