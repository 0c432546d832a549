"""Whole explorations of in-memory apps."""

import itertools
import re
from uuid import uuid4

import pytest

from formats.explored_journeys import journey_files
from formats.journey_reader import read_journey
from formats.yaml_reader import read_documents
from protocol.events import Moved
from protocol.exploration import ExploreOptions
from protocol.journey import Journey
from protocol.screen import Notice
from protocol.spec import RunSpec
from skills.llm.settings import ModelSettings
from tests.fakes.memory.widgets import App, Button, Checkbox, Field, Heading
from tests.fakes.models.endpoint import RawResponse, serve_model
from tests.support.runs import assert_passed, finish, journey_of, result_of, verdict


def exploring(url, *setup, secrets=(), **options):
    spec = RunSpec(name="", url=url, journey=journey_of(*setup) if setup else Journey(steps=()), secrets=secrets)
    return spec.exploring(ExploreOptions(**{"seed": 1, "max_actions": 40, "suite": False} | options))


def saved_specs(result, spec, folder):
    files = journey_files(result.exploration, spec)
    texts = (text for path, text in files.items() if path.startswith(folder))
    return [RunSpec(**read_journey(read_documents(text, "a.yaml")[0]).spec) for text in texts]


@pytest.fixture
def explore(make_memory_runner, memory_host):
    return lambda app, **options: finish(make_memory_runner(), exploring(memory_host.add(app), **options))


class Order(App):
    is_broken = True
    count = 0

    def render(self):
        yield Heading("Order")
        yield Field("Name")
        yield Checkbox("Gift")
        yield Checkbox("Express")
        yield Button("One more", self.set(count=self.count + 1))
        yield f"Count: {'NaN' if self.count == 3 and self.is_broken else self.count}"
        yield Button("Save", self.save)

    def save(self):
        self.toast("Saved")
        if self.is_broken and self.values.get("Gift") and "'" in self.values.get("Name", ""):
            self.notices.append(Notice("exception", "SyntaxError: bad name", blames_app=True))


async def test_a_combination_and_a_repeat_are_shrunk_to_journeys_that_fail_until_mended(
    make_memory_runner, memory_host
):
    app = type("OwnOrder", (Order,), {})
    spec = exploring(memory_host.add(app), max_actions=60)
    result = await finish(make_memory_runner(), spec)
    assert result.status == "failed"
    bugs = {bug.kind: bug.journey.steps for bug in result.exploration.bugs}
    assert len(result.exploration.bugs) == 2
    assert bugs["leaked_value"] == (*['Tap "One more"'] * 3, 'Verify the screen does not contain "NaN"')
    assert sorted(step.split()[0] for step in bugs["exception"]) == ["Tap", "Tick", "Type"]
    for is_broken, status in ((True, "failed"), (False, "passed")):
        app.is_broken = is_broken
        for saved in saved_specs(result, spec, "bugs"):
            hasty = saved.model_copy(update={"step_timeout": 0.3})
            assert (await finish(make_memory_runner(), hasty)).status == status


async def test_a_working_app_gets_a_suite_that_asserts_nothing_random_and_notices_a_dead_button(
    make_memory_runner, memory_host
):
    class Shop(App):
        is_dead = False
        word = ""

        def render(self):
            yield Heading(self.word or "Shop")
            yield "Thank you" if self.word else "Welcome"
            yield Button("Greet", None if self.is_dead else self.set(word=re.sub(r"\d", "x", uuid4().hex[:7])))
            yield Button("Help")

    spec = exploring(memory_host.add(Shop), suite=True, max_actions=8)
    result = await finish(make_memory_runner(), spec)
    assert_passed(result)
    assert [note.control for note in result.exploration.dead_controls] == ['the "Help" button']
    [journey] = result.exploration.journeys
    assert journey.steps == ('Tap "Greet"', 'Verify "Thank you" is visible')
    assert (result.exploration.breaks_noticed, result.exploration.breaks_tried) == (1, 1)
    [saved] = saved_specs(result, spec, "journeys")
    assert_passed(await finish(make_memory_runner(), saved))
    Shop.is_dead = True
    assert (await finish(make_memory_runner(), saved.model_copy(update={"step_timeout": 0.2}))).status == "failed"


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, {"Open", "Launch"}), ({"allow": ("deleting",), "avoid": ("launch",)}, {"Open", "Delete account"})],
)
async def test_risky_controls_are_left_alone_unless_allowed(explore, options, expected):
    used = set()
    names = "Open", "Launch", "Delete account", "Pay now", "Send", "Log out", *("Löschen", "Rename") * (not options)

    class Account(App):
        def render(self):
            return [Button(name, lambda name=name: used.add(name)) for name in names]

    result = await explore(Account, max_actions=12, **options)
    assert used == expected
    assert len(result.exploration.skipped) == len(set(names) - expected)


