"""What is read of the gateway's answers. Ids go into addresses and folders' names, so their form is checked."""

from typing import Literal

from pydantic import Field

from protocol.data import Data
from protocol.events import Event
from protocol.result import Verdict


class Session(Data):
    id: str = Field(pattern=r"^S[1-9][0-9]{0,17}$")
    events: int


class Sessions(Data):
    sessions: list[Session]
    next: str | None


class Events(Data):
    events: list[Event]


class Suite(Data):
    id: str = Field(pattern=r"^T[1-9][0-9]{0,17}$")
    status: Literal["open", "closed", Verdict]
    done: bool
    summary: str


class Device(Data):
    id: str
    label: str | None = None
    serial: str | None = None
    platform: str


class Devices(Data):
    devices: list[Device]
