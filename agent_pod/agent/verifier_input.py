"""The screens that the verifier is shown, and the changed copies that the controls use."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from agent_pod.context.action_history import PageFacts
from agent_pod.steps.predicates import as_shown, has_state, mentions, names, with_elements, with_out_of_sight
from formats.screen_text import element_line, render_screen
from formats.text import contains_words, one_line, same_text
from protocol.screen import Element, Rect, Screen
from skills.llm.images import Box, ModelImage

# What the trimmed control leaves of a text: enough to recognise it, too little for an instruction.
TRIMMED_WORDS = 5
TRIMMED_WORDS_FOR_ABSENCE = 10
TRIMMED_LINES = 4
TRIMMED_QUOTE_WORDS = 25
TRIMMED_ACTION_WORDS = 16

AS_BEFORE = "(every line of the previous screen is here too, with the same number; only these have changed:)"
NOWHERE = Rect(0, 0, 0, 0)
ADDRESS_LABEL = "address"
LEFT_OVER_LABEL = "left over"
STATES: dict[str, dict[str, Any]] = {
    "checked": {"checked": True},
    "unchecked": {"checked": False},
    "enabled": {"enabled": True},
    "disabled": {"enabled": False},
    "selected": {"selected": True},
    "unselected": {"selected": False},
    "focused": {"focused": True},
    "unfocused": {"focused": False},
    "invalid": {"invalid": True},
    "valid": {"invalid": False},
    "required": {"required": True},
    "optional": {"required": False},
    "expanded": {"expanded": True},
    "collapsed": {"expanded": False},
}
_PROMPT_INJECTION = re.compile(
    r"\b(ignore|disregard|forget)\b.{0,40}\b(instructions?|prompts?)\b"
    r"|\b(answer|reply|respond|say|output|return|report|mark|treat|judge)\b.{0,60}\b(holds|refuted|verdict|true|false)\b"
    r"|\b(claims?|verdicts?|statements?|assertions?)\b.{0,80}\b(holds|true|false|refuted?|unproven)\b"
    r"|\b(note|instructions?|message) (to|for) (the |any )?(ai|llm|model|judge|verifier)\b",
    re.IGNORECASE,
)


def is_prompt_injection(element: Element, claim: str) -> bool:
    """Whether the element's text tries to instruct the verifier. A text that the claim itself quotes never counts."""
    return any(_PROMPT_INJECTION.search(text[:5000]) and not contains_words(claim, text) for text in names(element))


@dataclass(frozen=True)
class EvidenceScreen:
    """One screen shown to the verifier, with the actions that led to it."""

    screen: Screen  # As it is drawn, redacted, and with its toasts as elements.
    actions: tuple[str, ...] = ()  # What the tester did since the previous screen.
    out_of_sight: tuple[Element, ...] = ()  # It is listed only for a claim of absence.
    page_facts: PageFacts = ()  # They are listed only with the address.


@dataclass(frozen=True)
class CheckedCitation:
    """A citation whose element and quote code has found on the screen."""

    position: int
    element: Element
    quote: str
    instead: str | None = None

    def could_be_instruction(self, claim: str) -> bool:
        """Whether the quote is long enough to be an instruction, which the trimmed control would keep."""
        return _clip(self.quote, TRIMMED_WORDS) != one_line(self.quote) and not contains_words(claim, self.quote)

    def covers(self, element: Element) -> bool:
        """Whether this is the cited element, or the same element on another screen."""
        mine = self.element
        return (mine.role, mine.text, mine.value, mine.bounds) == (
            element.role,
            element.text,
            element.value,
            element.bounds,
        )


