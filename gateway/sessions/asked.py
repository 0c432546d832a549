"""A request at rest: sealed whole, with a masked copy for people."""

from collections.abc import Iterator, Sequence

from fronts.intake import Asked
from gateway.farm import Farm
from gateway.store.tables.sessions import BodyRow, Request
from protocol.claim import Order
from protocol.journey import Step
from protocol.secrets import Secrets


def seal(farm: Farm, asked: Asked) -> str:
    return farm.vault.seal(Order(spec=asked.spec, secrets=dict(asked.secrets)).model_dump_json())


def unseal(farm: Farm, body: BodyRow) -> Asked:
    order = Order.model_validate_json(farm.vault.open(body.asked))
    return Asked(order.spec, order.secrets)


def _texts(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        yield step.text
        yield from _texts(step.inner)


def shown(asked: Asked) -> Request:
    spec, mask = asked.spec, Secrets(asked.secrets).mask
    steps = (*spec.journey.setup, *spec.journey.steps, *spec.journey.teardown) if spec.journey else ()
    return Request(
        task=spec.task and mask(spec.task),
        steps=tuple(map(mask, _texts(steps))),
        context=mask(spec.context),
        env={name: mask(value) for name, value in spec.env.items()},
        secrets=spec.secrets,
    )
