"""A lease's state and answers, as they cross HTTP."""

from pydantic import ConfigDict

from protocol.data import Data
from protocol.device import DeviceInfo
from protocol.journey import Step
from protocol.result import Finding, StepResult
from protocol.screen import Screen
from protocol.spec import RunSpec


class Sighting(Data):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    screen: Screen


class StepAnswer(Sighting):
    results: tuple[StepResult, ...]
    kept: bool  # It passed, and is in the history.
    toasts: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()


class LeaseState(Data):
    id: str
    info: DeviceInfo
    spec: RunSpec
    idle_seconds: float
    history: tuple[Step, ...] = ()
    shown: Screen | None = None  # With no image.


class Texts(Data):
    texts: tuple[str, ...]