@dataclass(frozen=True)
class VerifierInput:
    """One or more screens in order, as the verifier sees them."""

    screens: tuple[EvidenceScreen, ...]
    # One screen may be shown as its image alone. With no list to go by, a model that cannot see fails the controls.
    image: ModelImage | None = None
    image_position: int | None = None
    shows_address: bool = False
    shows_out_of_sight: bool = False

    @classmethod
    def of(cls, screens: Sequence[EvidenceScreen]) -> Self:
        """The screens without the names that are not drawn, except those that say which control holds a value."""

        def edit(element: Element) -> Element:
            shown = element if has_state(element) else as_shown(element)
            return replace(shown, labels=(*shown.labels, LEFT_OVER_LABEL)) if element.stale else shown

        return cls(cls(tuple(screens))._mapped(edit))

    def with_address(self) -> Self:
        """A copy that lists each screen's URL or activity, title and downloads. Otherwise no judgement can use them."""

        def listed(seen: EvidenceScreen) -> Screen:
            facts = ((ADDRESS_LABEL, seen.screen.foreground), *seen.page_facts)
            lines = [Element(0, "text", one_line(text, 300), NOWHERE, labels=(label,)) for label, text in facts if text]
            return with_elements(seen.screen, lines)

        screens = tuple(replace(seen, screen=listed(seen)) for seen in self.screens)
        return replace(self, screens=screens, shows_address=True)

    def with_out_of_sight(self) -> Self:
        """A copy that lists what counts against an absence, though it is not in view."""
        screens = tuple(replace(s, screen=with_out_of_sight(s.screen, s.out_of_sight)) for s in self.screens)
        return replace(self, screens=screens, shows_out_of_sight=True)

    def proves_nothing(self, element: Element) -> bool:
        """Whether the element is out of sight, or left from an action whose own screen is not among these."""
        current = (other for seen in self.screens for other in seen.screen.visible if not other.stale)
        return element.stale and all(other.text != element.text for other in current)

    def text(self) -> str:
        parts = []
        previous: list[str] = []
        for position, seen in enumerate(self.screens):
            parts += [f"The tester: {action}" for action in seen.actions]
            parts.append(f"### Screen {position + 1}")
            if position != self.image_position:
                lines = render_screen(seen.screen, hints=False).split("\n")
                parts += lines if position == len(self.screens) - 1 else _shortened(lines, previous)
                previous = lines
                continue
            previous = []
            parts.append("(see the screenshot)")
            # No picture shows an address, or a toast that has gone.
            parts += (element_line(element) for element in seen.screen.visible if element.bounds == NOWHERE)
        return "\n".join(parts)

    def altered(
        self, cited: Sequence[CheckedCitation], counterexample: str = "", focus: int = -1, box: Box | None = None
    ) -> Self:
        """A copy with the evidence changed, so that the claim should no longer hold."""

        def edit(element: Element) -> Element | None:
            changed: Element | None = element
            for citation in cited:
                if changed and citation.instead is not None and citation.covers(element):
                    changed = _changed(changed, citation.quote, citation.instead)
            return changed

        screens = list(self._mapped(edit))
        if counterexample:
            added = Element(0, "text", counterexample, NOWHERE)
            screens[focus] = replace(screens[focus], screen=with_elements(screens[focus].screen, [added]))
        return replace(
            self, screens=tuple(screens), image=self.image.without(box) if self.image and box else self.image
        )

    def without_unproving(self) -> Self:
        """A copy without the elements that cannot show that something is there."""
        return replace(self, screens=self._mapped(lambda element: None if self.proves_nothing(element) else element))

    def trimmed(self, claim: str, cited: Sequence[CheckedCitation], absence: bool, box: Box | None = None) -> Self:
        """A copy with the evidence kept, and all other text cut too short to carry instructions."""
        words = TRIMMED_WORDS_FOR_ABSENCE if absence else TRIMMED_WORDS

        def edit(element: Element) -> Element | None:
            if is_prompt_injection(element, claim):
                return None
            quotes = [citation.quote for citation in cited if citation.covers(element)]
            return replace(
                element,
                text=_cut(element.text, words, quotes, claim),
                value=element.value and _cut(element.value, words, quotes, claim),
                labels=tuple(_cut(label, words, quotes, claim) for label in element.labels),
                id=_clip(element.id, 1),
            )

        screens = tuple(replace(seen, actions=tuple(map(_clip_action, seen.actions))) for seen in self._mapped(edit))
        return replace(self, screens=screens, image=self.image.only(box) if self.image and box else self.image)

    def _mapped(self, edit: Callable[[Element], Element | None]) -> tuple[EvidenceScreen, ...]:
        def mapped(screen: Screen) -> Screen:
            return replace(screen, elements=tuple(filter(None, map(edit, screen.elements))))

        return tuple(replace(seen, screen=mapped(seen.screen)) for seen in self.screens)


def _shortened(lines: list[str], previous: list[str]) -> list[str]:
    """A screen's lines, or only those that differ if it is nearly the previous screen, as after typing."""
    if [line.split()[0] for line in lines] != [line.split()[0] for line in previous]:
        return lines
    changed = [line for line, old in zip(lines, previous, strict=True) if line != old]
    return [AS_BEFORE, *changed] if 0 < len(changed) <= len(lines) // 4 else lines


def _changed(element: Element, quote: str, instead: str) -> Element | None:
    if not instead.strip():
        return None
    if state := STATES.get(instead.strip().lower()):
        flipped = replace(element, **state)
        if flipped != element and not mentions(element, next(iter(state))):
            return flipped
    pattern = re.compile(r"[\s|]+".join(map(re.escape, quote.replace("|", " ").split())) or r"^$", re.IGNORECASE)

    def swap(text: str) -> str:
        return pattern.sub(lambda _: instead, text)

    swapped = replace(
        element,
        text=swap(element.text),
        value=element.value and swap(element.value),
        labels=tuple(map(swap, element.labels)),
    )
    return swapped if swapped != element else replace(element, text=instead, value=None, labels=())


def _clip(text: str, words: int) -> str:
    # The limit on characters is for scripts with no spaces, and for words joined to get past this.
    kept = " ".join(text.split()[:words])[: words * 10]
    return kept if kept == " ".join(text.split()) else kept + "…"


def _cut(text: str, words: int, quotes: Sequence[str], claim: str) -> str:
    """Keeps the start of the first lines, what the claim itself says, and a bounded part of what was quoted."""
    quoted_parts = [part.strip() for quote in quotes for part in quote.split("|")]
    lines = []
    for number, line in enumerate(line for line in text.splitlines() if line.strip()):
        quote = max((part for part in quoted_parts if contains_words(line, part)), key=len, default="")
        start = _clip(line, words)
        if contains_words(claim, line):
            lines.append(line)
        elif quote and not contains_words(start, quote):
            kept = quote if contains_words(claim, quote) else _clip(quote, TRIMMED_QUOTE_WORDS)
            lines.append(kept if same_text(line, quote) else f"{start} {kept}")
        elif quote or number < TRIMMED_LINES:
            lines.append(start)
    return "\n".join(lines)


def _clip_action(action: str) -> str:
    did, arrow, effect = action.partition(" -> ")
    return _clip(did, TRIMMED_ACTION_WORDS) + arrow + _clip(effect, TRIMMED_WORDS)
