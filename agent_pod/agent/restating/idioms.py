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
_ABOUT_A_NAME = rf"{_NAME} (?:is listed|has)(?: (?:with |at )?{_VALUE}(?: [a-z]+)?)?"  # "Its" can mean nothing else.
_BESIDE_IT = r"(?:(?:beside|next to) it|in its row)"
_USER = r"The (?:user|customer)"
_ARRIVES = rf"{_USER} (?:is on|lands on|reaches|is taken to)|We are on|I am on"
_BUTTON = rf"{_NAME} button"
_BUY_BUTTON = rf"(?:{_QUOTE}|(?:Buy|Add)\b[\w ]*) button"
_WAS_DONE = r"(?:was|has been) (?:successfully )?\w+ed"
_ACTING = r"(?:restarting|relaunching|reopening|reloading|refreshing|sorting|searching|saving|submitting|deleting)"
_ACTION = r"(?:the|a) (?:app |page )?(?:restart|relaunch|reload|refresh|sort|search|deletion|edit)"
_OBJECT = r"(?: by| for)?(?: the (?:[A-Z]\w* )?\w+| \w+)?"  # Too short to hide a statement.
_OF_PAGE = rf"^((?:The (?:page|screen|app)|{_QUOTE}) [^,;]*?)"  # A claim about all of the screen, not one message.

# A name that is written with its accent is found only with it.
_WITH_ITS_ACCENT = re.compile(
    r'^(?!No |.* and )("?[\w ]*[À-ÖØ-öø-ž][\w ]*?"? (?:appears|is (?:listed|shown|displayed))(?: in the \w+)?),? '
    r"(?:with (?:its|the) accent(?: intact)?|spel(?:led|t) correctly|correctly spel(?:led|t))\.?$"
)

