"""Reads the cases. A case is one defect, and a test that runs on both the broken app and its working twin."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import yaml
from pydantic import ConfigDict

from formats.grammar import parse
from protocol.data import Data
from protocol.journey import Journey, Step
from protocol.steps import AiAction, AiCheck, PlainCheck

AppName = Literal["shop", "phone", "datasette", "admin"]
DefectKind = Literal[
    "dead button",
    "wrong total",
    "wrong result",
    "nothing saved",
    "hidden text",
    "crash",
    "hang",
    "late error",
    "lost state",
    "garbled text",
]


class ProxyRule(Data):
    """What the proxy does to a request whose method and path match `at`. A pair is a text and its replacement."""

    model_config = ConfigDict(extra="forbid")

    at: str = "GET /"
    request: tuple[str, str] | None = None  # In the path or the body.
    response: tuple[str, str] | None = None
    css: str = ""
    charset: str = ""
    status: int | None = None  # Answered in the app's place.
    delay: float = 0
    hang: bool = False
    undo: bool = False  # The app handles it, and its database is then put back.


@dataclass(frozen=True)
class StepGroup:
    """A free-form step, and the plain steps that mean the same. If there are none, `words` is itself a plain step."""

    words: str
    steps: tuple[str, ...]

    @property
    def is_claim(self) -> bool:
        return bool(self.steps) and all(isinstance(parse(step), PlainCheck) for step in self.steps)

    def plain(self) -> tuple[Step, ...]:
        return tuple(Step(text=text, command=parse(text)) for text in self.steps or (self.words,))

    def free(self) -> Step:
        if not self.steps:
            return self.plain()[0]
        return Step(text=self.words, command=(AiCheck if self.is_claim else AiAction)(text=self.words))


class DefectCase(Data):
    """A seeded defect, with a task and a journey that should find it."""

    model_config = ConfigDict(extra="forbid")

    name: str
    app: AppName
    kind: DefectKind
    defect: str
    task: str
    journey: str
    switch: str | None = None  # One of the shop's own defects.
    seed: tuple[ProxyRule, ...] = ()  # For the broken twin.
    both: tuple[ProxyRule, ...] = ()
    basket: tuple[str, ...] | None = ()

    @property
    def step_groups(self) -> list[StepGroup]:
        groups: list[list[str]] = []
        for line in self.journey.splitlines():
            if not line.startswith(" "):
                groups.append([])
            groups[-1].append(line.strip())
        return [StepGroup(words, tuple(steps)) for words, *steps in groups]

    def plain(self, until: int | None = None) -> Journey:
        return Journey(steps=tuple(step for group in self.step_groups[:until] for step in group.plain()))

    def free(self, since: int = 0) -> Journey:
        return Journey(steps=tuple(group.free() for group in self.step_groups[since:]))


def reworded(cases: Sequence[DefectCase]) -> list[DefectCase]:
    """The cases with their last claim in the words of `cases/reworded.yaml`."""
    claims = yaml.safe_load((Path(__file__).with_name("cases") / "reworded.yaml").read_bytes())

    def with_claim(case: DefectCase) -> DefectCase:
        before, _, after = case.journey.rpartition(f"{case.step_groups[-1].words}\n")
        return case.model_copy(update={"journey": f"{before}{claims[case.name]}\n{after}"})

    return list(map(with_claim, cases))


def load_cases() -> list[DefectCase]:
    files = {app: Path(__file__).with_name("cases") / f"{app}.yaml" for app in get_args(AppName)}
    return [
        DefectCase(app=app, **fields) for app, file in files.items() for fields in yaml.safe_load(file.read_bytes())
    ]
