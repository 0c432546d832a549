"""When two texts are the same, and when one contains another."""

import unicodedata
from functools import lru_cache

import regex

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛`´", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
    | {"…": "...", "：": ":", "＊": "*"}
)
_INVISIBLE = regex.compile(r"[\p{Cf}\ufe0e\ufe0f]")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}_]--[{_UNSPACED}]]"
# A word runs through an apostrophe, and a number through its separators: "don't", "5.99", "1,000", "12:30".
_TOKEN = regex.compile(
    rf"(?:(?<![\w.])\.(?=\d))?{_LETTER}+(?:(?:(?<=\d)[.,:](?=\d)|(?<=\p{{L}})'(?=\p{{L}})){_LETTER}+)*|\S",
    regex.VERSION1,
)
# What makes a number at the edge of a match part of another one: a minus sign, or thousands set off by a space.
_GROUPS_BEFORE = r"(?<=(?<![\w.,:/+)-]|[\d)]\s)\d{1,3}(?:[^\S\n]\d{3})*"
_GROUPS_AFTER = r"(?:[^\S\n]\d{3})*(?![\d:/-]|[^\S\n]\d)"
_NUMBER_BEGAN = regex.compile(
    rf"(?<=(?<![\w)%])-\p{{Sc}}?)(?=\p{{Sc}}?\d)|{_GROUPS_BEFORE}[^\S\n])(?=\d{{3}}{_GROUPS_AFTER})"
)
_NUMBER_GOES_ON = regex.compile(rf"{_GROUPS_BEFORE})[^\S\n]\d{{3}}{_GROUPS_AFTER}")
# Emoji and arrows beside a label. A cross or an empty box before it says "no", and is not one of these.
_ORNAMENT = regex.compile(
    r"[[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\p{Co}←-⇿⟰-⟿⬀-⬍➔-➾▲-◅‹›❮❯✓•·]"
    r"--[❌❎✖✗✘🚫⛔☐]]",
    regex.VERSION1,
)
_DENIAL = regex.compile(r"\b(?:not|no|never|cannot|\w+n't)\b(?: (?:be|been|being|get|have|yet|longer|\w+ly)\b)*")
MAX_DENIAL_WORDS = 6
MAX_LABEL_LENGTH = 10_000
_LOADING_SIGN = regex.compile(
    r"(?!.*(?:fail|error|wrong|unable|could ?n|\bnot\b|denied|declined|timed out|stopped|complete|done))"
    r"(?:(?:loading|please wait|just a (?:moment|second)|one moment)\b.{0,30}"
    r"|\p{L}+ing(?<!thing|warning|missing)\b.{0,30}(?:…|\.\.\.|\d ?%)"
    r"|(?:saving|sending|submitting|processing|searching|uploading|checking|verifying|connecting|preparing|fetching"
    r"|validating|creating|updating|deleting|confirming|calculating|signing in|logging in)(?: \p{Ll}+){0,3})",
    regex.IGNORECASE,
)


def without_invisible(text: str) -> str:
    """Without the characters of no width, such as a soft hyphen. Those that shape a word or an emoji stay."""
    return _INVISIBLE.sub(lambda found: found[0] if found[0] in "\u200c\u200d\ufe0e\ufe0f" else "", text)


def normalize_text(text: str) -> str:
    """Without the differences of case and typography that a reader does not notice."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).translate(_PLAIN).casefold()


@lru_cache(maxsize=16384)
def label_key(text: str) -> tuple[str, ...]:
    """Equal for texts that differ only in case, spacing, or a trailing colon or star."""
    tokens: list[str] = _TOKEN.findall(normalize_text(text))
    # A row of stars is a rating.
    while len(tokens) > 1 and tokens[-1] in (":", "*") and tokens[-2:] != ["*", "*"]:
        tokens.pop()
    return tuple(tokens)


@lru_cache(maxsize=16384)
def _plain_key(text: str) -> tuple[str, ...]:
    """The label's key without its ornaments and a final full stop."""
    tokens = list(label_key(text))
    if not any(token[0].isalpha() for token in tokens):
        return tuple(tokens)
    if tokens[-1] == "." and tokens[-2] != ".":
        tokens.pop()
    while _ORNAMENT.fullmatch(tokens[0]) or (tokens[0] in "+<" and tokens[1][0].isalpha()):
        del tokens[0]
    while _ORNAMENT.fullmatch(tokens[-1]) or (tokens[-1] in ">×" and tokens[-2][-1].isalpha()):
        tokens.pop()
    return tuple(tokens)


def identical_text(one: str, other: str) -> bool:
    """Whether two texts differ only in case, spacing, or a trailing colon or star."""
    return label_key(one) == label_key(other)


def same_text(one: str, other: str) -> bool:
    """As `identical_text`, but one of the two may also have ornaments or a final full stop: "🛒 Checkout →"."""
    if abs(len(one) - len(other)) > MAX_LABEL_LENGTH:
        return False
    return label_key(one) in (label_key(other), _plain_key(other)) or _plain_key(one) == label_key(other)


def affirms(text: str, words: str) -> bool:
    """Whether the text contains the words with no "not" or the like before them."""
    phrases = [denial[0].split() for denial in _DENIAL.finditer(normalize_text(text))]
    # The words may begin anywhere in "not yet been".
    denials = {" ".join(phrase[:end]) for phrase in phrases for end in range(1, min(len(phrase), MAX_DENIAL_WORDS) + 1)}
    return contains_words(text, words) and not any(contains_words(text, f"{denial} {words}") for denial in denials)


def stands_alone(part: str, text: str) -> bool:
    """Whether a marked-up part of a text reads as a text of its own, as "Inbox" does in "Inbox 3".

    It does not if words run on into it or out of it, as in "Not paid" and "3 items".
    """
    before, found, after = text.partition(part)
    if not found or not any(character.isalnum() for character in part):
        return False
    before = before.rpartition("\n")[2]
    after = after.partition("\n")[0]
    runs_in = before[-1:].strip(" :") or (before.rstrip()[-1:].isalpha() and part[0].isalpha())
    next_letter = after.lstrip()[:1]
    runs_out = after[:1].strip(" :,.") or next_letter.islower() or (next_letter.isalpha() and part[-1].isalpha())
    return not (runs_in or (runs_out and not part.endswith(":"))) and affirms(text, part)


def contains_words(text: str, words: str) -> bool:
    """Whole words and whole numbers only: "5" is not in "5.99" or "-5". Nothing contains the empty text."""
    wanted: list[str] = _TOKEN.findall(normalize_text(words))
    folded = normalize_text(text)
    if not wanted or wanted[0] not in folded:
        return False
    found = list(_TOKEN.finditer(folded))
    tokens = [token.group() for token in found]
    return any(
        tokens[start : start + len(wanted)] == wanted
        and not _NUMBER_BEGAN.match(folded, found[start].start())
        and not _NUMBER_GOES_ON.match(folded, found[start + len(wanted) - 1].end())
        for start in range(len(tokens) - len(wanted) + 1)
    )


def is_loading_sign(text: str) -> bool:
    """Whether the text says that the app is at work: "Loading", "Saving your order…", "Uploading 40%"."""
    return bool(_LOADING_SIGN.fullmatch(text.strip()))


def one_line(text: str, limit: int | None = None) -> str:
    """For messages and lists. Mask secrets first: a cut one is no longer recognised."""
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"
