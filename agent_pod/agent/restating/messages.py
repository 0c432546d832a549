"""Tells a quoted message from a text that only has its words, and a missing one from one that is worded otherwise."""

import re
from collections.abc import Collection

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.lines import Line, ScreenLines
from agent_pod.agent.restating.words import TextKey, numbers_of, text_key
from formats.text import is_loading_sign, label_key

STEM_LETTERS = 4  # "Failed" and "failure" share this many.
MIN_SENTENCE_WORDS = 3
_SENTENCE_END = re.compile(r"(?<=[.!])\s+")
_REMARK = re.compile(r"[.!]$|\b(thank|wrong|invalid|incorrect|fail|error|denied|declined)", re.IGNORECASE)
_SMALL_WORDS = vocabulary.PREPOSITIONS | {"and", "or", "to", "by", "from", "you", "we", "it", "this", "no", "not"}


def is_the_message(line: Line, quote: str, lines: ScreenLines, before: Collection[TextKey]) -> bool:
    """Whether a line that has the quoted words is that message. `before` is the screen that was last acted on.

    "Saved" is the message of neither "Saved items appear here" nor a menu's "Saved".
    """
    key = text_key(quote)
    words = [word for word in label_key(quote) if word.isalnum()]
    sentences = [text_key(sentence) for sentence in _SENTENCE_END.split(line.text)]
    is_stated = not vocabulary.COPULAS.isdisjoint(words) or any(sentence[-len(key) :] == key for sentence in sentences)
    if line.is_toast:
        return is_stated
    if lines.is_furniture(line) or lines.labels_a_control(line) or lines.may_be_label(line):
        return False
    is_new = line.key not in before
    if key == line.key or key in sentences:
        is_name = line.element.role == "heading" or lines.record_of(line) or any(o.is_words for o in lines.row_of(line))
        return not is_name and (is_new or (len(words) > 1 and line.text.endswith((".", "!"))))
    # More than a subject before the words may take them back: "Tap Pay to get your order placed".
    is_main_clause = any(key in (sentence[: len(key)], sentence[1 : len(key) + 1]) for sentence in sentences)
    return is_stated and is_main_clause and is_new and len(words) > 1 and line.element.role != "heading"


def has_similar_text(key: TextKey, lines: ScreenLines, before: Collection[TextKey]) -> bool:
    """Whether a line may say the same in other words, since it has the key's numbers and one of its words."""
    stems = _stems(key)
    for line in _prose(lines):
        own = _stems(line.key)
        if numbers_of(key):
            if set(numbers_of(key)) <= set(line.key) and own:
                return True
        # One word is a title or a label, as in "Report" and "Order #12", unless it has just come up by itself.
        elif own & stems and (len(own) > 1 or not (line.key in before or numbers_of(line.key))):
            return True
    return False


def has_new_message(lines: ScreenLines, before: Collection[TextKey]) -> bool:
    """Whether the last action brought up a toast or a sentence, or a remark on a screen that it left as it was."""
    new = [line for line in _prose(lines) if line.key not in before and _stems(line.key)]
    is_same_screen = 2 * sum(line.key in before for line in lines.all) > len(lines.all)
    return any(is_same_screen or line.is_toast or _is_sentence(line.text) for line in new)


def has_new_content(lines: ScreenLines, before: Collection[TextKey]) -> bool:
    """Whether more than a title has come up. A password field makes a "Login" page, whatever its title is."""
    return any(line.key not in before and not lines.is_page_title(line) for line in lines.all)


def _is_sentence(text: str) -> bool:
    return len(text.split()) >= MIN_SENTENCE_WORDS or bool(_REMARK.search(text))


def _prose(lines: ScreenLines) -> list[Line]:
    """The lines that are no sign of loading and no control, and do not repeat one, as a field's label does."""
    controls = {text_key(element.text) for element in lines.current if element.clickable}
    return [
        line for line in lines.all if (line.is_toast or line.key not in controls) and not is_loading_sign(line.text)
    ]


def _stems(key: TextKey) -> set[str]:
    words = (part for part in key if isinstance(part, str) and part[0].isalpha() and part not in _SMALL_WORDS)
    return {word[:STEM_LETTERS] for word in words}
