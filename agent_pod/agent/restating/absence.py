"""Decides whether a text is surely not on a screen, which proves an absence and refutes a presence."""

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.finding import Finding, differs
from agent_pod.agent.restating.guard import spell
from agent_pod.agent.restating.lines import Line
from agent_pod.agent.restating.messages import has_new_content, has_new_message, has_similar_text
from agent_pod.agent.restating.search import FactSearch
from agent_pod.agent.restating.words import has_run, numbers_of, plural_of, text_key
from agent_pod.steps.predicates import names
from formats.text import contains_words
from protocol.predicates import Match


def find_absence(search: FactSearch) -> Finding | None:
    if not (search.quoted or search.says(vocabulary.LIST_VERBS | {"gone"}) or search.text[0].isupper()):
        return None
    if search.is_screens_name():
        return None
    if search.says({"gone"}) and search.says({"has", "have"}) and search.says({"in", "on"}):
        return None  # "Train has gone in the basket" says that it is there.
    if items := search.items():
        item = items[0]
        is_title = _is_about_a_list(search) and search.lines.is_page_title(item)
        is_plain = item.element.role != "heading" or (search.quoted and not is_title)
        if not is_plain or search.lines.is_marked_removed(item) or _may_be_another_rows(search, item):
            return None
        return Finding(False, (item.element,), found=f'"{item.text}" is there')
    mentions = search.fitting([line for line in search.lines.all if contains_words(line.text, search.text)])
    if mentions and search.quoted and not (search.fact.place or search.roles or _is_about_a_list(search)):
        is_open = search.is_in_doubt(mentions[0]) or _may_be_another_rows(search, mentions[0])
        return None if is_open else differs(mentions[0])
    if (_is_about_a_list(search) or not search.quoted) and not _is_where_it_was(search):
        return None
    if not _is_about_a_list(search) and _has_plural(search):
        return None  # "2 errors" mentions "error".
    is_absent = _is_nowhere(search, search.text) and not _may_be_reworded(search)
    return Finding(True, match=Match(text=search.text)) if is_absent else None


def find_missing(search: FactSearch) -> Finding | None:
    value = search.fact.value
    if value and not any(numbers_of(text_key(spell(value)))):
        return None  # The words may say that it is gone: "Train has disappeared", or "is listed 0 times".
    if not (search.quoted or _is_called_an_entry(search)) or _has_plural(search):
        return None
    if _is_nowhere(search, search.text) and not _may_be_reworded(search):
        return Finding(False, found=f'"{search.text}" is not on the screen')
    return None


def find_garbled(search: FactSearch) -> Finding | None:
    """A refutation, if the screen has the text, or the value beside it, only in a garbled form."""
    lines, value = search.lines, spell(search.fact.value)
    numbers = numbers_of(text_key(value))
    if numbers and not any(numbers):
        return None
    # A value in words may ask for just that: "Café is shown without its accent".
    if value and not numbers:
        words, line = value, lines.garbling(value, search.fact.value[0].quoted)
        beside = [
            other for subject in lines.saying(search.key) for other in lines.row_of(subject) or lines.card_of(subject)
        ]
        line = line if line in beside else None
    else:
        words, line = search.text, lines.garbling(search.text, search.is_apps_word and not lines.has_pages)
    texts = [text for element in lines.screen.elements for text in names(element)]
    if not line or line.text == search.text or any(contains_words(text, words) for text in texts):
        return None
    return differs(line) if search.is_all_there() else None


def _has_plural(search: FactSearch) -> bool:
    return any(has_run(line.key, plural_of(search.key)) for line in search.lines.all)


def _may_be_another_rows(search: FactSearch, line: Line) -> bool:
    """Whether the line may be beside the point, as Train's is in: Lunch is shown with no "Overdue"."""
    is_local = search.says({"with"}) and not search.says({"anywhere"})
    lines = search.lines
    return is_local and not line.is_toast and any((lines.record_of(line), lines.row_of(line), lines.card_of(line)))


def _may_be_reworded(search: FactSearch) -> bool:
    """Whether the quoted text may be the tester's words for something that the screen says."""
    is_name = search.roles or search.fact.value or (_is_about_a_list(search) and not search.fact.is_message)
    if is_name or search.screens_with_it or search.says(vocabulary.VERBATIM):
        return False
    is_said = search.fact.is_message or (search.says(vocabulary.SAYING_VERBS) and search.fact.state == "visible")
    if is_said and not numbers_of(search.key) and has_new_message(search.lines, search.before):
        return True
    if search.is_screens_name() and has_new_content(search.lines, search.before):
        return True
    return has_similar_text(search.key, search.lines, search.before)


def _is_about_a_list(search: FactSearch) -> bool:
    return search.says(vocabulary.LIST_VERBS - {"contain", "contains"} | vocabulary.LIST_NOUNS | {"gone"})


def _is_where_it_was(search: FactSearch) -> bool:
    """Whether most of this screen was on one that had the text. Its absence from a sign-in page is no proof."""
    keys = {line.key for line in search.lines.all if not search.lines.is_furniture(line)}
    return any(2 * len(keys.intersection(screen)) >= len(keys) > 0 for screen in search.screens_with_it)


def _is_called_an_entry(search: FactSearch) -> bool:
    """Whether the clause puts the text in a list. In "the report lists 3 expenses", it is the list's own name."""
    if search.is_screens_name() or search.fact.next_word in ("lists", "holds", "contains", "includes"):
        return False
    if search.says(vocabulary.LIST_VERBS | {"row"}):
        return True
    lines = search.lines
    has_list = any(lines.record_of(line) for line in lines.all if lines.is_under(line, search.headings))
    return has_list and search.says({"in"}) and search.text[0].isupper()


def _is_nowhere(search: FactSearch, words: str) -> bool:
    """Whether the app's own words are nowhere on a screen that can be read in full."""
    screen = search.lines.screen
    if not (search.is_apps_word and search.is_all_there()):
        return False
    if search.lines.may_say(search.key) or ((_is_about_a_list(search) or not search.quoted) and search.lines.has_pages):
        return False
    texts = [text for element in (*screen.elements, *search.out_of_sight) for text in names(element)]
    return not any(contains_words(text, words) or has_run(text_key(text), search.key) for text in texts)
