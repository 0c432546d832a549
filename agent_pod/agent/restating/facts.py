"""Decides one fact of a restated claim on a screen. Whatever is not certain is left undecided, for the verifier."""

from agent_pod.agent.restating import words as vocabulary
from agent_pod.agent.restating.absence import find_absence, find_garbled, find_missing
from agent_pod.agent.restating.finding import Finding
from agent_pod.agent.restating.guard import spell
from agent_pod.agent.restating.lines import Line
from agent_pod.agent.restating.presence import find_presence, find_price
from agent_pod.agent.restating.search import FactSearch
from agent_pod.agent.restating.values import find_value
from agent_pod.agent.restating.words import has_currency, text_key
from agent_pod.steps.predicates import has_state, in_state
from protocol.predicates import Match


def decide_fact(search: FactSearch) -> Finding | None:
    fact = search.fact
    if not search.key:
        return None
    if fact.place and not (search.headings or any(map(search.is_of_kind, search.lines.all))):
        # Whichever page this is, it lacks the text. Another place, such as "the email", may be off the screen.
        return find_missing(search) if fact.on_page and search.quoted and fact.state == "visible" else None
    if search.says(vocabulary.PRICE_WORDS) and not fact.value:
        return find_price(search)
    if search.says(vocabulary.PRICE_WORDS) and not has_currency(text_key(spell(fact.value))):
        return None
    if fact.state == "absent":
        return find_absence(search)
    if fact.state != "visible":
        return _state(search)
    return (find_value(search) if fact.value else find_presence(search)) or find_garbled(search) or find_missing(search)


def _state(search: FactSearch) -> Finding | None:
    state = search.fact.state
    assert state not in ("visible", "absent")
    ticks = state in ("checked", "unchecked")
    controls = [
        element
        for element in search.lines.current
        if (element.checked is not None if ticks else element.clickable)
        if not search.roles or element.role in search.roles
        if search.is_in_place(Line(element, ""))
    ]
    named = [control for control in controls if text_key(control.text) == search.key]
    # Of a switch, "enabled" and "selected" may mean that it is on.
    if len(named) != 1 or (not ticks and has_state(named[0])):
        return None
    [control] = named
    if not (ticks or search.roles) and control.enabled:
        return None  # "Autosave is enabled" may be about a setting, not the button that opens it.
    if in_state(control, state):
        return Finding(True, (control,), Match(role=control.role, text=control.text, state=state))
    return None if state == "selected" else Finding(False, (control,), found=f'"{control.text}" is not {state}')
