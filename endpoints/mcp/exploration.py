"""Gives a calling agent what an exploration found, with its journeys ready to save."""

from collections.abc import Mapping

from formats.explored_journeys import bug_paths, journey_files
from formats.secrets import Secrets
from protocol.result import RunResult
from protocol.spec import RunSpec

MAX_TEXT_LENGTH = 30_000


def exploration_text(result: RunResult, spec: RunSpec, secrets: Mapping[str, str], report_link: str | None) -> str:
    """The first word is the status in capitals, as for any run. The bugs come first."""
    found = result.exploration
    assert found
    cause = f" ({result.cause})" if result.cause else ""
    parts = [f"{result.status.upper()}{cause}: {result.summary}", *([f"Report: {report_link}"] if report_link else [])]
    parts.append(
        f"Seed {found.seed}. Controls: {len(found.dead_controls)} did nothing, {len(found.skipped)} "
        f"left alone to be safe, {len(found.not_reached)} not reached."
    )
    files = journey_files(found, spec, [apk.name for apk in spec.apk], Secrets(secrets).mask_written)
    for count, (path, text) in enumerate(files.items()):
        if sum(map(len, parts)) + len(text) > MAX_TEXT_LENGTH:
            parts.append(f"(The report has {len(files) - count} more.)")
            break
        parts.append(f"{'Bug' if path in bug_paths(found) else 'Test'} {path}:\n{text.rstrip()}")
    return "\n\n".join(parts)
