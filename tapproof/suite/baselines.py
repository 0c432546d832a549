"""Reads and updates the baselines beside a journey. Only a run that passed without help updates them."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from formats.baseline_names import baseline_name
from formats.files import read_text, write_atomically
from formats.known_findings import read_known_findings, write_known_findings
from formats.variables import variable_names
from protocol.errors import BadInput
from protocol.result import KnownFinding, RunResult
from protocol.spec import Baseline, Blob, RunSpec
from protocol.steps import AccessibilityCheck, VisualCheck
from tapproof.suite.locks import lock_path
from viewer.reports.attempts import deciding_run

FINDINGS_FILE = "findings.json"
MAX_IMAGE_BYTES = 30_000_000
_PNG = b"\x89PNG\r\n\x1a\n"


def baselines_folder(journey: Path | None, spec: RunSpec) -> Path:
    """a.yaml has a.baselines, with a folder for each profile and display, since each looks different."""
    display = spec.display
    parts = (
        (spec.profile or "pixel-7") if spec.platform == "web" else spec.platform,
        "dark" if display.dark_mode else None,
        "landscape" if display.rotation == "landscape" else None,
        f"font-{display.font_scale:g}" if display.font_scale not in (None, 1) else None,
        display.locale,
    )
    variant = re.sub(r"[^a-z0-9.]+", "-", "-".join(filter(None, parts)).lower()).strip("-")
    return (lock_path(journey).with_suffix(".baselines") if journey else Path("task.baselines")) / variant


def _known(folder: Path) -> tuple[KnownFinding, ...]:
    path = folder / FINDINGS_FILE
    return read_known_findings(read_text(path), str(path)) if path.exists() else ()


def _check_image(path: Path) -> None:
    try:
        with path.open("rb") as file:
            head = file.read(len(_PNG))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    if head != _PNG:
        raise BadInput(f"{path} is not a PNG.", "If it is kept in Git LFS, pull it. Otherwise delete it.")
    if path.stat().st_size > MAX_IMAGE_BYTES:
        raise BadInput(f"{path} is over the limit of {MAX_IMAGE_BYTES // 10**6} MB.")


def _images(folder: Path, checks: list[VisualCheck], blob: Callable[[Path], Blob]) -> Iterator[Baseline]:
    # A name with a variable in it, or one made from a flow's path, is known only once the run is under way.
    is_open = any(check.reference or variable_names(check.name) for check in checks)
    wanted = None if is_open else {baseline_name(check.name) for check in checks}
    for path in sorted(folder.glob("*.png")):
        named = re.fullmatch(r"(\w[\w-]{0,59})(@[0-9]{1,5}x[0-9]{1,5})?", path.stem)
        if named and (wanted is None or named[1] in wanted):
            _check_image(path)
            yield Baseline(name=path.stem, image=blob(path))


def with_baselines(spec: RunSpec, journey: Path | None, blob: Callable[[Path], Blob]) -> RunSpec:
    """A run that inspects nothing reads nothing."""
    commands = [step.command for step in spec.journey.all_steps()] if spec.journey else []
    if not spec.audit and not any(isinstance(command, AccessibilityCheck | VisualCheck) for command in commands):
        return spec
    folder = baselines_folder(journey, spec)
    checks = [c for c in commands if isinstance(c, VisualCheck)]
    known = tuple(finding.key for finding in _known(folder))
    return spec.model_copy(update={"known_findings": known, "baselines": tuple(_images(folder, checks, blob))})


def baseline_source(attempts: Sequence[RunResult]) -> RunResult | None:
    """An app that failed once is no standard, whatever a retry or a repeat came to."""
    result = deciding_run(attempts, forgiving=False)
    return result if result.status == "passed" and not result.helped else None


def _proposed(spec: RunSpec, result: RunResult, files: Path, folder: Path) -> Iterator[tuple[Path, bytes]]:
    """The result may come from afar, so it is heeded only as far as this run asked to accept."""
    for new in result.baselines if spec.accept_visual else ():
        picture = (files / new.picture.file).resolve()
        if not picture.is_relative_to(files.resolve()):
            raise BadInput(f"The picture for {new.baseline} is not among the run's files.")
        _check_image(picture)
        yield folder / f"{new.baseline}.png", picture.read_bytes()
    if spec.accept_findings and result.accepted_findings is not None:
        # Only an audit has seen every screen, and so can tell that a finding is gone.
        kept = {
            finding.key: finding for finding in (*(() if spec.audit else _known(folder)), *result.accepted_findings)
        }
        if kept or (folder / FINDINGS_FILE).exists():
            yield folder / FINDINGS_FILE, write_known_findings(kept.values()).encode()


def update_baselines(journey: Path | None, spec: RunSpec, result: RunResult, files: Path) -> Iterator[Path]:
    """Writes what the run accepted, and gives each file that changed. `files` is the run's folder."""
    folder = baselines_folder(journey, spec)
    try:
        for path, content in list(_proposed(spec, result, files, folder)):
            if not path.exists() or path.read_bytes() != content:
                folder.mkdir(parents=True, exist_ok=True)
                write_atomically(path, content)
                yield path
    except OSError as error:
        raise BadInput(f"{folder} cannot be written: {error.strerror}.") from None
