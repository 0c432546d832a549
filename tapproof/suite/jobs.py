"""Makes self-contained run specs of a journey file, the flags and the settings."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from agent_pod.devices.browser.profiles import find_profile
from agent_pod.devices.registry import is_webdriveragent_url
from formats.journey_reader import JourneyFile, task_as_journey
from formats.secrets import Secrets, looks_secret
from formats.spec_secrets import hide_secrets
from formats.text import one_line
from formats.uploads import uploads_of
from formats.urls import check_web_address
from formats.validation import unset_variables, validate_variables
from formats.variables import check_total_length, fill, fill_url, variable_names
from protocol.device import Platform
from protocol.errors import BadInput
from protocol.spec import Blob, RunSpec
from skills.context_file import read_context
from tapproof.suite.app_servers import ServerPlan
from tapproof.suite.baselines import with_baselines
from tapproof.suite.locks import case_path, with_recordings
from tapproof.suite.maestro_references import reference_images

MAX_UPLOAD_BYTES = 50 << 20


@dataclass(frozen=True)
class RunFlags:
    """What the command line says about every run. It beats what a file says."""

    spec: dict[str, Any] = field(default_factory=dict)  # Fields of a RunSpec.
    apks: Sequence[Path] = ()
    context: Path | None = None
    profiles: Sequence[str] = ()
    devices: Sequence[str] = ()
    device_platforms: Sequence[Platform] = ()  # Of `devices`, if a gateway has told them.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: Sequence[str] = ()
    display: dict[str, Any] = field(default_factory=dict)
    budgets: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """One run to carry out, with its secrets and the file that it came from."""

    spec: RunSpec
    secrets: Mapping[str, str] = field(repr=False)
    path: Path | None = None
    sequence: str | None = None  # Jobs that share this run one after another.
    stops_sequence: bool = False
    case: str = ""  # Which of the file's tests it is, if there are several.
    server: ServerPlan | None = None

    @property
    def stored_as(self) -> Path | None:
        """The path that its lock and baselines are named after."""
        return self.path and case_path(self.path, self.case)

    @property
    def source(self) -> str | None:
        return str(self.path) if self.path else None


def file_of_task(task: str) -> JourneyFile:
    if not task.strip():
        raise BadInput("The task is empty.", "Say what to do and what to check.")
    return JourneyFile({"name": task.strip().splitlines()[0], "task": task.strip()})


class JobPlanner:
    """Combines each journey file with the flags, the settings, its lock and its baselines."""

    def __init__(self, flags: RunFlags, settings: Mapping[str, str]) -> None:
        self._flags = flags
        self._settings = settings
        self._blobs: dict[Path, Blob] = {}

    def flow_variables(self) -> dict[str, str]:
        """The variables that a Maestro flow finds set."""
        named = {k: v for k, v in self._settings.items() if k.startswith("MAESTRO_") or k in self._flags.secrets}
        return named | dict(self._flags.variables)

    def path_of(self, blob: Blob) -> Path:
        return next(path for path, known in self._blobs.items() if known.sha256 == blob.sha256)

    def jobs(self, file: JourneyFile, path: Path | None) -> list[Job]:
        """Return one job for each profile."""
        flags = self._flags
        folder = path.parent if path else Path()
        fields = dict(file.spec)
        apks = [folder / apk for apk in file.apks]
        if flags.apks or {"url", "app"} & flags.spec.keys():  # Another target, and not a second one.
            apks = list(flags.apks)
            fields = {key: value for key, value in fields.items() if key not in ("url", "app")}
        fields |= flags.spec
        if "task" in fields and (journey := task_as_journey(fields["task"])):
            fields |= {"task": None, "journey": journey.model_copy(update={"source": str(path) if path else None})}
        if flags.devices:
            fields["device"] = None  # Each is served by whichever of them is free.
        context = flags.context or (folder / file.context if file.context else None)
        fields.setdefault("retry_safe", bool(fields.get("journey")))
        spec = RunSpec.model_validate(
            fields
            | {
                "platform": self._platform(fields, bool(apks)),
                "apk": tuple(map(self._apk, apks)),
                "context": read_context(context) if context else "",
                "display": dict(fields.get("display", {})) | flags.display,
                "budgets": dict(fields.get("budgets", {})) | flags.budgets,
            }
        )
        stored_as = path and case_path(path, file.case)
        written, secrets = self._with_variables(with_recordings(spec, stored_as), file)
        spec, secrets = hide_secrets(written, secrets)
        if spec.journey != written.journey:  # The lock knows such steps by their new text.
            spec = with_recordings(spec, stored_as)
        try:
            validate_variables(spec, secrets)
        except BadInput as error:
            mask = Secrets(secrets).mask_written
            raise BadInput(mask(error.message), mask(error.remedy)) from None
        name = one_line(Secrets(secrets).mask_written(spec.name), 80)
        if file.label:
            name += f" ({Secrets(secrets).mask_written(file.label)})"
        spec = spec.model_copy(
            update={"files": (*self._uploads(spec, folder), *reference_images(spec, folder, self._blob))}
        )
        profiles = (flags.profiles or file.profiles) if spec.platform == "web" else ()
        for profile in profiles:
            find_profile(profile)
        job = partial(Job, secrets=secrets, path=path, sequence=file.sequence, stops_sequence=file.stops_sequence)
        job = partial(job, case=file.case, server=self._server(file, spec, secrets, folder))
        specs = [
            spec.model_copy(update={"profile": profile, "name": f"{name} ({profile})" if len(profiles) > 1 else name})
            for profile in tuple(profiles) or (None,)
        ]
        return [job(with_baselines(spec, stored_as, self._blob)) for spec in specs]

    def _uploads(self, spec: RunSpec, folder: Path) -> tuple[Blob, ...]:
        """Find each file in the journey's folder, or else beside the sub-journey that names it."""
        blobs: dict[str, Blob] = {}
        for step, name in uploads_of(spec):
            where = f"{step.origin}: " if step.origin else ""
            if variable_names(name):
                raise BadInput(f"{where}The file {name} must be known before the run.", "Name it, or use env:.")
            folders = (folder, Path(step.origin.file).parent) if step.origin and not step.maestro else (folder,)
            paths = (one / name.replace("\\", "/") for one in folders)
            path = next((path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK)), None)  # noqa: PTH113
            if path is None:
                raise BadInput(f"{where}There is no file {name} to upload.", "Give its path from the journey's folder.")
            if path.stat().st_size > MAX_UPLOAD_BYTES:
                raise BadInput(f"{where}{name} is over the limit of {MAX_UPLOAD_BYTES >> 20} MB for an upload.")
            blob = self._blob(path).model_copy(update={"name": name})
            if blobs.setdefault(name, blob) != blob:
                raise BadInput(f"{where}Two different files are both uploaded as {name}.", "Rename one.")
        return tuple(blobs.values())

    def _server(self, file: JourneyFile, spec: RunSpec, secrets: dict[str, str], folder: Path) -> ServerPlan | None:
        """None if there is none to start, as when --url names another place."""
        if file.server is None or "url" in self._flags.spec:
            return None
        if not (url := file.server.url or spec.url):
            raise BadInput("server: needs a url to wait for.", "Give url: in the journey, or under server:.")
        variables = spec.env | secrets
        try:
            url = check_web_address(fill_url(url, dict(self._settings) | variables))
        except BadInput as error:
            raise BadInput(Secrets(secrets).mask(f"server: {error}")) from None
        return ServerPlan(file.server.command, folder, url, file.server.timeout, variables)

    def _platform(self, fields: Mapping[str, Any], has_apk: bool) -> Platform:
        devices = self._flags.devices or ([fields["device"]] if fields.get("device") else [])
        on_phone = has_apk or fields.get("app")
        platform: Platform | None = fields.get("platform")
        if platform == "web" and on_phone:
            raise BadInput("The platform is web, which has no app or APK.", "Give a url, or another platform.")
        if platform:
            return platform
        for known in self._flags.device_platforms:
            if not (on_phone and known == "web"):
                return known
        if devices:
            return "ios" if all(map(is_webdriveragent_url, devices)) else "android"
        return "android" if on_phone or (self._settings.get("ADB_SERIAL") and not fields.get("url")) else "web"

    def _apk(self, path: Path) -> Blob:
        from agent_pod.devices.android.apk import read_apk

        if path not in self._blobs:
            read_apk(path)
        return self._blob(path)

    def _blob(self, path: Path) -> Blob:
        if path not in self._blobs:
            with path.open("rb") as file:
                self._blobs[path] = Blob(sha256=hashlib.file_digest(file, "sha256").hexdigest(), name=path.name)
        return self._blobs[path]

    def _with_variables(self, spec: RunSpec, file: JourneyFile) -> tuple[RunSpec, dict[str, str]]:
        """`-e` beats the file's env:, and the environment supplies only what neither does, and the secrets."""
        given = self._flags.variables
        settings = self._settings
        hidden = {*spec.secrets, *self._flags.secrets}
        values = {name: settings[name] for name in hidden if settings.get(name)} | dict(given)
        hidden |= set(filter(looks_secret, given))

        def borrow(names: Sequence[str]) -> None:
            for name in names:
                if name not in values and name in settings:
                    values[name] = settings[name]
                    hidden.update(filter(looks_secret, [name]))

        length = 0
        for name, written in spec.env.items():
            if name not in values or file.env_wins or name in file.row:
                borrow(variable_names(written))
                values[name] = fill(written, values)
                length += len(values[name])
                check_total_length(length)
                if hidden & set(variable_names(written)) or (values[name] and looks_secret(name)):
                    hidden.add(name)
        borrow([name for _, name in unset_variables(spec)])
        env = {name: value for name, value in values.items() if name not in hidden}
        secrets = {name: value for name, value in values.items() if name in hidden}
        return spec.model_copy(update={"env": env, "secrets": tuple(sorted(hidden))}), secrets
