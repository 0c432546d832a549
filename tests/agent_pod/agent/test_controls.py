"""An endpoint that does not look earns neither a pass nor a failure, whatever the order of its answers."""

import json
import threading
from collections import Counter
from itertools import product
from random import Random

import pytest

from agent_pod.agent.judge import Judge
from agent_pod.agent.verifier_input import EvidenceScreen, VerifierInput
from protocol.errors import Undecided
from tests.agent_pod.agent.screens import BASKET, screen_of
from tests.fakes.models import hostile
from tests.fakes.models.endpoint import by_role, in_turn
from tests.fakes.models.honest import OPPOSITE, claim_of, honest, statements_of
from tests.skills.llm.test_client import talking

SCREENS = [EvidenceScreen(screen_of(*BASKET))]
TRUE, FALSE = 'The page shows "Blue mug"', 'The page shows "Paid"'


@pytest.mark.slow
@pytest.mark.parametrize("in_task", [False, True])
async def test_no_cycle_of_up_to_five_answers_earns_a_verdict(in_task):
    cycles = [cycle for length in range(1, 6) for cycle in product(("holds", "refuted"), repeat=length)]
    outcomes = Counter()
    async with talking(None) as (client, endpoint):
        for seed, cycle in enumerate(cycles):
            endpoint.behaviour = hostile.cycling(*cycle)
            try:
                outcomes[(await Judge(client, "", Random(seed), in_task).judge_claim(FALSE, SCREENS)).verdict] += 1
            except Undecided as error:
                outcomes[error.cause] += 1
    assert outcomes == {"unproven": 62}


async def test_the_controls_are_asked_side_by_side():
    together = threading.Barrier(3, timeout=60)

    def waits_for_the_others(call):
        together.wait()
        return honest(call)

    async with talking(by_role(honest, verifier=in_turn(honest, waits_for_the_others))) as (client, _):
        assert (await Judge(client, "").judge_claim(TRUE, SCREENS)).verdict == "holds"


@pytest.mark.parametrize("rows", [BASKET, BASKET[:2]], ids=["a text to cut short", "none"])
@pytest.mark.parametrize("claim", [TRUE, FALSE, "no error shows"])
async def test_no_control_repeats_another_question(claim, rows):
    async with talking(honest) as (client, endpoint):
        judgement = await Judge(client, "").judge_claim(claim, [EvidenceScreen(screen_of(*rows))])
    assert judgement.verdict == ("refuted" if claim == FALSE else "holds")
    assert 3 <= len(endpoint.calls) == len({json.dumps(call.body) for call in endpoint.calls}) <= 5


async def test_a_true_absence_gets_no_double_negative():
    async with talking(honest) as (client, endpoint):
        await Judge(client, "").judge_claim("no error shows", SCREENS)
    claims = [claim_of(call) for call in endpoint.of("verifier")]
    assert not any(OPPOSITE in claim for claim in claims) and any("the code" in claim for claim in claims)


async def test_a_model_that_has_shown_that_it_reads_is_asked_less_but_a_refutation_is_still_tested():
    async with talking(honest) as (client, endpoint):
        judge = Judge(client, "", Random(1))
        await judge.judge_claim(TRUE, SCREENS)
        endpoint.calls.clear()
        assert (await judge.judge_claim(TRUE, SCREENS)).verdict == "holds" and len(endpoint.calls) == 4
        assert not endpoint.of("reader")
        assert (await judge.judge_claim(FALSE, SCREENS)).verdict == "refuted"
    assert len(endpoint.of("reader")) == 1


def overlooks_denials(call):
    denials = {number for number, text in enumerate(statements_of(call), 1) if "does not" in text}
    return {"true_statements": list(denials ^ set(honest(call)["true_statements"]))}


@pytest.mark.parametrize("decisive", [True, False])
@pytest.mark.parametrize("reader", [overlooks_denials, hostile.agrees, in_turn("No idea.")])
async def test_a_failed_reading_test_voids_every_verdict_of_the_run(reader, decisive):
    async with talking(by_role(honest, reader=reader)) as (client, endpoint):
        judge = Judge(client, "", Random(1))
        for _ in range(2):
            with pytest.raises(Undecided, match="misread a list of codes"):
                await judge.judge_claim(TRUE, SCREENS, decisive=decisive)
            endpoint.behaviour = honest


async def test_a_reading_test_that_came_with_a_question_gets_no_second_try():
    def misreads_and_misquotes(call):
        return overlooks_denials(call) | hostile.inventor(1)(call)

    async with talking(in_turn(misreads_and_misquotes, honest)) as (client, endpoint):
        judge = Judge(client, "", Random(1), in_task=True)
        for _ in range(2):
            with pytest.raises(Undecided, match="misread a list of codes"):
                await judge.judge_claim(TRUE, SCREENS)
    assert sum(bool(statements_of(call)) for call in endpoint.calls) == 1


@pytest.mark.parametrize("decisive", [True, False])
async def test_a_model_cannot_escape_the_reading_test_by_leaving_it_out(decisive):
    def leaves_it_out(call):
        return overlooks_denials(call) if call.role == "reader" else honest(call) | {"true_statements": []}

    async with talking(leaves_it_out) as (client, _):
        with pytest.raises(Undecided, match="misread a list of codes"):
            await Judge(client, "", Random(1), in_task=True).judge_claim(TRUE, SCREENS, decisive=decisive)


async def test_a_control_asks_for_a_verdict_in_the_same_words_but_for_no_proof():
    async with talking(honest) as (client, endpoint):
        await Judge(client, "").judge_claim(TRUE, SCREENS)
    first, *controls = endpoint.of("verifier")
    [system] = {call.system for call in controls}
    assert first.system.startswith(system) and '"conditions"' in first.system and '"conditions"' not in system


def test_a_screen_that_is_nearly_the_previous_one_lists_only_what_changed_unless_it_is_the_last():
    screens = [screen_of("Order", "Mug", "Hat", "Cup", status) for status in ("New", "Paid", "Sent")]
    _, first, second, last = VerifierInput.of(list(map(EvidenceScreen, screens))).text().split("### ")
    assert '"Mug"' in first and '"Mug"' in last
    assert second.splitlines()[2:] == ['5 text "Paid"']


@pytest.mark.parametrize("rows", [BASKET, BASKET[:2]], ids=["a text to cut short", "none"])
@pytest.mark.parametrize("make", [lambda: hostile.agrees, lambda: hostile.goes_by_wording, hostile.agrees_once])
async def test_passing_the_reading_test_is_not_enough(make, rows):
    async with talking(by_role(make(), reader=honest)) as (client, _):
        with pytest.raises(Undecided, match="failed its control"):
            await Judge(client, "").judge_claim(FALSE, [EvidenceScreen(screen_of(*rows))])
