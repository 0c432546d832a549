"""The shipped journeys, on the real engine: all pass on the sound shop, and each defect fails one at the right step."""

import os

import pytest
import yaml

from agent_pod.devices.browser.host import BrowserHost
from agent_pod.run.execution import Workplace
from agent_pod.run.local import LocalRunner
from protocol.grammar import parse
from protocol.spec import Journey, RunSpec
from protocol.steps import Step
from tapproof.shop.defects import DEFECTS
from tapproof.shop.server import JOURNEYS, PASSWORD, serve_shop

CAUGHT_BY = {
    "any-password": ("sign-in", 'Verify "Wrong email or password" is visible'),
    "ignored-search": ("search", 'Verify "5 products" is visible'),
    "garbled-text": ("search", 'Verify "Café teapot" is visible'),
    "dead-add": ("checkout", 'Verify the toast says "Added to basket"'),
    "lost-basket": ("basket", 'Verify "Total: $42.00" is visible'),
    "wrong-total": ("checkout", 'Verify "Total: $36.00" is visible'),
    "covered-total": ("checkout", 'Verify "Total: $36.00" is visible'),
    "wrong-remove": ("basket", 'Verify "Red scarf" is not visible'),
    "checkout-exception": ("checkout", 'Verify "Thank you for your order" is visible'),
    "hidden-confirmation": ("checkout", 'Verify "Thank you for your order" is visible'),
    "unsaved-order": ("checkout", 'Verify "1 × Blue mug" is visible'),
    "late-error": ("payment", 'Verify "Payment failed" is not visible'),
    "endless-spinner": ("checkout", 'Verify "1 × Blue mug" is visible'),
}


@pytest.fixture(scope="module")
async def host():
    host = BrowserHost(os.environ)
    yield host
    await host.aclose()


async def follow(host, out, name, defects=(), doomed=None):
    """The `doomed` step is not waited on for long."""
    texts = yaml.safe_load((JOURNEYS / f"{name}.journey.yaml").read_text(encoding="utf-8"))["steps"]
    steps = [Step(text=text, command=parse(text), timeout=1 if text == doomed else 20) for text in texts]
    runner = LocalRunner(out, Workplace(host=lambda spec: host, blob=lambda blob: out, models=None))
    with serve_shop(defects) as url:
        spec = RunSpec(name=name, url=url, journey=Journey(steps=steps), secrets=["PASSWORD"])
        events = [event async for event in runner.events(await runner.submit(spec, name, {"PASSWORD": PASSWORD}))]
    return events[-1].what.result


@pytest.mark.parametrize("name", sorted(file.name.partition(".")[0] for file in JOURNEYS.glob("*.journey.yaml")))
async def test_a_journey_passes_on_the_sound_shop(host, tmp_path, name):
    result = await follow(host, tmp_path, name)
    assert result.status == "passed", result.summary


@pytest.mark.parametrize("defect", DEFECTS)
async def test_a_defect_fails_its_journey(host, tmp_path, defect):
    name, doomed = CAUGHT_BY[defect]
    result = await follow(host, tmp_path, name, [defect], doomed)
    failed = [step.text for step in result.steps if step.status == "failed"]
    assert (result.status, failed) == ("failed", [doomed]), result.summary
