"""Chooses the values that are entered before a control is used. Each form is filled in several ways in turn."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Literal

from agent_pod.exploring.controls import Control
from agent_pod.exploring.episode import Episode, Interaction
from agent_pod.exploring.graph import KnownControl, Node, ScreenGraph
from agent_pod.exploring.values import ValueKind, value_for
from agent_pod.steps.forms import CHECKABLE

MAX_FIELDS_FILLED = 8
_ABANDONS = re.compile(r"\b(cancel|discard|reset|undo|revert)\b", re.IGNORECASE)

Filling = Literal["nothing", "all", "awkward", "rest", "one", "long", "some"]
# What is to be learnt from each, in the order of use. An empty form mostly stays on screen, so that comes first.
_WORTH: dict[Filling, float] = {"nothing": 13, "all": 13, "awkward": 11, "rest": 8, "one": 7, "long": 6}
_FOR_EACH_BUTTON = ("nothing", "all")


class FormFiller:
    """Remembers how each form was filled, and which inputs were changed before each control."""

    def __init__(self, graph: ScreenGraph, random: Random) -> None:
        self.suggested: dict[str, str] = {}  # Values that fit fields better than ours, by the field's key.
        self._graph = graph
        self._random = random
        self._done: Counter[tuple[Node, str, Filling]] = Counter()  # By screen, and by button or form.
        self._changed_before: set[tuple[str, str]] = set()  # Of a control and an input.
        self._values: Counter[tuple[str, str]] = Counter()

    def forget(self, node: Node) -> None:
        """Fill this screen's forms in every way again."""
        self._done = Counter({key: count for key, count in self._done.items() if key[0] is not node})

    def _counted(self, control: Control, node: Node, filling: Filling) -> tuple[Node, str, Filling]:
        is_own = filling in _FOR_EACH_BUTTON and not control.has_button
        return node, control.key if is_own else control.markup.form or control.key, filling

    def _next(self, control: Control, node: Node) -> Filling:
        form = control.markup.form
        inputs = (known for known in node.controls.values() if known.control.has_button and known.is_usable)
        has_rest = any(known.control.markup.form == form and not known.is_tried for known in inputs)
        limits: dict[Filling, int] = {"rest": 4 if has_rest else 0}
        # Enter is given up once it has done nothing in a field, which it may well do in an empty one.
        order: tuple[Filling, ...] = ("all", *_WORTH) if control.takes_text else tuple(_WORTH)
        left = (one for one in order if self._done[self._counted(control, node, one)] < limits.get(one, 1))
        return next(left, "some")

    def worth(self, control: Control, node: Node) -> float:
        """What is to be learnt from submitting by this control once more."""
        filling = self._next(control, node)
        worth = _WORTH.get(filling, 4)
        # An open menu makes another screen around the same form.
        screens = (other for other in self._graph.nodes if other is node or control.key in other.controls)
        return worth / math.sqrt(1 + sum(self._done[self._counted(control, other, filling)] for other in screens))

    def setting(self, control: Control, kind: ValueKind) -> Interaction:
        """Give the input another value."""
        element = control.element
        if control.takes_text:
            suggested = self.suggested.get(control.key) if kind == "fitting" else None
            return Interaction.on(control, "type", suggested or value_for(control, kind))
        if element.role in CHECKABLE and element.checked is not None and not _is_chosen_radio(control):
            return Interaction.on(control, "tick", str(not element.checked))
        known = self._graph.controls[control.key].options
        offered = [option for option in known if option in (control.markup.options or known)]
        options = [option for option in offered if option != element.value] or offered
        if not options:
            return Interaction.on(control, "tap")
        option = min(options, key=lambda option: (self._values[control.key, option], self._random.random()))
        self._values[control.key, option] += 1
        return Interaction.on(control, "select", option)

    def before(self, known: KnownControl, episode: Episode, node: Node) -> list[Interaction]:
        """The values to enter before the control is tapped, or Enter is pressed in it."""
        control = next((one for one in episode.controls if one.key == known.control.key), known.control)
        usable = {c.key: c for c in episode.controls if c.is_input and self._graph.controls[c.key].is_usable}
        inputs = [one for one in usable.values() if self._has_another_value(one)]
        if not control.submits:
            if not known.is_tried and _ABANDONS.search(control.name):
                return self._filling("one", [one for one in inputs if one.takes_text], inputs, control)
            return self._some(inputs, control, 2) if known.is_tried and not node.is_dialog else []
        form = control.markup.form
        in_form = [one for one in inputs if one.markup.form == form] if form else inputs
        if control.takes_text and not form:
            in_form = [one for one in inputs if one.key == control.key]
        filling = self._next(known.control, node)
        self._done[self._counted(known.control, node, filling)] += 1
        return self._filling(filling, in_form, inputs, control)

    def _has_another_value(self, control: Control) -> bool:
        return self._graph.controls[control.key].options != (control.element.value,) and not _is_chosen_radio(control)

    def _filling(
        self, filling: Filling, form: list[Control], inputs: list[Control], trigger: Control
    ) -> list[Interaction]:
        fields = [one for one in form if one.takes_text]
        fields.sort(key=lambda one: (not one.element.required, one.key != trigger.key))
        fields = fields[:MAX_FIELDS_FILLED]
        others = [one for one in form if not one.takes_text]
        empty = [one for one in fields if not one.element.value]
        needed = [self.setting(one, "fitting") for one in empty if one.element.required or one is fields[0]]
        match filling:
            case "nothing":
                return [self.setting(one, "empty") for one in fields[:1] if one.element.value]
            case "all":
                unset = self._changes([one for one in others if not one.element.checked])
                return [*unset, *(self.setting(one, "fitting") for one in empty)]
            case "awkward" | "long":
                return [self.setting(one, filling) for one in fields[: MAX_FIELDS_FILLED // 2]]
            case "rest":
                return [*self._changes([one for one in form if not self._is_tried(one)]), *needed]
            case "one":
                return [*self._some(others, trigger, 1), *(self.setting(one, "other") for one in fields[:1])]
        return [*self._some([*form, *form, *inputs], trigger, 3), *needed]

    def _is_tried(self, control: Control) -> bool:
        return self._graph.controls[control.key].is_tried

    def _changes(self, inputs: Sequence[Control]) -> list[Interaction]:
        """Change these inputs, first those that are new. Of the radio buttons, only one could stay chosen."""
        ordered = sorted(inputs, key=self._is_tried)
        radio = next((one for one in ordered if one.element.role == "radio"), None)
        chosen = [one for one in ordered if one.element.role != "radio" or one is radio]
        return [self.setting(one, "other") for one in chosen[:MAX_FIELDS_FILLED]]

    def _some(self, inputs: Sequence[Control], trigger: Control, most: int) -> list[Interaction]:
        """Change a few inputs, first those that were never changed before this control was used."""
        shuffled = self._random.sample(list(inputs), len(inputs))
        shuffled.sort(key=lambda one: (trigger.key, one.key) in self._changed_before)
        chosen = list({one.key: one for one in shuffled}.values())[: self._random.randint(1, most)]
        self._changed_before |= {(trigger.key, one.key) for one in chosen}
        kinds: tuple[ValueKind, ...] = ("fitting", "fitting", "other", "other", "awkward", "empty")
        return [self.setting(one, self._random.choice(kinds)) for one in chosen]


def _is_chosen_radio(control: Control) -> bool:
    return control.element.role == "radio" and bool(control.element.checked)
