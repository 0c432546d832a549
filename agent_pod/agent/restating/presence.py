"""Decides whether a screen shows a text, a message, a count or an amount."""

import re
from collections.abc import Sequence
from decimal import Decimal

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.finding import Finding, differs, shown
from agent_pod.agent.restating.guard import spell
from agent_pod.agent.restating.lines import Line
from agent_pod.agent.restating.messages import is_the_message
from agent_pod.agent.restating.search import FactSearch
from agent_pod.agent.restating.words import TextKey, has_currency, has_run, is_amount, numbers_of, shape_of, text_key
from formats.text import affirms

_ANOTHER_PRICE = re.compile(r"\d[.,]\d\d\b|% off\b|\bprice\b", re.IGNORECASE)
# Under such a title, an amount is a charge, a sum or money that someone has.
_NO_PRODUCT = re.compile(
    r"\b(shipping|delivery|postage|tax|taxes|vat|fee|charge|tip|deposit|discount|saving|saved?|refund|credit|reward"
    r"|(sub)?total|due|owed?|paid|payment|bill|invoice|receipt|order|basket|cart|checkout|summary"
    r"|balance|account|wallet|budget|limit|earning|your?|my)s?\b",
    re.IGNORECASE,
)
_AFTER_A_COUNT = ("found", "of", "where", "sorted", "match", "matching", "total")


def find_presence(search: FactSearch) -> Finding | None:
    lines = search.lines
    is_statement = any(word.plain in vocabulary.COPULAS for word in search.fact.text)
    if search.quoted and (search.fact.is_message or search.says(vocabulary.SAYING_VERBS | vocabulary.MESSAGE_NOUNS)):
        return shown(search.fitting([line for line in lines.all if _says_it(search, line)]), search.text)
    if is_amount(search.key) and not search.quoted:
        return _amount(search)
    if isinstance(search.key[0], Decimal) and len(search.key) > 1:
        return _count(search, search.key, search.text)
    if search.says(vocabulary.LIST_VERBS | vocabulary.LIST_NOUNS) or "results" in text_key(spell(search.fact.place)):
        return _listed(search)
    found = search.fitting(lines.saying(search.key))
    if search.roles:  # "The Billing tab is shown" may mean that it is open.
        return shown([line for line in found if line.element.role != "tab" or line.element.selected])
    if search.is_screens_name():
        return shown([line for line in found if lines.is_page_title(line)])
    if search.quoted:
        return shown([line for line in found if not lines.is_chip(line)])
    if numbers_of(search.key) and (is_statement or not search.text[0].isupper()):
        alike = [line for line in search.fitting(lines.all) if shape_of(line.key) == shape_of(search.key)]
        return _one_reading([line for line in alike if not line.element.clickable], search.key)
    if is_statement:
        return shown([line for line in found if not (line.element.clickable or lines.may_be_label(line))])
    # A bare word, as in "the total is shown", may be a label with nothing beside it.
    is_name = search.text[0].isupper() and search.fact.of_screen
    if is_name or search.fact.place:
        return _listed(search)
    is_name = search.text[0].isupper() and _names_one_item(search)
    return shown([line for line in search.items() if lines.has_number_beside(line)]) if is_name else None


def _says_it(search: FactSearch, line: Line) -> bool:
    """Whether the line says the quoted text. "Mark as paid" on a button does not say "paid"."""
    if not affirms(line.text, search.text) or search.is_in_doubt(line):
        return False
    if search.fact.is_message and not search.roles:
        return is_the_message(line, search.text, search.lines, search.before)
    return bool(search.roles) or not line.is_control or line.key == search.key


def _amounts(search: FactSearch) -> list[Line]:
    return search.fitting([line for line in search.lines.all if has_currency(line.key) and not line.is_toast])


def _amount(search: FactSearch) -> Finding | None:
    """An amount with no subject. In "the balance shows $5", that place must have no other."""
    amounts = _amounts(search)
    if search.says(vocabulary.LIST_NOUNS | vocabulary.MESSAGE_NOUNS) or (search.fact.place and len(amounts) > 1):
        return None
    return shown([line for line in amounts if line.key == search.key])


def find_price(search: FactSearch) -> Finding | None:
    """An amount that the claim calls "the price". It must follow the page's title, and have no rival."""
    lines, amounts = search.lines, _amounts(search)
    if search.fact.state != "visible" or not is_amount(search.key) or search.says({"amount"}) or len(amounts) != 1:
        return None
    [amount] = amounts
    if amount.is_control or not lines.follows_page_title(amount) or any(o.is_words for o in lines.row_of(amount)):
        return None
    if _NO_PRODUCT.search(lines.all[lines.all.index(amount) - 1].text):
        return None
    others = [line.text for line in lines.all if line.element is amount.element and line is not amount]
    others += [f"{e.text} {e.value or ''}" for e in lines.screen.elements if e is not amount.element]
    if any(has_currency(text_key(text)) or _ANOTHER_PRICE.search(text) for text in others):
        return None
    if amount.key == search.key:
        return shown(amounts)
    return differs(amount) if shape_of(amount.key) == shape_of(search.key) and search.is_all_there() else None


def _listed(search: FactSearch) -> Finding | None:
    """A name in lower case may be a label, as in "the delivery date". So something must stand beside it."""
    is_name = search.quoted or search.text[0].isupper()
    items = [line for line in search.items() if is_name or line.element.clickable or search.lines.row_of(line)]
    return shown(items) if _names_one_item(search) else None


def _names_one_item(search: FactSearch) -> bool:
    """Whether the text is a name. "The price" and "Products" are kinds of thing, and may be mere headings."""
    if search.quoted:
        return True
    is_plural = search.text.endswith("s") and search.fact.next_word not in ("is", "was", "has")
    return not is_plural and (search.text[0].isupper() or (len(search.key) > 1 and search.is_apps_word))


def _count(search: FactSearch, key: TextKey, words: str) -> Finding | None:
    """A number and its unit, such as "2 rows", which may begin a longer line."""
    lines = search.fitting([line for line in search.lines.all if not line.element.clickable])
    alike = [line for line in lines if numbers_of(line.key[:1]) and line.key[1 : len(key)] == key[1:]]
    # "2 rows deleted" and "10 rows per page" say something else.
    alike = [line for line in alike if len(line.key) == len(key) or _goes_on_a_count(line.key[len(key) :])]
    elsewhere = [line for line in lines if line not in alike and has_run(_singular(line.key), _singular(key))]
    finding = _one_reading(alike, key, words)
    return finding if finding and all(finding.holds and has_run(line.key, key) for line in elsewhere) else None


def _singular(key: TextKey) -> TextKey:
    """The key with all numbers alike, and "items" like "item"."""
    return tuple(part.removesuffix("s") if isinstance(part, str) else part for part in shape_of(key))


def _goes_on_a_count(rest: TextKey) -> bool:
    return rest[0] in _AFTER_A_COUNT or (has_currency(rest) and len(rest) == 2)


def _one_reading(alike: Sequence[Line], key: TextKey, words: str = "") -> Finding | None:
    """What lines that begin like the key, but for their numbers, say of it. Nothing, if they disagree."""
    readings = {line.key[: len(key)] for line in alike}
    is_labelled = any(isinstance(part, str) and part.isalpha() for part in key)
    if len(readings) != 1 or not is_labelled:
        return None
    return shown(alike, words) if readings == {key} else differs(alike[0])