_IDIOMS = tuple(
    (re.compile(pattern), plain)
    for pattern, plain in (
        # The steps before the claim did this, and no screen shows it.
        (rf"^After (?:{_ACTING}{_OBJECT}|{_ACTION}), (?!and |but |while )", ""),
        (rf",? after (?:{_ACTING}(?: the (?:app|page))?|{_ACTION}){_END}", ""),
        # Being there.
        (r"\b(?:shows up|turns up)\b", "appears"),
        (r"(?<=not )show up\b", "appear"),
        (r"\bcan be seen\b", "is visible"),
        (rf"\b({_SHOWN}) to the user{_END}", r"\1"),
        (rf"^(?:You can see|{_USER} (?:can see|sees))\b", "The page shows"),
        (rf"^{_USER} is told(?= {_QUOTE})", "A message says"),
        (r"^The search (?:returns|finds)(?= \d+ (?:row|result)s?\b)", "The page shows"),
        (rf"^The search (?:returns|finds)(?= (?:the )?{_NAME})", "The results include"),
        (rf"(?<=[\w{_QUOTE}]),? as well as\b", " and"),
        (r"\bis in the (on|off) position\b", r"is \1"),
        (r"\bstays\b", "remains"),
        (r"\b(is|are)( still| now| both)* in (?=the |your )", r"\1 listed in "),
        (r"\bis one of the results\b", "is among the results"),
        (r"\b(?:(?<=[Tt]otal )(?:comes to|equals|adds up to)|updates to|has (?:updated|changed) to)(?= \W?\d)", "is"),
        (r"\b(page|screen|app) (still |now )?(?:reports|mentions)\b", r"\1 \2says"),
        (rf"\b(page|screen) (still |now )?contains(?= {_QUOTE})", r"\1 \2says"),
        # What a message says. The screen must have that very sentence.
        (
            rf"^(?:The (?:page|screen|app)|A message) (?:confirms|says)(?: that)? (the \w+ {_WAS_DONE}){_END}",
            r"The page says \1",
        ),
        (rf"^(The \w+) is (?:reported|confirmed) as ((?:successfully )?\w+ed){_END}", r"\1 was \2"),
        # Being gone.
        (rf"{_OF_PAGE},? without (?:any|the word)(?= {_QUOTE}(?: text| message)?{_END})", r"\1 with no"),
        (rf"(\d (?:rows|results)\b[^;.]*? is not) (?:among|one of) them{_END}", r"\1 listed"),
        (rf"\b(?:is|has been) filtered out{_END}", "is not listed"),
        (rf"(?<=\w) any ?more{_END}", ""),
        (rf"({_START}(?:[Tt]he )?{_NAME}) has (?:disappeared|been removed)\b", r"\1 is gone"),
        (rf"\bis gone from the (?:list|table|results){_END}", "is gone"),
        (rf"\bis (?:not in|missing from) the (?:list|table|results){_END}", "is not listed"),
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
        (
            rf"^(?:There is|The (?:list|table) has) an? (?:row|entry) for ({_NAME}),? (?:showing|with)(?= {_VALUE})",
            r"\1 is listed with",
        ),
        (rf"^(?:An?|The) (?:row|entry) for ({_NAME}) (?:is {_SHOWN}|appears)\b", r"\1 is listed"),
        (rf"\b((?:[Aa]n?|[Tt]he) \w+) (?:named|called)(?= [A-Z{_QUOTE}])", r"\1"),
        (rf"\b(switch|toggle|checkbox) for ({_NAME})(?= is )", r"\2 \1"),
        (rf" (?:setting|option)(?= (?:is|remains)(?: still| now)? {_SWITCHED}{_END})", ""),
        (rf"^The name (?={_NAME} is (?:{_SHOWN}|listed){_END})", ""),
        # Pages.
        (rf"\b(page|screen) (?:titled|headed) ({_QUOTE})", r"\2 \1"),
        (rf"^(?:{_ARRIVES}) (the {_QUOTE} (?:page|screen|step)){_END}", r"\1 is shown"),
        (rf"^([Tt]he {_QUOTE}) step(?= is {_SHOWN})", r"\1 page"),
        (rf"^The (page|screen) is titled ({_QUOTE}),? and(?= (?:shows|displays|lists)\b)", r"The \2 \1"),
        (rf"^The (page|screen) is titled ({_QUOTE}){_END}", r"The \2 \1 is shown"),
        (rf"^(The {_QUOTE} (?:page|screen)) (?:opens|loads),? and(?= (?:shows|displays|lists)\b)", r"\1"),
        # A value beside its subject.
        (r"(\d \w+),? (?:totall?ing|adding up to|(?:with|for) a total of)(?= \W\d)", r"\1 with"),
        (rf"\b(shows|displays) ({_VALUE}|{_NAME}) as (the [a-z]+){_END}", r"\1 \3 as \2"),
        (rf"^({_NAME})['’]s ([a-z]+) is(?: still| now)?(?= {_VALUE}{_END})", r"\1 has \2"),
        (
            rf"^({_ABOUT_A_NAME}),? and its ([a-z]+) is(?: still| now)?(?= (?:{_VALUE}|{_NAME}){_END})",
            r"\1 and has \2",
        ),
        (rf"\b(with|has) (?:the number )?({_VALUE}(?: and {_NAME})?) (?:{_SHOWN} )?{_BESIDE_IT}\b", r"\1 \2"),
        (
            rf"^(?:Both )?({_VALUE} and {_NAME}) (?:appear|are {_SHOWN}) (?:beside|next to) ({_NAME}){_END}",
            r"\2 shows \1",
        ),
        (rf"\b[Tt]he (?:value|number) ((?:beside|next to) {_NAME}) is ({_VALUE}){_END}", r"\2 is shown \1"),
        (rf"^({_VALUE}|{_NAME}) (?:is {_SHOWN}|appears) as the ([a-z]+(?: total)?)(?=\.?$)", r"The \2 is \1"),
        (rf"\b[Tt]he (row|result) count is(?: still| now)? ([02-9]|\d\d+){_END}", r"there are \2 \1s"),
        # Only a way to buy it shows that the page is a product's.
        (rf"^The product(?:['’]s price is| is priced at| costs)(?= \W\d.* {_BUY_BUTTON})", "The price is"),
        (
            rf"^((?:The price is|The page shows) {_VALUE}),? (?:along )?with (an? {_BUTTON}){_END}",
            r"\1, and \2 is shown",
        ),
        (rf",? and (?:its row shows ({_VALUE})|({_VALUE}) is {_SHOWN} (?:beside|next to) it){_END}", r" with \1\2"),
        (rf",? with ({_VALUE}) {_SHOWN} (beside|next to)\b", r", and \1 is shown \2"),
    )
)


def without_idioms(claim: str) -> str:
    """The claim in plainer words that ask for the same. Its quoted texts stay as they are."""
    if _QUOTE in claim:
        return claim
    claim = _WITH_ITS_ACCENT.sub(r"\1", claim)
    quotes = (found[0] for found in QUOTED.finditer(claim))
    text = QUOTED.sub(_QUOTE, claim)
    for pattern, plain in _IDIOMS:
        text = pattern.sub(plain, text)
    return re.sub(_QUOTE, lambda _: next(quotes), text)
