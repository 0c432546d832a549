"""A pod with no server, for a command that holds one of this machine's devices."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from secrets import token_urlsafe

from agent_pod.devices.registry import DeviceRegistry
from agent_pod.matching.matcher import load_matcher
from agent_pod.server.pod import Pod
from agent_pod.server.settings import PodLimits, PodSettings
from endpoints.target_policy import TargetPolicy
from protocol.device import Device, DeviceHost, DeviceSetup
from protocol.spec import RunSpec
from skills.llm.settings import ModelSettings


@dataclass(frozen=True)
class _HostWithoutWipe:
    """A pod clears every app that a caller used. On the user's own phone, only the app under test is ours to clear."""

    host: DeviceHost

    def prepare(self, setup: DeviceSetup) -> AbstractAsyncContextManager[Device]:
        return self.host.prepare(setup)

    async def aclose(self) -> None:
        await self.host.aclose()


def local_pod(
    spec: RunSpec, hosts: DeviceRegistry, settings: Mapping[str, str], folder: Path, idle_seconds: float
) -> Pod:
    """Make a pod for the spec's device. Its leases end after `idle_seconds` with no call."""
    platform = "android" if spec.platform == "android-tv" else spec.platform
    pod_settings = PodSettings(
        platform=platform,
        device=spec.device,
        policy=TargetPolicy(settings.get("ALLOWED_TARGETS", "")),
        limits=PodLimits(lease_seconds=idle_seconds),
        environ=settings,
        stream_secret=token_urlsafe(32),
    )
    host = _HostWithoutWipe(hosts.host_for(platform, spec.device))
    return Pod(pod_settings, host, folder, ModelSettings.from_env(settings), load_matcher(settings))
