"""Chooses the drill's faults. The same seed and number always give the same fault."""

from dataclasses import dataclass
from random import Random
from typing import Literal

PodKind = Literal["stand-in", "real"]
Part = Literal["pod", "replica", "postgres", "redis", "browser", "renderer"]
Damage = Literal["kill", "freeze", "cut", "fill disk"]

LEASE_SECONDS = 6
BATCH_SIZE = 25  # Faults on one deployment, which is then taken down and checked for leftovers.

_SERVER_DAMAGE: tuple[Damage, ...] = ("kill", "freeze", "cut")
CHOICES: dict[PodKind, list[tuple[Part, Damage]]] = {
    "stand-in": [
        *(("pod", damage) for damage in _SERVER_DAMAGE),
        *(("postgres", damage) for damage in _SERVER_DAMAGE),
        *(("redis", damage) for damage in _SERVER_DAMAGE),
        ("replica", "kill"),
        ("replica", "freeze"),
        ("replica", "fill disk"),
    ],
    "real": [
        ("browser", "kill"),
        ("browser", "freeze"),
        ("renderer", "kill"),
        ("pod", "kill"),
        ("pod", "freeze"),
        ("pod", "fill disk"),
        ("replica", "kill"),
        ("postgres", "kill"),
    ],
}


@dataclass(frozen=True)
class Fault:
    """What to break, when, and for how long."""

    number: int
    part: Part
    damage: Damage
    victim: int  # Which of several replicas or pods, modulo their number.
    delay_seconds: float  # From the moment when the first session runs.
    seconds: float

    def __str__(self) -> str:
        return f"{self.part}: {self.damage}"


def plan_fault(seed: int, pods: PodKind, number: int) -> Fault:
    """Each pass through the choices has every one of them once, so a short drill covers them all."""
    choices = list(CHOICES[pods])
    Random(f"{seed} {pods} order {number // len(choices)}").shuffle(choices)
    part, damage = choices[number % len(choices)]
    random = Random(f"{seed} {pods} {number}")
    seconds = random.uniform(0.1, 2 * LEASE_SECONDS)  # Half end within a claim's lease, and half outlast it.
    return Fault(number, part, damage, random.randrange(100), random.uniform(0, 1.5), seconds)
