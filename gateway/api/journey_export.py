"""Writes a session's request back out: as a journey with its lock, or as a draft to edit."""

import io
from collections.abc import Sequence
from zipfile import ZIP_DEFLATED, ZipFile

from endpoints.inline_journey import parse_inline_journey
from endpoints.run_request import RunRequest, name_of_steps
from formats.explored_journeys import journey_files
from formats.journey_keys import KEYS
from formats.lock import merge_recordings, write_lock
from formats.saved_journey import save_journey, script_journey
from formats.saved_lock import check_recordings, model_remarks
from formats.secrets import Secrets, map_texts
from formats.text import one_line
from formats.validation import needs_model, recorded_steps
from gateway.api.schemas import Draft
from gateway.db.tables.sessions import Mode
from gateway.errors import Conflict
from protocol.errors import BadInput
from protocol.journey import Journey
from protocol.recording import Recording, Script
from protocol.result import RunResult
from protocol.spec import RunSpec

_KEYWORDS = frozenset({"platform", "role", "kind"})  # A short secret might happen to be part of one.
_ONE_RUN_ONLY = ("suite", "attempt", "conversation", "checkpoints", "retry_safe", "accept_findings", "accept_visual")


def _journey(spec: RunSpec, result: RunResult) -> Journey:
    if spec.explore:
        raise BadInput("It is an exploration, whose journeys are in journey.zip.")
    if result.status != "passed":
        raise BadInput("Only a session that passed can be.")
    if result.helped:
        raise BadInput("A person helped, and a journey would lack what they did.")
    if spec.journey:
        if spec.journey.setup or spec.journey.teardown:
            raise BadInput("It came from a journey file with a setup or a teardown. Use that file.")
        return spec.journey
    script = result.script or Script(problem="nothing was recorded")
    if not script.parts:
        raise BadInput(f"The run passed, but {script.problem}.")
    return script_journey(script.parts)


def _masked_recordings(recordings: Sequence[Recording], secrets: Secrets) -> list[Recording]:
    """A step that was recorded with a password in its text still has it there."""
    dumps = (recording.model_dump(mode="json") for recording in recordings)
    return [Recording.model_validate(map_texts(dump, secrets.mask_written, _KEYWORDS)) for dump in dumps]


def as_journey(asked: RunRequest, result: RunResult) -> tuple[str, str | None]:
    """Return the text of the journey and, if any of its steps has a recording, of its lock."""
    spec = asked.spec
    secrets = Secrets(asked.secrets)
    apks = [apk.name for apk in spec.apk]
    try:
        written = save_journey(spec.name, spec, _journey(spec, result), apks, secrets.mask_written)
    except BadInput as error:
        raise Conflict(f"{result.id} cannot be saved as a journey.", secrets.mask(str(error))) from None
    # The lock knows a step by its text, so it is made for the steps as the file has them.
    journey: Journey = parse_inline_journey(written.text, {}).spec["journey"]
    parts = result.script.parts if result.script else ()
    proposed = result.recordings if spec.journey else tuple(check_recordings(parts, journey, spec))
    stored = _masked_recordings(spec.recordings, secrets)
    recordings = merge_recordings(stored, _masked_recordings(proposed, secrets), journey)
    saved = spec.model_copy(update={"journey": journey, "recordings": recordings})
    unrecorded = [f"Needs a model: {step.text}" for step, own in recorded_steps(saved) if needs_model(step, own)]
    remarks = [*written.remarks, *(model_remarks(parts) if parts else unrecorded)]
    if recordings:
        remarks.append(f"Keep {result.id}.journey.lock beside this file, or it needs a model. Both are in journey.zip.")
    header = "".join(f"# {one_line(secrets.mask_written(remark), 1000)}\n" for remark in remarks)
    return header + written.text, write_lock(recordings) if recordings else None


def as_zip(asked: RunRequest, result: RunResult) -> bytes:
    if result.exploration:
        apks = [f"../{apk.name}" for apk in asked.spec.apk]
        files = journey_files(result.exploration, asked.spec, apks, Secrets(asked.secrets).mask_written)
    else:
        journey, lock = as_journey(asked, result)
        files = {f"{result.id}.journey.yaml": journey} | ({f"{result.id}.journey.lock": lock} if lock else {})
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def as_draft(asked: RunRequest, mode: Mode) -> Draft:
    """Write a request back as it could have been typed, with its secrets masked."""
    spec = asked.spec
    secrets = Secrets(asked.secrets)
    mask = secrets.mask_written
    task = spec.task
    journey = None
    unnamed = task or ""
    left_out = {*Draft.model_fields, *_ONE_RUN_ONLY}
    if spec.explore:
        unnamed = spec.exploring(spec.explore).name
        left_out.add("budgets")
    if spec.journey and not spec.journey.outer_steps():
        pass  # An exploration with no set-up.
    elif spec.journey and all(step.origin and step.origin.file == "task" for step in spec.journey.steps):
        task = "\n".join(step.text for step in spec.journey.steps)
        unnamed = name_of_steps(spec.journey, spec.env)
    elif spec.journey:
        # The form has fields of its own for these.
        rest = spec.model_copy(update={"url": None, "app": None, "apk": (), "profile": None})
        try:
            journey = save_journey(spec.name, rest, spec.journey, (), mask).text
        except BadInput as error:
            raise Conflict("This journey cannot be edited here.", mask(str(error))) from None
        left_out |= {key.field for key in KEYS.values() if key.field}
    name = "" if one_line(unnamed.strip().partition("\n")[0], 80) == spec.name else spec.name
    texts = map_texts({"name": name, "task": task} | spec.model_dump(include={"url", "build", "context", "env"}), mask)
    options = spec.model_dump(include={"app", "apk", "platform", "profile", "device", "attended", "secrets"})
    spec = spec.model_copy(update={"recordings": tuple(_masked_recordings(spec.recordings, secrets))})
    more = spec.model_dump(mode="json", exclude_defaults=True, exclude=left_out)
    if "mocks" in more:
        more["mocks"] = map_texts(more["mocks"], mask)
    return Draft.model_validate(texts | options | {"journey": journey, "mode": mode, "more": more})
