"""A run's recordings: those that it was given, and the changes that it proposes."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from agent_pod.replay.wording import SHORTEST_TELLING_VALUE, Wording, digest
from protocol.journey import Step
from protocol.lock import Slot, slot_of, slots
from protocol.recording import Act, Check, Recording
from protocol.secrets import Secrets
from protocol.spec import RunSpec
from protocol.steps import Select, Type
from protocol.variables import names_in

Parts = tuple[Act | Check, ...]
# Our own words and digests, which a short secret might happen to be part of.
OUR_WORDS = frozenset({"platform", "role", "kind", "take", "op", "state", "others", "among", "screens", "values"})


def _entered(act: Act) -> list[str]:
    command = act.command
    return names_in(
        command.text if isinstance(command, Type) else command.option if isinstance(command, Select) else ""
    )


def _values(parts: Parts, wording: Wording) -> str:
    """ "Add ${COUNT} mugs" is so many taps, which are wrong for another count."""
    used = set(names_in(" ".join(part.action if isinstance(part, Act) else part.claim for part in parts)))
    if acts := [part for part in parts if isinstance(part, Act)]:
        # A label may equal a short value by chance, and a check of the value does not say that the taps follow it.
        short = {name for name, value in wording.public.items() if len(value) < SHORTEST_TELLING_VALUE}
        used -= short.difference(*map(_entered, acts))
    unseen = [(name, wording.public[name]) for name in names_in(wording.step) if name in wording.public.keys() - used]
    return digest(unseen) if unseen else ""


def _needed(parts: Parts) -> list[str]:
    return names_in(" ".join(part.model_dump_json() for part in parts))


class Book:
    def __init__(self, spec: RunSpec) -> None:
        self._platform = spec.platform
        self._slots = {id(step): slot for step, slot in slots(spec.journey)} if spec.journey else {}
        self._given: dict[Slot, dict[int | None, Recording]] = defaultdict(dict)
        for recording in spec.recordings:
            if recording.platform == spec.platform:
                self._given[slot_of(recording)][recording.round] = recording
        self._done: Counter[Slot] = Counter()
        self._taken: dict[Slot, dict[int, Recording]] = defaultdict(dict)
        self._changed: set[Slot] = set()

    def _this_round(self, slot: Slot) -> Recording | None:
        return self._given[slot].get(self._done[slot] + 1) or self._given[slot].get(None)

    def recorded(self, step: Step, wording: Wording) -> Parts:
        """Empty if there is no recording for this round and these variables."""
        recording = self._this_round(self._slots[id(step)]) if id(step) in self._slots else None
        if recording is None or set(_needed(recording.do)) - wording.variables.keys():
            return ()
        return recording.do if recording.values == _values(recording.do, wording) else ()

    def passed(self, step: Step, parts: Parts, wording: Wording) -> None:
        """`parts` is how to do it next time, or empty if there is nothing to keep."""
        if (slot := self._slots.get(id(step))) is None:
            return
        given = self._this_round(slot)
        self._done[slot] += 1
        if not parts:
            return
        taken = self._taken[slot][self._done[slot]] = Recording(
            step=slot.step,
            platform=self._platform,
            variables=tuple(sorted({*names_in(slot.step), *_needed(parts)})),
            twin=slot.twin,
            values=_values(parts, wording),
            do=parts,
        )
        if given is None or (given.do, given.values) != (taken.do, taken.values):
            self._changed.add(slot)

    def proposals(self, secrets: Secrets) -> Sequence[Recording]:
        """All the rounds of each step that changed. A text may have become a secret since it was noted."""
        proposed: list[Recording] = []
        for slot in (slot for slot in self._taken if slot in self._changed):
            rounds = {n: old.model_copy(update={"round": None}) for n, old in self._given[slot].items() if n}
            rounds |= self._taken[slot]
            if len(set(rounds.values())) == 1 and len(rounds) == max(*rounds, self._done[slot]):
                proposed.append(rounds[1])
            else:
                proposed += (rounds[number].model_copy(update={"round": number}) for number in sorted(rounds))
        return [r for r in proposed if secrets.mask_all(data := r.model_dump(mode="json"), OUR_WORDS) == data]
