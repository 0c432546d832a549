"""Masks secret values in everything that is written down or sent to a model."""

import base64
import binascii
import html
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote_plus, unquote

MIN_EMBEDDED_LENGTH = 6  # A shorter secret turns up inside other words by chance, so it must stand alone.
MIN_DISTINCTIVE_LENGTH = 4

_SECRET_NAME = re.compile(
    r"PASSWORD|PASSWD|PASSPHRASE|PASSCODE|(^|[_-])(PASS|PWD|PW|SECRET|TOKEN|KEY|APIKEY|PIN)\d*([_-]|$)", re.I
)
# Tests use these as passwords, and steps use them to name the field.
_FIELD_WORDS = frozenset({"password", "passcode", "passphrase", "pass", "secret", "token", "login", "test", "user"})
_BAD_PASSWORDS = frozenset({"wrong", "invalid", "incorrect"})  # A test that types one says so in its name too.
_TYPED = re.compile(r"""\b(?:type|enter|with) ["“'‘]$""", re.I)
_BASIC_AUTH = re.compile(r"(?<=\bBasic )[A-Za-z0-9+/]{3,}={0,2}")
_BASE64_SIGNS = {"+": "(?:[+-]|%2[Bb])", "/": r"(?:[/_]|%2[Ff]|\\/)"}


def looks_secret(name: str) -> bool:
    """Whether a variable's name, such as ADMIN_PWD or apiKey, says that its value is a secret."""
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def _encodings(character: str) -> str:
    """A pattern for one character. Apps encode some characters of a text and not others, for a URL, HTML or JSON."""
    if character.isascii() and character.isalnum():
        return character
    ways = {character, quote_plus(character, errors="replace"), html.escape(character), f"&#{ord(character)};"}
    ways |= {json.dumps(character)[1:-1], f"\\{character}"}
    # An address inside an address is encoded again: @ becomes %40, and then %2540.
    percent = "".join(f"%(?:25)*{byte:02X}" for byte in character.encode(errors="replace"))
    encoded_plus = ["%(?:25)*2B"] if character == " " else []
    return f"(?:{'|'.join([percent, *encoded_plus, *map(re.escape, sorted(ways, key=len, reverse=True))])})"