async def test_a_check_that_must_always_hold_is_a_bug_where_it_does_not(explore):
    result = await explore(type("Mended", (Order,), {"is_broken": False}), always=('Verify "Count: 2" is not visible',))
    [bug] = result.exploration.bugs
    assert bug.journey.steps == ('Tap "One more"', 'Tap "One more"', 'Verify "Count: 2" is not visible')


async def test_a_problem_that_does_not_come_again_is_no_bug(explore):
    left = [Notice("exception", "Error: once", blames_app=True)]

    class Flaky(App):
        def render(self):
            yield Button("Go", lambda: self.notices.extend([left.pop()] if left else []))

    result = await explore(Flaky, max_actions=3)
    assert_passed(result)
    assert [bug.text for bug in result.exploration.not_repeated] == ["Error: once"]


async def test_a_seed_repeats_a_walk(explore):
    async def walk(seed):
        taps = []

        class Keys(App):
            def render(self):
                return [Button(name, lambda name=name: taps.append(name)) for name in ("A", "B", "C", "D", "E")]

        await explore(Keys, seed=seed, max_actions=10)
        return taps

    assert await walk(1) == await walk(1) != await walk(2)


async def test_a_stopped_run_keeps_what_it_found(make_memory_runner, memory_host):
    runner = make_memory_runner()
    run_id = await runner.submit(exploring(memory_host.add(Order), max_actions=None), "")
    async for event in runner.events(run_id):
        if isinstance(event.what, Moved) and "bug" in event.what.move.text:
            await runner.cancel(run_id)
    result = await result_of(runner, run_id)
    assert result.status == "stopped"
    assert [bug.outcome for bug in result.exploration.bugs] == ["unchecked"]
    assert result.exploration.screens[0].screenshot


class Gate(App):
    def render(self):
        if self.storage.get("in"):
            yield f"Signed in with {self.storage['in']}"
            yield Button("Report", lambda: self.notices.append(Notice("crash", f"no {self.storage['in']}")))
            return
        yield Field("Code")
        yield "A code is like AB-12" if self.values.get("refused") else "Hello"
        yield Button("Continue", self.enter)

    def enter(self):
        code = self.values.get("Code", "")
        self.values["refused"] = True
        self.storage["in"] = code if re.fullmatch(r"[A-Z]{2}-\d+", code) else None


async def test_a_set_up_gets_past_a_sign_in_and_its_secret_is_kept(make_memory_runner, memory_host):
    steps = 'Type "${CODE}" into "Code"', 'Tap "Continue"'
    spec = exploring(memory_host.add(Gate), *steps, secrets=("CODE",), max_actions=3)
    result = await finish(make_memory_runner(), spec, {"CODE": "QZ-918273"})
    assert verdict(result) == ("failed", "crash")
    assert "918273" not in result.model_dump_json() + str(journey_files(result.exploration, spec))
    [saved] = saved_specs(result, spec, "bugs")
    assert verdict(await finish(make_memory_runner(), saved, {"CODE": "QZ-1"})) == ("failed", "crash")


async def test_a_set_up_that_fails_or_an_app_with_nothing_to_use_is_no_pass(make_memory_runner, memory_host):
    spec = exploring(memory_host.add(Gate), 'Tap "Missing"').model_copy(update={"step_timeout": 0.1})
    assert verdict(await finish(make_memory_runner(), spec)) == ("error", "unproven")
    assert verdict(await finish(make_memory_runner(), exploring(memory_host.page("Hello")))) == ("error", "unproven")


