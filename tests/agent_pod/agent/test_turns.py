"""Several actions and checks in one turn, and the screenshot that comes only when it adds something."""

import pytest

from tests.fakes.memory.widgets import App, Button, Field, Heading
from tests.fakes.models.endpoint import by_role, in_turn
from tests.fakes.models.honest import honest, lines_of
from tests.support.runs import assert_passed

DONE = {"action": "done", "success": True}


class Form(App):
    said = ""

    def render(self):
        yield Heading("Profile")
        yield Field("Name")
        yield Button("Help")
        yield Button("Leave", self.set(said="Leaving"))
        if self.said != "Leaving":
            yield Button("Save", lambda: self.set(said=f"Hello {self.values['Name']}")())
        yield self.said


def turn(*actions):
    """Each action is its name, the label of its element, and its text."""

    def decide(call):
        numbers = {line.text: line.number for line in lines_of(call.section("Screen"))}
        first, *then = ({"action": name, "element": numbers.get(label), "text": text} for name, label, text in actions)
        return first | {"then": then}

    return decide


@pytest.fixture
def run_turns(run_task, model, memory_host):
    async def run(*decisions, expect="Profile"):
        endpoint = model(by_role(honest, executor=in_turn(*decisions, DONE)))
        result = await run_task(endpoint, memory_host.add(Form), f'expect the page shows "{expect}"')
        actions = [step.text for step in result.steps[1:] if not step.text.startswith("Verify")]
        return result, actions, endpoint.of("executor")

    return run


async def test_one_turn_checks_fills_in_and_submits(run_turns):
    actions = ("assert", "", 'it shows "Profile"'), ("type", "Name", "Ada"), ("tap", "Save", None)
    result, done, calls = await run_turns(turn(*actions), expect="Hello Ada")
    assert_passed(result)
    assert result.steps[1].text == 'Verify that it shows "Profile"'
    assert done == ['Type "Ada" into "Name"', 'Tap "Save"'] and len(calls) == 2


@pytest.mark.parametrize("label", ["Help", "Leave"], ids=["no effect", "the next element has gone"])
async def test_a_turn_stops_when_the_app_does_something_unforeseen(run_turns, label):
    _, done, _ = await run_turns(turn(("tap", label, None), ("tap", "Save", None)))
    assert done == [f'Tap "{label}"']


async def test_nothing_is_done_after_a_false_assert(run_turns):
    _, done, _ = await run_turns(turn(("assert", "", 'it shows "Basket"'), ("tap", "Leave", None)))
    assert done == []


async def test_a_screen_that_the_model_has_not_seen_is_not_asserted_on(run_turns):
    _, done, calls = await run_turns(turn(("tap", "Leave", None), ("assert", "", 'it shows "Leaving"')))
    assert done == [] and "must come before" in calls[1].text


async def test_the_screenshot_comes_on_request_and_after_an_action_with_no_effect(run_turns):
    *_, calls = await run_turns({"action": "look"}, turn(("tap", "Help", None)), turn(("type", "Name", "Ada")))
    assert [call.image is not None for call in calls] == [False, True, True, False]


async def test_a_browser_lists_options_and_ranges_and_shows_what_has_no_name(run_task, model, browser_host, site):
    page = site.page(
        "<select aria-label=Size><option>Small<option>Large</select><input type=range aria-label=Volume min=2 max=9>"
        "<button style='width:40px;height:40px'></button>"
    )
    endpoint = model(by_role(honest, executor=in_turn({"action": "done", "success": False})))
    await run_task(endpoint, page, "Look around", host=browser_host)
    [call] = endpoint.of("executor")
    assert "options: Small, Large" in call.text and "2 to 9" in call.text and call.image
