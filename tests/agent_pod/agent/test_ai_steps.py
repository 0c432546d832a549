"""The model's part in a journey: AI actions, claims and loose targets."""

import subprocess
import sys
import threading

import pytest

from agent_pod.context.trace import StepTrace
from protocol.errors import AppFault, Undecided
from protocol.journey import Step
from protocol.steps import AiAction, AiCheck
from protocol.targets import Target
from skills.llm.settings import ModelSettings
from tests.fakes.memory.widgets import App, Button, Field, Heading, Spinner
from tests.fakes.models import hostile
from tests.fakes.models.endpoint import by_role, in_turn
from tests.fakes.models.honest import honest
from tests.support.runs import assert_passed, finish, spec_of, verdict

CANVAS = """<body style="margin:0"><canvas id=c style="display:block;width:100vw;height:100vh"></canvas><script>
const pen = c.getContext('2d'), paint = colour => { pen.fillStyle = colour; pen.fillRect(210, 105, 30, 15) };
paint('blue');
c.onclick = e => Math.abs(e.x / innerWidth - .75) < .05 && Math.abs(e.y / innerHeight - .75) < .05 && paint('red');
</script>"""
DONE = {"action": "done", "success": True}


class LoginForm(App):
    said = ""

    def render(self):
        yield Heading("Account")
        yield Field("Name")
        yield Field("PIN", password=True)
        yield Button("Log in", self.log_in), Button("Help")
        yield self.said

    def log_in(self):
        self.said = f"Hello {self.values['Name']}" if self.values.get("PIN") == "4-8-15-16" else "Wrong PIN"


@pytest.fixture
def form(memory_host):
    return memory_host.add(LoginForm)


@pytest.fixture
def run_on_form(make_memory_runner, form):
    return lambda *steps, models: finish(make_memory_runner(models), spec_of(form, *steps, step_timeout=15))


def ai_action(text):
    return Step(text=text, command=AiAction(text=text))


def settings_of(endpoint):
    return ModelSettings.from_env(endpoint.environ)


async def test_an_ai_action_is_one_step_of_several_moves(run_on_form, model):
    steps = ai_action('enter "Ada" as "Name"; activate "Log in"'), 'Verify "Wrong PIN" is visible'
    result = await run_on_form(*steps, models=settings_of(model(honest)))
    assert_passed(result)
    step = result.steps[1]
    assert (step.resolved_by, step.proof) == ("model", None)
    assert [move.text for move in step.moves] == ['Type "Ada" into "Name"', 'Tap "Log in"']
    assert all(move.screenshot and move.touch for move in step.moves)


async def test_an_ai_action_gives_back_its_commands_with_variables_by_name(agent_on, model, form):
    fill_in = {
        "action": "type",
        "element": 3,
        "text": "Ada",
        "then": [{"action": "type", "element": 5, "text": "${PIN}"}],
    }
    endpoint = model(by_role(honest, executor=in_turn(fill_in, {"action": "tap", "element": 6}, DONE)))
    async with agent_on(endpoint, form, secrets={"PIN": "4-8-15-16"}, env={"WHO": "Ada"}) as agent:
        history = await agent.run_ai_action('log in; expect it shows "Hello ${WHO}"', StepTrace())
    assert [str(performed.command) for performed in history] == [
        'Type "${WHO}" into "Name"',
        'Type "${PIN}" into "PIN"',
        'Tap "Log in"',
    ]
    assert not any("4-8-15-16" in call.text for call in endpoint.calls)


@pytest.mark.parametrize(
    ("behaviour", "outcome"),
    [
        (by_role(honest, executor=in_turn(DONE)), ("error", "unproven")),
        (by_role(hostile.agrees, executor=in_turn(DONE)), ("error", "unproven")),
        (honest, ("failed", "blocked")),
    ],
)
async def test_an_ai_action_that_did_not_happen_does_not_pass(run_on_form, model, behaviour, outcome):
    assert verdict(await run_on_form(ai_action('activate "Help"'), models=settings_of(model(behaviour)))) == outcome


async def test_an_ai_action_does_not_pass_over_a_claim_that_it_could_not_prove(run_on_form, model):
    executor = in_turn({"action": "tap", "element": 6}, {"action": "assert", "text": "a backup was made"}, DONE)
    result = await run_on_form(ai_action("Log in"), models=settings_of(model(by_role(honest, executor=executor))))
    assert verdict(result) == ("error", "unproven") and "a backup was made" in result.summary


