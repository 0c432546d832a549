"""Finds the passwords that a run spec spells out, and turns them into named secrets."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from formats.grammar import parse, parse_action
from formats.phrases import QUOTED
from formats.secrets import looks_secret
from formats.variables import change_texts, fill, variable_names
from protocol.errors import BadInput
from protocol.journey import Group, HttpRequest, LiteralValue, Loop, Retry, SetVariable, Step, TotpCode
from protocol.maestro_steps import MaestroTap
from protocol.recording import Act, Recording
from protocol.selectors import MaestroSelector
from protocol.spec import RunSpec
from protocol.steps import CompoundStep, EitherStep, SetValueStep, TapStep, TypeStep
from protocol.targets import Target, quote

MAX_SECRETS = 1000
# As a browser reads it, the password ends at the last @ before the path.
_URL_PASSWORD = re.compile(r"""(://[^\s/?#:]*+:)([^\s/?#"]+)(?=@)""")
# "Password hint" names no password, and "PIN code" may be a postal code.
_PASSWORD_LABEL = re.compile(
    r"(pass(word|wort|ord|phrase|code|wd)|pwd|^pin|(?<![a-z])pw|^pass|kennwort|wachtwoord|mot de passe|contraseña|senha"
    r"|hasło|heslo|lösenord|salasana|adgangskode|jelszó|parola|şifre|kata sandi|mật khẩu|пароль|كلمة المرور|סיסמה"
    r"|पासवर्ड|รหัสผ่าน|密码|密碼|パスワード|비밀번호)([\W_]*(again|confirm(ation)?|field|input|\d))*[\W_]*$",
    re.I,
)


def hide_secrets(spec: RunSpec, secrets: Mapping[str, str]) -> tuple[RunSpec, dict[str, str]]:
    """Return the spec with `${NAME}` in place of each password, and the secrets with those added.

    It finds a password in an address, a text typed into a password field, a TOTP key, and the value of a variable,
    header or JSON field whose name looks secret. Calling it twice changes nothing more.
    """
    named = {name: value for name, value in spec.env.items() if value and looks_secret(name)}
    env = {name: value for name, value in spec.env.items() if name not in named}
    extractor = _SecretExtractor(spec, named | dict(secrets))
    changes: dict[str, Any] = {key: extractor.in_addresses(getattr(spec, key)) for key in ("url", "task", "name")}
    if spec.journey:
        parts = {part: extractor.steps(getattr(spec.journey, part)) for part in ("setup", "steps", "teardown")}
        if state := spec.journey.state:
            state = state.model_copy(update={"steps": extractor.steps(state.steps)})
        changes["journey"] = spec.journey.model_copy(update=parts | {"state": state})
    for recording in spec.recordings:
        extractor.in_recording(recording)
    for value in env.values():  # These are filled in already, so the password stays in them and is masked.
        extractor.in_addresses(value)
    added = [name for name in extractor.secrets if name not in secrets]
    changes |= {"env": env, "secrets": tuple(dict.fromkeys((*spec.secrets, *named, *added)))}
    return spec.model_copy(update=changes), extractor.secrets


def _names_a_password(target: Target | None) -> bool:
    if target is None:
        return False
    named = target.selector if isinstance(target.selector, MaestroSelector) else target
    return any(_PASSWORD_LABEL.search(name[-100:]) for name in (named.text, named.id) if name)


def _tapped(command: object) -> Target | None:
    last = command.parts[-1] if isinstance(command, CompoundStep) else command
    return last.target if isinstance(last, TapStep | MaestroTap) else None


def _respelled(text: str, command: Any, hidden: Any) -> str:
    """Return the author's sentence with the secret's name for the password, or else our spelling of the command."""
    if not isinstance(command, TypeStep | SetValueStep):
        return str(hidden)
    typed, reference = (one.text if isinstance(one, TypeStep) else one.value for one in (command, hidden))
    if typed not in text.replace('\\"', '"'):
        return text
    for found in QUOTED.finditer(text):
        respelled = text[: found.start()] + quote(reference) + text[found.end() :]
        with suppress(BadInput):
            if parse(respelled) == hidden:
                return respelled
    return str(hidden)


class _SecretExtractor:
    """Rewrites parts of one spec, and collects the secrets that it takes out of them."""

    def __init__(self, spec: RunSpec, secrets: dict[str, str]) -> None:
        self.secrets = secrets
        self._taken = {*spec.env, *spec.secrets}
        self._recorded = {recording.step for recording in spec.recordings}

    def _extract(self, stem: str, written: str) -> str:
        """Return a reference to a secret with this value. A text that already has a variable stays as it is."""
        if not written.strip() or variable_names(written):
            return written
        value = fill(written, {})
        known = (name for name, secret in self.secrets.items() if secret == value)
        numbered = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        unused = (name for name in numbered if name not in self._taken and name not in self.secrets)
        name = next(known, None) or next(unused)
        self.secrets[name] = value
        if len(self.secrets) > MAX_SECRETS:
            raise BadInput(f"A test may have {MAX_SECRETS:,} passwords and other secrets.")
        return f"${{{name}}}"

    def in_addresses(self, data: Any) -> Any:
        def without_password(found: re.Match[str]) -> str:
            return found[1] + self._extract("URL_PASSWORD", found[2])

        return change_texts(data, lambda text: _URL_PASSWORD.sub(without_password, text))

    def in_recording(self, recording: Recording) -> None:
        """Collect the passwords that a recorded step types, so that they are masked in the step's own words too."""
        for part in recording.do:
            if isinstance(part, Act):
                with suppress(BadInput):  # The run reports an action that cannot be read.
                    self._typing(parse_action(part.action), None)

    def _in_fields(self, data: Any, key: str = "") -> Any:
        if isinstance(data, dict):
            return {name: self._in_fields(value, name) for name, value in data.items()}
        if isinstance(data, list):
            return [self._in_fields(value, key) for value in data]
        is_secret = isinstance(data, str) and (looks_secret(key) or key.lower() in ("authorization", "cookie"))
        stem = re.sub(r"[^A-Z0-9]", "_", key.upper())
        return self._extract(f"GIVEN_{stem}", data) if is_secret else self.in_addresses(data)

    def steps(self, steps: Sequence[Step]) -> tuple[Step, ...]:
        return tuple(map(self._step, steps, (None, *steps)))

    def _step(self, step: Step, previous: Step | None) -> Step:
        command = step.command
        if step.text in self._recorded:  # A lock knows a step by its text, so the password stays there, and is masked.
            self._typing(command, previous and previous.command)
            return step
        if isinstance(command, Group | Loop | Retry):
            changes = {key: self.steps(value) for key, value in command if key in ("steps", "otherwise", "teardown")}
            changes |= {key: self._in_fields(value) for key, value in command if key in ("env", "defaults")}
            return step.model_copy(update={"command": command.model_copy(update=changes)})
        hidden = self._typing(command, previous and previous.command)
        text = step.text if hidden == command else _respelled(step.text, command, hidden)
        without_urls: Step = self.in_addresses(step.model_copy(update={"text": text, "command": self._source(hidden)}))
        return without_urls

    def _typing(self, command: Any, previous: object) -> Any:
        """Rewrite a command that puts a text into a password field."""
        match command:
            case TypeStep() if _names_a_password(command.target or _tapped(previous)):
                return command.model_copy(update={"text": self._extract("TYPED_PASSWORD", command.text)})
            case SetValueStep() if _names_a_password(command.target):
                return command.model_copy(update={"value": self._extract("TYPED_PASSWORD", command.value)})
            case CompoundStep(parts=parts):
                return CompoundStep(parts=tuple(map(self._typing, parts, (previous, *parts))))
            case EitherStep() if (usual := self._typing(command.usual, previous)) != command.usual:
                return usual  # No button has a password in its name.
        return command

    def _source(self, command: Any) -> Any:
        """Rewrite an HTTP call or a `set` step."""
        match command:
            case HttpRequest():
                changes = {"headers": self._in_fields(command.headers), "json_body": self._in_fields(command.json_body)}
                return command.model_copy(update=changes)
            case TotpCode():
                return TotpCode(secret=self._extract("TOTP_KEY", command.secret))
            case SetVariable(source=LiteralValue(text=text), secret=True, pattern=None):
                source = LiteralValue(text=self._extract(f"GIVEN_{command.name.upper()}", text))
                return command.model_copy(update={"source": source})
            case SetVariable():
                return command.model_copy(update={"source": self._source(command.source)})
        return command
