"""Which way a step takes, and which ways are closed to it."""

import pytest

from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from protocol.recording import Act, Check, Recording
from protocol.runner import HandBack
from protocol.targets import Target
from skills.llm.settings import ModelSettings
from tests.agent_pod.replay.conftest import replayer  # noqa: F401
from tests.agent_pod.replay.phrasebook import knowing
from tests.fakes.memory.widgets import App, Button, Heading, Text
from tests.fakes.models.endpoint import by_role, in_turn, serve_model
from tests.fakes.models.honest import honest, lines_of
from tests.support.runs import assert_passed, finish, spec_of, verdict

PAGE = "<h1>Shop</h1><button onclick='out.textContent = `Opened`'>{}</button><p id=out></p>"
PHRASES = {"the basket": "Cart", "the trolley": "Cart"}
OPENED = 'Verify "Opened" is visible'


class Shop(App):
    label = "Cart"
    said = ""

    def render(self):
        yield Heading("Shop")
        yield Button(self.label, self.set(said="Opened"))
        yield self.said


class KnowsTheCart:
    def __init__(self):
        self.asked = []

    async def find(self, target, screen, roles=()):
        self.asked.append(target.loose)
        return Target(text="Cart") if target.text == "basket" else None


@pytest.fixture
def run_steps(memory_host, tmp_path):
    async def run(app, *steps, wait=15, phrases=PHRASES, matcher=None):
        endpoint.behaviour = knowing(phrases)
        environment = RunEnvironment(lambda _: memory_host, None, ModelSettings.from_env(endpoint.environ), matcher)
        result = await finish(
            LocalRunner(tmp_path, environment), spec_of(memory_host.add(app), *steps, step_timeout=wait)
        )
        return result, [call.role for call in endpoint.calls]

    with serve_model(None) as endpoint:
        yield run


async def test_each_step_takes_the_cheapest_way_and_does_not_wait_out_its_time_first(run_steps):
    steps = "Tap the cart", "Tap the basket", "Tap the trolley", OPENED
    result, asked = await run_steps(Shop, *steps, wait=3600, matcher=KnowsTheCart())
    assert_passed(result)
    assert [step.resolved_by for step in result.steps[1:]] == ["plain", "match", "model", "plain"]
    assert asked == ["finder"]
    assert [recording.step for recording in result.recordings] == ["Tap the basket", "Tap the trolley"]


@pytest.mark.parametrize("step", ['Choose "Basket"', 'Open "Basket"', 'Tap "Menu" and tap "Basket"'])
async def test_a_sentence_that_was_recorded_before_it_was_plain_still_replays(make_memory_runner, memory_host, step):
    claim = "there are 2 rows"
    recordings = (
        Recording(step=step, platform="web", do=(Act(action='Tap "Cart"'),)),
        Recording(
            step=f"Verify {claim}",
            platform="web",
            do=(Check(claim=claim, conditions=({"kind": "present", "of": {"text": "Opened"}},)),),
        ),
    )
    spec = spec_of(memory_host.add(Shop), step, f"Verify {claim}", recordings=recordings, step_timeout=0.1)
    result = await finish(make_memory_runner(), spec)
    assert_passed(result)
    assert [step.resolved_by for step in result.steps[1:]] == ["recording", "recording"]


async def test_joined_steps_with_a_described_target_go_to_the_model_or_blame_no_app(
    run_steps, make_memory_runner, memory_host
):
    step = "Tap the trolley and press Enter"
    result, asked = await run_steps(Shop, step, OPENED, wait=1, phrases={step: 'activate "Cart"'})
    assert_passed(result)
    assert "executor" in asked and result.recordings[0].step == step
    result = await finish(make_memory_runner(), spec_of(memory_host.add(Shop), step, step_timeout=0.1))
    assert verdict(result) == ("error", "unproven")


async def test_what_code_cannot_read_is_judged_in_the_authors_own_words(make_memory_runner, memory_host):
    with serve_model(honest) as endpoint:
        runner = make_memory_runner(ModelSettings.from_env(endpoint.environ))
        step = "Then the shelf lists two items"
        result = await finish(runner, spec_of(memory_host.page("Shelf", "Remove", "Remove"), step, step_timeout=0.1))
    assert result.steps[1].resolved_by == "model"
    assert any('"the shelf lists two items"' in call.text for call in endpoint.calls)