async def test_no_line_of_a_secret_reaches_the_model_as_a_targets_name(agent_on, model, memory_host):
    class Phrase(App):
        said = ""

        def render(self):
            return Button("correct horse\nbattery staple", self.set(said="Copied")), self.said

    page = memory_host.add(Phrase)
    endpoint = model(by_role(honest, executor=in_turn({"action": "tap", "element": 1}, DONE)))
    async with agent_on(endpoint, page, secrets={"PHRASE": "correct horse battery staple"}) as agent:
        await agent.run_ai_action("Copy it", StepTrace())
    assert "${PHRASE}" in endpoint.calls[0].text and not any("horse" in call.text for call in endpoint.calls)


async def test_a_claim_carries_evidence_and_a_predicate_with_variables_by_name(agent_on, model, form):
    trace = StepTrace()
    async with agent_on(model(honest), form, env={"TITLE": "Account"}) as agent:
        judgement = await agent.judge_claim(AiCheck(text='it shows "${TITLE}"'), trace, 15)
        with pytest.raises(AppFault, match="Not true"):
            await agent.judge_claim(AiCheck(text='it shows "Goodbye"'), StepTrace(), 0)
        with pytest.raises(Undecided, match="Could not prove"):
            await agent.judge_claim(AiCheck(text="the moon is full"), StepTrace(), 0)
    assert (trace.proof, trace.evidence[0].text) == ("judged", "Account") and trace.screen.image
    assert str(judgement.predicate) == 'element with "${TITLE}" is present'


@pytest.mark.parametrize(("claim", "passes"), [('it shows "Saved"', True), ("no error shows", False)])
async def test_a_claim_waits_for_what_is_to_come_but_not_for_an_error_to_go(
    agent_on, model, memory_host, claim, passes
):
    asked = threading.Event()

    class Notes(App):
        def render(self):
            return Heading("Notes"), "Saved" if asked.is_set() else "Sync failed"

    page = memory_host.add(Notes)
    async with agent_on(model(lambda call: asked.set() or honest(call)), page) as agent:
        judging = agent.judge_claim(AiCheck(text=claim), StepTrace(), 60)
        if passes:
            assert (await judging).verdict == "holds"
        else:
            with pytest.raises(AppFault):
                await judging


async def test_no_absence_is_judged_on_a_screen_that_is_still_loading(agent_on, model, memory_host):
    endpoint = model(honest)
    async with agent_on(endpoint, memory_host.page(Heading("Orders"), Spinner(""))) as agent:
        with pytest.raises(Undecided, match="progress indicator"):
            await agent.judge_claim(AiCheck(text="no error shows"), StepTrace(), 0)
    assert endpoint.calls == []


async def test_find_names_one_element_or_none_and_touches_nothing(agent_on, model, form):
    endpoint = model(honest)
    async with agent_on(endpoint, form) as agent:
        assert await agent.find_target(Target(loose="the log thing"), "Tap the log thing", StepTrace()) == Target(
            text="Log in"
        )
        assert await agent.find_target(Target(loose="the basket"), "Tap the basket", StepTrace()) is None
    assert "Wrong PIN" not in endpoint.calls[-1].text


@pytest.mark.parametrize("locator", [False, True])
async def test_a_canvas_is_touched_by_a_point_and_judged_by_its_looks(agent_on, model, browser_host, site, locator):
    def spot(call):
        return [call.image.width * 0.75, call.image.height * 0.75]

    def decide(call):
        return {"action": "tap", "target": "the blue square"} | ({} if locator else {"point": spot(call)})

    endpoint = model(by_role(honest, executor=in_turn(decide, DONE), locator=lambda call: str(spot(call))))
    environ = {"LOCATOR_MODEL": "pointer"} if locator else {}
    async with agent_on(endpoint, site.page(CANVAS), environ=environ, host=browser_host) as agent:
        history = await agent.run_ai_action("paint it; expect something is red", StepTrace())
        assert (await agent.judge_claim(AiCheck(text="something is red"), StepTrace(), 0)).evidence[0].bounds
    assert [performed.command.target for performed in history] == [Target(at=(0.75, 0.75))]
    assert len(endpoint.of("locator")) == locator


@pytest.mark.slow
def test_a_claim_does_not_load_langgraph():
    code = "import sys, agent_pod.agent.agent; print('langgraph' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