def _base64_patterns(value: str) -> Iterator[str]:
    """Patterns for the value inside Base64, at each of the three offsets that the bytes before it can give."""
    data = value.encode(errors="replace")
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        first = -(-offset * 4 // 3)
        end, spare_bits = divmod((offset + len(data)) * 8, 6)
        certain = "".join(_BASE64_SIGNS.get(character, character) for character in encoded[first:end])
        shared = r"[\w+/-]?"  # A character that also holds bits of a neighbouring byte.
        yield f"{shared if offset else ''}(?-i:{certain}){shared if spare_bits else ''}(?:=|%3D){{0,2}}"


def _standing_alone(value: str, pattern: str) -> str:
    """Match only where no letter continues a letter of the value, and no digit a digit."""

    def kind(character: str) -> str:
        return "[0-9]" if character.isdigit() else "[a-z]" if character.isalpha() else "(?!)"

    after_escape = r"(?<=%[0-9a-f]{2})|(?<=%25[0-9a-f]{2})|(?<=\\[nrt])"
    return f"(?:(?<!{kind(value[0])})|{after_escape})(?:{pattern})(?!{kind(value[-1])})"


def _pattern(value: str) -> str:
    """A pattern for the value as apps echo it: encoded, decoded, or regrouped like a card number."""
    bare = re.sub(r"[\s-]", "", value) or value
    spellings = ["".join(map(_encodings, text)) for text in dict.fromkeys((value, unquote(value)))]
    pattern = "|".join([*spellings, r"[\s-]{0,3}".join(map(re.escape, bare))])
    if len(value) < MIN_EMBEDDED_LENGTH:
        pattern = _standing_alone(value, pattern)
    return "|".join([pattern, *(_base64_patterns(value) if len(value) >= MIN_DISTINCTIVE_LENGTH else ())])


class Secrets:
    """The secret values of a run. Each is replaced by `${ITS_NAME}`, which is also how a model asks to type it."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._names: dict[str, str] = {}  # By value.
        self._finder: re.Pattern[str] | None = None
        self._longest_first: list[str] = []
        for name, value in (values or {}).items():
            self.add(name, value)

    def __bool__(self) -> bool:
        return bool(self._names)

    def __repr__(self) -> str:
        return f"Secrets({', '.join(self.names)})"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._names.values()))

    def add(self, name: str, value: str) -> None:
        """Add a secret. An earlier value under the same name stays masked."""
        if value.strip():
            self._names[value] = name
            self._finder = None

    def merge(self, other: "Secrets") -> None:
        for value, name in list(other._names.items()):
            if value not in self._names:
                self.add(name, value)

    def mask(self, text: str) -> str:
        """Mask every secret in a text that came from outside, such as a screen or a log."""
        return self._replace(text, lambda _, __: True)

    def mask_written(self, text: str) -> str:
        """Mask a step, task or name. A secret that is an ordinary word stays, unless the author means the secret.

        Replacing the word in `Type "${PASSWORD}" into "Password"` would give it away, and would break the step.
        """
        return self._replace(text, _means_the_secret)

    def mask_all(self, data: Any, keep: frozenset[str] = frozenset()) -> Any:
        """Mask every text in JSON-like data, except the values of the keys in `keep`."""
        return map_texts(data, self.mask, keep)

    def _replace(self, text: str, applies: Callable[[str, re.Match[str]], bool]) -> str:
        if not self._names:
            return text

        def placeholder(found: re.Match[str]) -> str:
            value = self._longest_first[found.lastindex - 1] if found.lastindex else None
            return f"${{{self._names[value]}}}" if value and applies(value, found) else found[0]

        return self._compiled().sub(placeholder, _BASIC_AUTH.sub(self._mask_credentials, text))

    def _mask_credentials(self, found: re.Match[str]) -> str:
        """Mask all of a Basic authorization, if its password is a secret of any length."""
        try:
            password = base64.b64decode(found[0] + "==").decode(errors="replace").partition(":")[2]
        except binascii.Error:
            return found[0]
        return f"${{{self._names[password]}}}" if password in self._names else found[0]

    def _compiled(self) -> re.Pattern[str]:
        if self._finder is None:
            self._longest_first = sorted(self._names, key=len, reverse=True)
            # A name that already stands in for its value is matched first, so masking twice changes nothing.
            masked = "|".join(re.escape(f"${{{name}}}") for name in self.names)
            values = (f"({_pattern(value)})" for value in self._longest_first)
            self._finder = re.compile("|".join([f"(?-i:{masked})", *values]), re.I)
        return self._finder


def _means_the_secret(value: str, found: re.Match[str]) -> bool:
    """Whether an author who wrote these characters spelled the secret out, and did not just use the same word."""
    is_word = value.isalpha() and len(value) <= 12
    if len(value) >= MIN_DISTINCTIVE_LENGTH and not is_word:
        return True
    before = found.string[max(0, found.start() - 8) : found.start()]
    after = found.string[found.end() : found.end() + 1]
    if found[0] != value:
        return False
    if _TYPED.search(before) and after in tuple("\"”'’"):
        return True
    is_common = value.lower() in _FIELD_WORDS | _BAD_PASSWORDS
    return len(value) >= MIN_DISTINCTIVE_LENGTH and not is_common and not after.isalpha()


def map_texts(data: Any, change: Callable[[str], str], keep: frozenset[str] = frozenset()) -> Any:
    """Change every text in JSON-like data, except the values of the keys in `keep`."""
    match data:
        case str():
            return change(data)
        case dict():
            return {key: value if key in keep else map_texts(value, change, keep) for key, value in data.items()}
        case list() | tuple():
            return [map_texts(value, change, keep) for value in data]
    return data
