"""Free-form tasks, from the run's spec to its result."""

import json
import socket
import threading

import pytest

from protocol.spec import Budgets
from tapproof.demo.server import EMAIL, PASSWORD, serve_shop
from tests.fakes.memory.widgets import App, Button, Checkbox, Heading, Select
from tests.fakes.models import hostile, server_faults
from tests.fakes.models.endpoint import FakeModelEndpoint, by_role, in_turn
from tests.fakes.models.honest import honest, lines_of
from tests.support.runs import assert_passed, verdict

SHOPPING = (
    f'enter "{EMAIL}" as "Email"; enter "${{PASSWORD}}" as "Password"; activate "Sign in"; '
    'expect the page shows "Welcome back"; activate "Add" by "Blue mug"; activate "Add" by "Red scarf"; '
    'activate "Basket"; expect the total is the sum of the lines'
)
SECRETS = {"PASSWORD": PASSWORD}
SAVE = 'activate "Save"; expect the page shows "Saved"'
SAVED = 'the page shows "Saved"'
DONE = {"action": "done", "success": True}


def tap(label):
    return lambda call: {
        "action": "tap",
        "element": next(line.number for line in lines_of(call.section("Screen")) if line.text == label),
    }


def executor(*decisions, **roles):
    return by_role(honest, executor=in_turn(*decisions), **roles)


async def test_a_task_passes_on_the_sound_shop_and_leaves_a_trajectory_with_no_secret(
    run_task, model, shop, browser_host, tmp_path
):
    endpoint = model(honest)
    result = await run_task(endpoint, shop, SHOPPING, SECRETS, {"TRAJECTORY_DIR": str(tmp_path / "kept")}, browser_host)
    assert_passed(result)
    assert [checkpoint.status for checkpoint in result.analysis.checkpoints] == ["passed"] * 3
    assert (result.analysis.written_by, result.analysis.severity) == ("model", "none")
    assert 'Tap "Add" next to "Red scarf"' in [step.text for step in result.steps]
    checks = [step for step in result.steps if step.proof == "judged"]
    assert len(checks) == 3 and all(step.screenshot and any(e.bounds for e in step.evidence) for step in checks)
    assert (result.usage.model_calls, result.usage.input_tokens) == (len(endpoint.calls), 100 * len(endpoint.calls))
    assert len({call.system for call in endpoint.of("executor")}) == 1
    assert PASSWORD not in json.dumps([call.body for call in endpoint.calls])

    kept = tmp_path / "kept" / result.id
    assert "passed" in (kept / "summary.md").read_text()
    assert len(list(kept.glob("*/*.request.json"))) == len(list(kept.glob("*/*.answer.txt"))) == len(endpoint.calls)
    assert (kept / "turn-002" / "screenshot.jpg").exists()
    assert not any(PASSWORD.encode() in path.read_bytes() for path in kept.rglob("*.*"))


@pytest.mark.parametrize(("defect", "cause"), [("wrong-total", "check_failed"), ("dead-add", "blocked")])
async def test_the_same_task_fails_on_a_broken_shop(run_task, model, browser_host, defect, cause):
    with serve_shop([defect]) as url:
        result = await run_task(model(honest), url, SHOPPING, SECRETS, host=browser_host)
    assert verdict(result) == ("failed", cause)
    assert result.steps[-1].evidence and result.analysis.severity == "medium"
    assert result.analysis.checkpoints[0].status == "passed"
    assert "failed" in [checkpoint.status for checkpoint in result.analysis.checkpoints]


async def test_the_plainest_endpoint_will_do_and_its_tokens_are_estimated(run_task, model, editor):
    plainest = server_faults.without_vision(
        server_faults.without_tools(server_faults.without_schemas(server_faults.chatty(honest)))
    )
    result = await run_task(model(plainest, usage=False), editor, SAVE)
    assert_passed(result)
    assert result.usage.input_tokens > 500 * result.usage.model_calls


async def test_with_no_plan_and_no_report_the_task_is_the_checkpoint(run_task, model, editor):
    behaviour = executor(tap("Save"), DONE, planner=in_turn("No idea."), reporter=in_turn(server_faults.error(400)))
    result = await run_task(model(behaviour), editor, SAVE)
    assert_passed(result)
    assert [(c.text, c.status) for c in result.analysis.checkpoints] == [(SAVE, "passed")]
    assert result.analysis.written_by == "code"


