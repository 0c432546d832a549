"""Reads the seeded crashes, and builds the script that puts them in an app."""

import json
from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict

_HERE = Path(__file__).parent


class Crash(BaseModel):
    """One entry of crashes.yaml."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    event: str = "click"
    css: str
    when: str = "true"
    steps: tuple[str, ...]


def load_crashes() -> dict[str, list[Crash]]:
    apps = yaml.safe_load((_HERE / "crashes.yaml").read_bytes())
    return {app: [Crash(name=name, **fields) for name, fields in crashes.items()] for app, crashes in apps.items()}


def crash_script(crashes: list[Crash]) -> str:
    function = (_HERE / "crashes.js").read_text().rstrip().removesuffix(";")
    return f"({function})({json.dumps([crash.model_dump(exclude={'steps'}) for crash in crashes])})"