async def test_the_very_words_beat_a_recording(replayer):  # noqa: F811
    await replayer.record(PAGE.format("Cart"), "Tap the basket", OPENED, phrases=PHRASES)
    assert (await replayer.run(PAGE.format("Cart"))).steps[1].resolved_by == "recording"
    result = await replayer.run(PAGE.format("Basket") + "<button>Cart</button>")
    assert (result.status, result.steps[1].resolved_by) == ("passed", "plain")


@pytest.mark.parametrize(("label", "way"), [("Basket", "plain"), ("Cart", "model")])
@pytest.mark.slow
async def test_a_screen_that_rests_before_it_is_ready_is_still_waited_for(run_steps, label, way):
    class LateShop(Shop):
        def render(self):
            self.label = label
            return super().render() if self.seconds_open > 4 else [Heading("Shop")]

    result, _ = await run_steps(LateShop, "Tap the basket", OPENED, wait=10)
    assert (result.status, result.steps[1].resolved_by) == ("passed", way)


@pytest.mark.slow
async def test_a_target_further_down_is_found_by_scrolling_and_nothing_else(run_steps):
    class LongShop(Shop):
        def render(self):
            return Text("Top", height=1200), *super().render()

    result, asked = await run_steps(LongShop, "Tap the basket", wait=1)
    assert_passed(result)
    assert set(asked) == {"finder"}


async def test_quoted_text_goes_to_no_other_way(run_steps):
    matcher = KnowsTheCart()
    result, asked = await run_steps(Shop, 'Tap "basket"', wait=1, matcher=matcher)
    assert (verdict(result), asked, matcher.asked) == (("failed", "target_missing"), [], [])


async def test_a_quoted_part_binds_the_model(run_steps):
    result, _ = await run_steps(Shop, 'Tap the basket next to "Milk"', wait=1)
    assert verdict(result) == ("failed", "target_missing")


@pytest.mark.parametrize("optional", [False, True])
async def test_a_target_that_the_model_cannot_see_is_not_hunted_for(run_steps, optional):
    result, asked = await run_steps(Shop, {"text": "Tap the wish list", "optional": optional}, wait=1)
    # Before the app is blamed, the model answers two control questions.
    assert (result.steps[1].status, asked) == (("skipped", ["finder"]) if optional else ("failed", ["finder"] * 3))


async def test_a_model_that_never_finds_anything_blames_no_app(make_memory_runner, memory_host):
    with serve_model(lambda _: {"reason": "It is not there."}) as endpoint:
        runner = make_memory_runner(ModelSettings.from_env(endpoint.environ))
        result = await finish(runner, spec_of(memory_host.page("Cart"), "Tap the basket", step_timeout=0.1))
    assert verdict(result) == ("error", "unproven") and "failed its control" in result.summary


async def test_words_that_only_look_like_a_plain_step_become_an_ai_action(run_steps):
    result, asked = await run_steps(Shop, "Clear the order", wait=1, phrases={"Clear the order": 'activate "Cart"'})
    assert_passed(result)
    assert "executor" in asked and result.recordings[0].do[0].action == 'Tap "Cart"'


@pytest.mark.parametrize("step", ["Verify the basket is visible", "Wait for the basket"])
async def test_an_unquoted_check_goes_to_the_judge_and_never_to_matching(run_steps, step):
    matcher = KnowsTheCart()
    result, asked = await run_steps(Shop, step, wait=1, matcher=matcher)
    assert (verdict(result), set(asked), matcher.asked) == (
        ("error", "unproven"),
        {"restater", "reader", "verifier"},
        [],
    )


@pytest.mark.parametrize("helped", [False, True])
async def test_a_run_that_a_person_helped_records_nothing(make_memory_runner, memory_host, helped):
    def tap(call):
        return {
            "action": "tap",
            "element": next(x.number for x in lines_of(call.section("Screen")) if x.text == "Cart"),
        }

    turns = [{"action": "request_manual_control", "text": "A CAPTCHA"}] * helped + [
        tap,
        {"action": "done", "success": True},
    ]
    with serve_model(by_role(honest, executor=in_turn(*turns))) as endpoint:
        runner = make_memory_runner(ModelSettings.from_env(endpoint.environ))
        step = 'activate "Cart"'
        run_id = await runner.submit(spec_of(memory_host.add(Shop), step, attended=True), "key")
        async for event in runner.events(run_id):
            if getattr(event.what, "phase", None) == "awaiting_human":
                await runner.send(run_id, HandBack())
    result = event.what.result
    assert_passed(result)
    assert (result.helped, bool(result.recordings)) == (helped, not helped)
