"""Reads the flags with which `init`, `studio` and `session open` name an app."""

from collections.abc import Sequence
from pathlib import Path

from tapproof.commands.run import read_variables
from tapproof.suite.jobs import RunFlags


def target_flags(
    url: str | None = None,
    app: str | None = None,
    apk: Sequence[Path | str] | None = None,
    device: str | None = None,
    profile: str | None = None,
    reset: str | None = None,
    env: Sequence[str] | None = None,
) -> RunFlags:
    return RunFlags(
        {key: value for key, value in {"url": url, "app": app, "reset": reset}.items() if value is not None},
        apks=[Path(path) for path in apk or ()],
        profiles=[profile] if profile else (),
        devices=[device] if device else (),
        variables=read_variables(env or ()),
    )
