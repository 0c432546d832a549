"""Adds to the files in a user's project. Nothing that is there is changed."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from formats.files import read_text
from protocol.errors import BadInput
from tapproof.suite.outputs import writing

JOURNEY_FOLDER = "journeys"


def inside(folder: Path, path: Path) -> Path:
    """Return the real place of a file. Raises `BadInput` if that, or a link on the way, leaves the folder."""
    real = (folder / path).resolve()
    if not real.is_relative_to(folder.resolve()):
        raise BadInput(f"{path} is outside {folder.resolve()}.", "Run the command from a folder that holds it.")
    return real


def journey_file_name(name: str) -> str:
    slug = re.sub(r"\W+", "-", name.lower())[:60].strip("-")
    return f"{slug or 'new'}.journey.yaml"


def journey_name(path: Path) -> str:
    return path.name.partition(".")[0].replace("-", " ").capitalize()


def _append_lines(path: Path, lines: Sequence[str], mode: int) -> None:
    existing = path.read_bytes() if path.exists() else b""
    newline = "\r\n" if b"\r\n" in existing else "\n"
    text = "".join(line + newline for line in lines)
    if existing and not existing.endswith(b"\n"):
        text = newline + text
    with writing(path), open(path, "ab", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(text.encode())


def ignore_in_git(folder: Path, patterns: Iterable[str]) -> list[str]:
    """Add the patterns that the folder's .gitignore lacks, and return those."""
    path = inside(folder, Path(".gitignore"))
    known = {line.strip().strip("/") for line in read_text(path).splitlines()} if path.exists() else set()
    missing = [pattern for pattern in patterns if pattern.strip("/") not in known]
    if missing:
        _append_lines(path, missing, 0o666)
    return missing


def keep_in_dotenv(folder: Path, secrets: Mapping[str, str]) -> None:
    """Add secrets to the folder's .env, and have git ignore that file."""
    ignore_in_git(folder, [".env"])
    escaped = {name: re.sub(r"['\\]", r"\\\g<0>", value) for name, value in secrets.items()}
    _append_lines(inside(folder, Path(".env")), [f"{name}='{value}'" for name, value in escaped.items()], 0o600)