async def test_an_easy_plan_does_not_stand_in_for_the_users_task(run_task, model, editor):
    behaviour = executor(tap("Save"), DONE, planner=in_turn({"checkpoints": ['the page shows "Draft"']}))
    result = await run_task(model(behaviour), editor, 'activate "Save"; expect the page shows "Published"')
    assert verdict(result) == ("failed", "check_failed")
    assert [checkpoint.status for checkpoint in result.analysis.checkpoints] == ["passed", "failed"]


async def test_a_checkpoint_asserted_too_early_neither_fails_the_app_nor_gets_a_second_try(run_task, model, editor):
    early = {"action": "assert", "text": 'the page shows "Saved"'}
    result = await run_task(model(executor(early, tap("Save"), early, DONE)), editor, SAVE)
    assert verdict(result) == ("error", "unproven") and "but also that this is not true" in result.summary
    assert [step.text for step in result.steps].count('Verify that the page shows "Saved"') == 1


async def test_a_checkpoint_that_the_user_did_not_ask_for_is_not_judged(run_task, model, editor):
    planner = in_turn({"checkpoints": ['a banner shows "Well done"', 'the page shows "Saved"']})
    endpoint = model(executor(tap("Save"), DONE, planner=planner))
    result = await run_task(endpoint, editor, SAVE)
    assert_passed(result)
    assert [checkpoint.text for checkpoint in result.analysis.checkpoints] == ['the page shows "Saved"', SAVE]
    assert not any("Well done" in call.text for call in endpoint.calls)
    assert len(endpoint.of("verifier")) == 5


async def test_the_plan_and_the_reading_test_take_no_call_of_their_own(run_task, model, editor):
    endpoint = model(honest)
    result = await run_task(endpoint, editor, SAVE, explained=False)
    assert_passed(result)
    assert [checkpoint.text for checkpoint in result.analysis.checkpoints] == ['the page shows "Saved"', SAVE]
    assert {call.role for call in endpoint.calls} == {"executor", "verifier"}
    for heading in ("Plan", "Reading test"):
        assert sum(bool(call.section(heading)) for call in endpoint.calls) == 1


@pytest.mark.parametrize("plan", [None, {"checkpoints": []}, "Save it"])
async def test_a_first_turn_with_no_usable_plan_still_counts_and_the_planner_is_asked(run_task, model, editor, plan):
    endpoint = model(executor(lambda call: tap("Save")(call) | {"plan": plan}, DONE))
    result = await run_task(endpoint, editor, SAVE)
    assert [(c.text, c.status) for c in result.analysis.checkpoints] == [(SAVED, "passed"), (SAVE, "passed")]
    assert (len(endpoint.of("executor")), len(endpoint.of("planner"))) == (2, 1)


async def test_a_check_that_the_executor_invented_cannot_fail_a_working_app(run_task, model, editor):
    invented = {"action": "assert", "text": 'a banner shows "Well done"'}
    result = await run_task(model(executor(tap("Save"), invented, DONE)), editor, SAVE)
    assert_passed(result)
    assert [checkpoint.status for checkpoint in result.analysis.checkpoints] == ["passed", "unproven", "passed"]


async def test_a_planners_own_model_works_beside_the_first_turn_and_a_checkpoint_beside_the_task(
    run_task, model, editor
):
    def meeting():
        barrier = threading.Barrier(2, timeout=60)
        return lambda call: (barrier.wait(), honest(call))[1]

    start, end = meeting(), meeting()
    behaviour = executor(start, DONE, planner=start, verifier=in_turn(end, end, honest))
    assert_passed(await run_task(model(behaviour), editor, SAVE, environ={"VLM_PLANNER_MODEL": "planner"}))


async def test_an_unproven_checkpoint_gives_a_refuted_task_no_second_try(run_task, model, editor):
    planner = in_turn({"checkpoints": ["the draft was published"]})
    endpoint = model(executor(tap("Save"), DONE, planner=planner))
    result = await run_task(endpoint, editor, 'activate "Save"; expect the page shows "Published"')
    assert verdict(result) == ("failed", "check_failed") and len(endpoint.of("executor")) == 2


