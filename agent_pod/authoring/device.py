"""What the recorder and the inspector need of a device."""

from typing import Protocol

from agent_pod.context.device_session import DeviceSession
from agent_pod.screen.redact import Redactor
from formats.secrets import Secrets
from protocol.device import Device
from protocol.screen import Notice, Screen


class WatchedDevice(Device, Protocol):
    """A device that can be looked at without taking anything from the run or the lease that has it."""

    @property
    def unread_notices(self) -> tuple[Notice, ...]:
        """Those that `peek` has left for the run."""

    async def peek(self) -> Screen: ...


def reading_session(device: Device) -> DeviceSession:
    """Return a session for the helpers of steps that only read a given screen, such as the pixel check."""
    return DeviceSession(device, {}, Redactor(Secrets()), lambda _: None)