@pytest.mark.parametrize("is_up", [True, False])
async def test_a_model_gets_past_a_hard_form_and_names_the_journeys_and_may_be_down(
    make_memory_runner, memory_host, is_up
):
    def answer(call):
        if not is_up:
            return RawResponse(401, "{}")
        if '"names"' in call.system:
            return {"names": [f"Enter with a code {number}" for number in range(call.text.count("## Journey"))]}
        return {"values": [{"element": 2, "text": "AB-12"}]}

    with serve_model(answer) as model:
        runner = make_memory_runner(ModelSettings.from_env(model.environ))
        found = (await finish(runner, exploring(memory_host.add(Gate), suite=True, max_actions=15))).exploration
    assert len(found.bugs) == is_up
    assert {journey.name.startswith("Enter with a code") for journey in found.journeys} == {is_up}


async def test_an_account_is_not_locked_out(explore):
    saved = []

    class Profile(App):
        def render(self):
            self.values = {"Username": "root", "Active": True} | self.values
            yield from (Field("Username"), Checkbox("Active"), Field("Town"))
            yield Button("Save", lambda: saved.append(dict(self.values)))

    await explore(Profile, max_actions=12)
    assert {(one["Username"], one["Active"]) for one in saved} == {("root", True)}
    assert any(one.get("Town") for one in saved)


async def test_a_bug_whose_shortest_steps_needed_left_over_data_is_confirmed_with_longer_ones(explore):
    server = {"left_overs": 1, "has_failed": False}

    class Draft(App):
        is_edited = False

        def render(self):
            yield Button("Edit", self.set(is_edited=True))
            yield Button("Store", self.store)

        def store(self):
            uses_left_over = not self.is_edited and server["has_failed"] and server["left_overs"] > 0
            server["left_overs"] -= uses_left_over
            if self.is_edited or uses_left_over:
                server["has_failed"] = True
                self.notices.append(Notice("crash", "The draft is broken"))

    result = await explore(Draft, max_actions=2)
    [bug] = result.exploration.bugs
    assert bug.outcome == "confirmed" and {'Tap "Edit"', 'Tap "Store"'} == set(bug.journey.steps)


async def test_a_shorter_sighting_that_needed_left_over_data_does_not_hide_the_first(explore):
    taps = []

    class Approvals(App):
        def __init__(self, storage):
            super().__init__(storage)
            self.steps = []

        def render(self):
            return [Button(name, lambda name=name: self.tap(name)) for name in ("Prepare", "Approve")]

        def tap(self, name):
            self.steps.append(name)
            uses_left_over = taps == ["prepared"] and self.steps == ["Approve"]
            if name == "Approve" and (uses_left_over or self.steps.count("Prepare") > 1):
                taps.append("left over" if uses_left_over else "prepared")
                self.notices.append(Notice("crash", "The item is broken"))

    result = await explore(Approvals, max_actions=16)
    assert taps[:2] == ["prepared", "left over"]
    [bug] = result.exploration.bugs
    assert (bug.outcome, bug.journey.steps) == ("confirmed", ('Tap "Prepare"', 'Tap "Prepare"', 'Tap "Approve"'))


async def test_a_crash_that_uses_up_its_data_is_a_bug_if_it_showed_twice(explore):
    left = [Notice("crash", "The item is broken")] * 2

    class Approvals(App):
        def render(self):
            yield Button("Approve", lambda: self.notices.extend([left.pop()] if left else []))

    result = await explore(Approvals, max_actions=3)
    assert result.status == "failed"
    assert [bug.outcome for bug in result.exploration.bugs] == ["unsteady"]


async def test_a_bug_whose_text_has_a_changing_number_is_not_allowed_by_its_own_journey(explore):
    numbers = itertools.count(1)

    class Rows(App):
        def render(self):
            yield Button("Load", self.load)

        def load(self):
            self.notices.append(Notice("exception", f"Error: no row {next(numbers)}", blames_app=True))

    [bug] = (await explore(Rows, max_actions=2)).exploration.bugs
    assert (bug.outcome, bug.journey.steps, bug.journey.allow) == ("confirmed", ('Tap "Load"',), ())
