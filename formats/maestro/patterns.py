"""A selector's text as Maestro reads it: a Java regular expression over the whole text, or else that very text."""

import math
import re
from functools import lru_cache

import regex

from protocol.errors import BadInput

MATCH_SECONDS = 1
MAX_REPEATS = 100_000
_FLAGS = regex.IGNORECASE | regex.DOTALL | regex.MULTILINE | regex.VERSION1
_TOKEN = re.compile(
    r"\\Q(?P<quoted>.*?)(?:\\E|\Z)|\\x\{(?P<code>[0-9a-fA-F]{1,5})\}|\\k(?P<group><\w+>)"
    r"|\\[pPN]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])+\]|(?P<brace>\{(?!\d+(?:,\d*)?\}))",
    re.S,
)
_SPACES = re.compile("[ \xa0\u2009\u202f]+")
# Java may well understand these, and to take them for plain text would let an assertNotVisible pass.
_UNSUPPORTED_SYNTAX = ("bad escape", "unknown property", "unknown extension", "unknown flag", "bad inline flags")


def _from_java(token: re.Match[str]) -> str:
    if token["quoted"] is not None:
        return regex.escape(token["quoted"])
    if token["code"]:
        return regex.escape(chr(int(token["code"], 16)))
    return rf"\g{token['group']}" if token["group"] else token[0]


def check_repeats(pattern: str) -> None:
    """Refuse a pattern that would fill the memory, since compiling unrolls counted repeats."""
    counts = [int(count[:9]) for count in re.findall(r"\{0*(\d+)", pattern)]
    nested = re.search(r"[)}]\{\d", pattern)
    if (math.prod(max(1, count) for count in counts) if nested else sum(counts)) > MAX_REPEATS:
        raise BadInput(f"The pattern /{pattern}/ repeats a part more than {MAX_REPEATS:,} times.")


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    check_repeats(pattern)
    # Java rejects a stray brace. Here "{e}" would ask for a fuzzy match.
    if not any(token["brace"] for token in _TOKEN.finditer(pattern)):
        try:
            return regex.compile(_TOKEN.sub(_from_java, pattern), _FLAGS)
        except regex.error as error:
            if any(lack in str(error) for lack in _UNSUPPORTED_SYNTAX):
                remedy = r"Put plain text between \Q and \E."
                raise BadInput(f"The pattern /{pattern}/ is not supported: {error}.", remedy) from None
        except RecursionError:
            raise BadInput("The pattern nests too deeply.") from None
    return regex.compile(regex.escape(pattern), _FLAGS)


def matches_pattern(pattern: str, text: str) -> bool:
    """A screen's texts have plain single spaces, whatever the app used, so the pattern is also tried with those."""
    try:
        return any(
            wanted == spelling or compile_pattern(wanted).fullmatch(spelling, timeout=MATCH_SECONDS)
            for wanted in {pattern, _SPACES.sub(" ", pattern).strip(" ") or pattern}
            for spelling in {text, text.replace("\n", " ")}
        )
    except TimeoutError:
        raise BadInput(f"The pattern /{pattern}/ takes too long to match.", "Make it simpler.") from None