async def test_the_reporter_is_shown_the_screens_of_a_run_that_failed(run_task, model, editor):
    endpoint = model(honest)
    await run_task(endpoint, editor, 'activate "Save"; expect the page shows "Published"')
    await run_task(endpoint, editor, SAVE)
    failed, passed = (call.section("What was seen") for call in endpoint.of("reporter"))
    assert 'Tap "Save" -> the screen changed' in failed and 'text "Saved"' in failed and not passed


async def test_a_false_checkpoint_fails_the_app_once_the_users_task_is_refuted_too(run_task, model, editor):
    result = await run_task(model(honest), editor, 'activate "Save"; expect the page shows "Published"')
    assert verdict(result) == ("failed", "check_failed")
    assert result.summary.startswith('Not true: the page shows "Published"')
    assert [checkpoint.status for checkpoint in result.analysis.checkpoints] == ["failed", "failed"]


async def test_the_action_log_says_what_became_of_a_checkbox_and_a_select(run_task, model, memory_host):
    url = memory_host.page(Checkbox("Gift wrap"), Select("Size", ("Small", "Large")))
    choose = {"action": "select", "element": 3, "text": "Large"}
    endpoint = model(executor(tap("Gift wrap"), choose, DONE))
    assert_passed(await run_task(endpoint, url, 'expect "Gift wrap" is ticked'))
    log = endpoint.of("executor")[-1].section("Your actions so far")
    assert '-> now checked: checkbox "Gift wrap"' in log and '-> now "Large": select "Size"' in log


async def test_an_unproven_assert_is_not_forgotten_and_sending_back_has_an_end(run_task, model, editor):
    endpoint = model(executor(tap("Save"), {"action": "assert", "text": "a backup was made"}, DONE))
    result = await run_task(endpoint, editor, SAVE)
    assert verdict(result) == ("error", "unproven") and "a backup was made" in result.summary
    assert len(endpoint.of("executor")) == 5


async def test_the_verifier_sends_back_for_evidence(run_task, model, editor):
    def verifier(call):  # The checkpoint and the task are judged side by side, in any order.
        is_early = len(endpoint.of("executor")) == 1
        return {"verdict": "unproven", "reason": "Show the status."} if is_early else honest(call)

    endpoint = model(executor(DONE, tap("Save"), DONE, verifier=verifier))
    assert_passed(await run_task(endpoint, editor, SAVE))
    assert "Show the status." in endpoint.of("executor")[1].section("Attention")


@pytest.mark.parametrize("decision", [DONE, {"action": "done", "success": False}])
@pytest.mark.parametrize("verifier", [hostile.agrees, hostile.denies])
async def test_a_model_that_does_nothing_gets_no_verdict(run_task, model, editor, verifier, decision):
    result = await run_task(model(executor(decision, verifier=verifier)), editor, SAVE)
    assert verdict(result) == ("error", "unproven")


async def test_giving_up_blames_the_app_only_with_evidence(run_task, model, editor):
    endpoint = model(executor({"action": "done", "success": False, "reason": "It is broken!"}))
    assert verdict(await run_task(endpoint, editor, SAVE)) == ("error", "stuck")


async def test_a_way_round_a_dead_button_is_no_pass(run_task, model, editor):
    endpoint = model(executor(tap("Share"), tap("Save"), DONE))
    result = await run_task(endpoint, editor, 'activate "Share"; expect the page shows "Saved"')
    assert verdict(result) == ("failed", "check_failed")


@pytest.mark.parametrize(
    ("label", "taps", "warning"), [("Share", 3, "3 times with no effect"), ("Menu", 4, "back and forth")]
)
async def test_a_loop_triggers_recovery_and_then_ends_the_run(run_task, model, editor, label, taps, warning):
    endpoint = model(executor(tap(label), verifier=in_turn({"verdict": "unproven"})))
    result = await run_task(endpoint, editor, SAVE)
    assert verdict(result) == ("error", "stuck")
    assert [step.text for step in result.steps].count(f'Tap "{label}"') == taps
    assert [warning in call.text for call in endpoint.of("executor")] == [False] * taps + [True]


