"""Keeps secret values out of all that is written down or sent to a model."""

import html
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, quote_plus


def _pattern(value: str) -> str:
    """The value as apps echo it: encoded for a URL, a page or JSON, or regrouped like a card number."""
    spellings = {value, quote(value), quote(value, safe=""), quote_plus(value), html.escape(value)}
    spellings |= {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1], value.replace('"', '\\"')}
    patterns = [re.escape(spelling) for spelling in sorted(spellings, key=len, reverse=True)]
    if bare := re.sub(r"[\s-]", "", value):
        patterns.append(r"[\s-]{0,3}".join(map(re.escape, bare)))
    return "|".join(patterns)


class Secrets:
    """A secret is replaced by `${ITS_NAME}`, which is also how a model asks to type it."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values: dict[str, str] = {}
        self._finder: re.Pattern[str] | None = None
        self._order: list[str] = []
        for name, value in (values or {}).items():
            self.add(name, value)

    def __bool__(self) -> bool:
        return self._finder is not None

    def __repr__(self) -> str:
        return f"Secrets({', '.join(self.names)})"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._values.values()))

    def add(self, name: str, value: str) -> None:
        """An earlier value under the same name stays masked."""
        if not value.strip():
            return
        self._values[value] = name
        self._order = sorted(self._values, key=len, reverse=True)
        # A name that already stands in for its value is matched first, so masking twice changes nothing.
        masked = "|".join(re.escape(f"${{{name}}}") for name in self.names)
        self._finder = re.compile("|".join([f"(?-i:{masked})", *(f"({_pattern(v)})" for v in self._order)]), re.I)

    def mask(self, text: str) -> str:
        if self._finder is None:
            return text
        return self._finder.sub(
            lambda found: (
                f"${{{self._values[self._order[found.lastindex - 1]]}}}" if found.lastindex else found.group()
            ),
            text,
        )

    def mask_all(self, data: Any, keep: frozenset[str] = frozenset()) -> Any:
        """Mask every text in JSON-like data, but for the values of the keys in `keep`."""
        match data:
            case str():
                return self.mask(data)
            case dict():
                return {key: value if key in keep else self.mask_all(value, keep) for key, value in data.items()}
            case list() | tuple():
                return [self.mask_all(value, keep) for value in data]
        return data
