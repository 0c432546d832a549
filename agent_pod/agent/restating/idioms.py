"""Rewrites common ways to word an English claim in the few words that the guard knows."""

import re

from formats.phrases import QUOTED

_QUOTE = "\ue000"  # Stands for a quoted text while the claim is rewritten. No rule drops or reorders one.
_NAME = rf"(?:{_QUOTE}|(?!The |An? )[A-Z][\w'’-]*(?: (?:& )?[\w'’-]+){{0,2}}?)"
_VALUE = rf"(?:{_QUOTE}|\W?\d[\d.,]*)"
_START = r"(?:^|[,;] | and | but | while )"
_END = r"(?=[.,;]|$| and | but | while )"
_SHOWN = r"(?:shown|displayed|visible)"
_SWITCHED = r"(?:(?:turned |switched )?(?:on|off)|(?:un)?(?:checked|ticked))"
_ITEM = r"(?:[Aa]n?|[Tt]he) (?:product|item|entry)(?: named| called)?"
_ENTRY = r"(?:[Aa]n?|[Tt]he) entry(?: named| called)?"
_SECTION = r"(?:[Tt]he|[Yy]our) (?!page|screen|app|list|table|results|search|user)[a-z]+"
_ACTING = r"(?:restarting|relaunching|reopening|reloading|refreshing|sorting|searching|saving|submitting|deleting)"
_ACTION = r"(?:the|a) (?:app |page )?(?:restart|relaunch|reload|refresh|sort|search|deletion|edit)"
_OBJECT = r"(?: by| for)?(?: the (?:[A-Z]\w* )?\w+| \w+)?"  # Too short to hide a statement.
_OF_PAGE = rf"^((?:The (?:page|screen|app)|{_QUOTE}) [^,;]*?)"  # A claim about all of the screen, not one message.

_IDIOMS = tuple(
    (re.compile(pattern), plain)
    for pattern, plain in (
        # The steps before the claim did this, and no screen shows it.
        (rf"^After (?:{_ACTING}{_OBJECT}|{_ACTION}), (?!and |but |while )", ""),
        (rf",? after (?:{_ACTING}(?: the (?:app|page))?|{_ACTION}){_END}", ""),
        # Being there.
        (r"\b(?:shows up|turns up)\b", "appears"),
        (r"\bcan be seen\b", "is visible"),
        (r"^(?:You|The user) can see\b", "The page shows"),
        (r"\bstays\b", "remains"),
        (r"\b(is|are)( still| now| both)* in (?=the |your )", r"\1 listed in "),
        (r"\bis one of the results\b", "is among the results"),
        (r"\b(?:(?<=[Tt]otal )comes to|updates to|has (?:updated|changed) to)(?= \W?\d)", "is"),
        (r"\b(page|screen|app) (still |now )?(?:reports|mentions)\b", r"\1 \2says"),
        (rf"\b(page|screen) (still |now )?contains(?= {_QUOTE})", r"\1 \2says"),
        # Being gone.
        (rf"(?<=\w) any ?more{_END}", ""),
        (rf"({_START}(?:[Tt]he )?{_NAME}) has (?:disappeared|been removed)\b", r"\1 is gone"),
        (rf"\bis gone from the (?:list|table|results){_END}", "is gone"),
        (rf"\bis not in the (?:list|table|results){_END}", "is not listed"),
        (rf"\b(anywhere|nowhere) to be (?:seen|found){_END}", r"\1"),
        (rf"^(The (?:page|screen) .*\b(?:anywhere|nowhere)) on it{_END}", r"\1"),
        (rf"{_OF_PAGE},? and never (?:mentions|says|shows)(?: the word)?(?= {_QUOTE})", r"\1, and nothing says"),
        (rf"{_OF_PAGE},? (?:with|and there is) no mention of(?: the word)?(?= {_QUOTE})", r"\1, and nothing says"),
        # Words that only say what a name is.
        (rf"\b{_ENTRY} (?={_NAME} (?:is (?:still |now )?listed|appears in)\b)", ""),
        (rf"\b(includes?|lists|contains?) (?:{_ENTRY}|the title|the name)(?= [A-Z{_QUOTE}])", r"\1"),
        # A section's own title says what its entries are. Elsewhere, the screen must say that a name is a product.
        (rf"\b{_ITEM} (?={_NAME} (?:is (?:still |now )?listed|appears) in {_SECTION}{_END})", ""),
        (rf"\b({_SECTION} (?:includes|lists|contains)) {_ITEM}(?= [A-Z{_QUOTE}])", r"\1"),
        (rf"^There is an? (?:row|entry) for ({_NAME}) (?:showing|with)(?= {_VALUE})", r"\1 is listed with"),
        (rf"^(?:An?|The) (?:row|entry) for ({_NAME}) (?:is {_SHOWN}|appears)\b", r"\1 is listed"),
        (rf"\b((?:[Aa]n?|[Tt]he) \w+) (?:named|called)(?= [A-Z{_QUOTE}])", r"\1"),
        (rf"\b(switch|toggle|checkbox) for ({_NAME})(?= is )", r"\2 \1"),
        (rf" (?:setting|option)(?= (?:is|remains)(?: still| now)? {_SWITCHED}{_END})", ""),
        # Pages.
        (rf"\b(page|screen) (?:titled|headed) ({_QUOTE})", r"\2 \1"),
        (rf"^(?:The user is|The user lands|We are|I am) on (the {_QUOTE} (?:page|screen)){_END}", r"\1 is shown"),
        # A value beside its subject.
        (r"(\d \w+) totall?ing(?= \W\d)", r"\1 with"),
        (rf"\bwith ({_VALUE}) (?:{_SHOWN} )?(?:beside|next to) it\b", r"with \1"),
        (rf",? and (?:its row shows ({_VALUE})|({_VALUE}) is {_SHOWN} (?:beside|next to) it){_END}", r" with \1\2"),
        (rf",? with ({_VALUE}) {_SHOWN} (beside|next to)\b", r", and \1 is shown \2"),
    )
)


def without_idioms(claim: str) -> str:
    """The claim in plainer words that ask for the same. Its quoted texts stay as they are."""
    if _QUOTE in claim:
        return claim
    quotes = (found[0] for found in QUOTED.finditer(claim))
    text = QUOTED.sub(_QUOTE, claim)
    for pattern, plain in _IDIOMS:
        text = pattern.sub(plain, text)
    return re.sub(_QUOTE, lambda _: next(quotes), text)