async def test_a_reply_is_verified_before_it_is_given(run_task, model, editor):
    task, plan = 'tell me the "Version" line', in_turn({"checkpoints": ['it shows "Draft"'], "question": True})
    result = await run_task(model(by_role(honest, planner=plan)), editor, task)
    assert (result.status, result.answer) == ("passed", "Version 13")
    assert result.steps[-3].evidence[0].text == "Version 13"
    result = await run_task(model(executor(DONE | {"text": "Version 14"}, planner=plan)), editor, task)
    assert (*verdict(result), result.answer) == ("error", "unproven", None)


@pytest.mark.parametrize(
    ("budgets", "cause", "turns"), [(Budgets(steps=25), "step_budget", 26), (Budgets(tokens=300), "token_budget", 2)]
)
async def test_budgets_end_a_run_and_history_stays_bounded(run_task, model, editor, budgets, cause, turns):
    endpoint = model(executor(lambda call: {"action": "note", "text": f"Thought {len(endpoint.calls)}"}))
    assert verdict(await run_task(endpoint, editor, SAVE, budgets=budgets)) == ("timed_out", cause)
    assert len(endpoint.of("executor")) == turns
    assert endpoint.of("executor")[-1].text.count("Noted") <= 20


async def test_a_request_for_help_with_nobody_there_is_an_error(run_task, model, editor):
    endpoint = model(executor({"action": "request_manual_control", "text": "A CAPTCHA"}))
    assert verdict(await run_task(endpoint, editor, SAVE)) == ("error", "help_needed")


async def test_the_task_goes_on_when_a_person_hands_back(agent_on, model, editor):
    asked = []
    endpoint = model(executor({"action": "request_manual_control", "text": "A CAPTCHA"}, tap("Save"), DONE))
    async with agent_on(endpoint, editor, SAVE, person=asked.append) as agent:
        await agent.run_task()
    assert asked == ["A CAPTCHA"]
    assert "A person took over" in endpoint.of("executor")[1].text


async def test_three_malformed_answers_are_an_error(run_task, model, editor):
    endpoint = model(executor({"action": "run_shell"}, {"action": "tap", "element": 99}, {"action": "done"}, DONE))
    assert verdict(await run_task(endpoint, editor, SAVE)) == ("error", "model_malformed")
    assert "no element 99" in endpoint.of("executor")[2].text


@pytest.mark.slow
async def test_a_dead_endpoint_is_an_error_with_an_account(run_task, editor):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = await run_task(FakeModelEndpoint(f"http://127.0.0.1:{closed.getsockname()[1]}/v1", None), editor, SAVE)
    assert verdict(result) == ("error", "model_unavailable")
    assert (result.analysis.written_by, result.analysis.severity) == ("code", "none")


async def test_the_users_notes_reach_planner_executor_and_verifier_each_on_its_own_model(run_task, model, editor):
    endpoint = model(honest)
    environ = {"VLM_PLANNER_MODEL": "planner", "VLM_VERIFIER_MODEL": "judge"}
    assert_passed(await run_task(endpoint, editor, SAVE, environ=environ, context="Mind the draft."))
    told = {(call.role, call.body["model"]) for call in endpoint.calls if "Mind the draft." in call.text}
    assert told == {("planner", "planner"), ("executor", "scripted"), ("verifier", "judge")}


async def test_the_script_leaves_out_wrong_turns_and_actions_with_no_effect(agent_on, model, memory_host):
    about = memory_host.page(Heading("About us"))

    class EditorWithLink(App):
        said = ""

        def render(self):
            yield Button("Save", self.set(said="Saved"))
            yield Button("About", lambda: self.open(about))
            yield self.said

    decisions = tap("About"), {"action": "back"}, {"action": "dismiss_keyboard"}, tap("Save"), DONE
    async with agent_on(model(executor(*decisions)), memory_host.add(EditorWithLink), SAVE) as agent:
        await agent.run_task()
    performed, verified = agent.action_history
    assert (str(performed.command), verified.claim) == ('Tap "Save"', 'the page shows "Saved"')
