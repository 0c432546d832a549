import pytest
import yaml

from endpoints.mcp.steps import loop_step, parse_flow, plain_step, read_yaml
from formats.saved_journey import save_journey
from formats.secrets import Secrets
from protocol.errors import BadInput
from protocol.journey import Journey
from protocol.targets import quote
from tests.support.runs import spec_of

SPEC = spec_of("http://127.0.0.1/", "Press Back", env={"WHO": "Ada", "UNUSED": "x"}, secrets=("PASSWORD", "PIN"))


def saved(steps, spec=SPEC):
    return save_journey("Test", spec, Journey(steps=steps)).text


def meaning(data):
    """Without the words and lines that steps were written in."""
    if isinstance(data, dict):
        dropped = ("text", "origin") if "command" in data else ()
        return {key: meaning(value) for key, value in data.items() if key not in dropped}
    return [meaning(part) for part in data] if isinstance(data, list | tuple) else data


def assert_reads_back(steps):
    again = read_yaml(saved(steps), {}).spec["journey"].steps
    assert meaning([step.model_dump() for step in again]) == meaning([step.model_dump() for step in steps])


@pytest.mark.parametrize(
    "text", ["a: b", "Order #7", "it's", 'say "hi"', "no", "{x}", "日本語 🙂", "50% - off", "a\\b"]
)
def test_awkward_texts_survive(text):
    assert_reads_back([plain_step(f"Type {quote(text)} into {quote(text)}"), plain_step(f"Tap {quote(text)}", 9)])


def test_every_kind_of_journey_step_survives():
    text = """
- if: '"Accept" is not visible'
  then: [Press Back]
  else: ['Tap "Accept"']
- if: the platform is not web
  then: [Hide the keyboard]
- repeat: 2
  steps: [Scroll down]
- while: '"More" is visible'
  max: 3
  steps: ['Tap "More"']
- retry: 2
  steps: [Pull to refresh]
- set: CODE
  from: id:code
  pattern: (\\d+)
- set: MAIL
  unique: email
- set: OTP
  totp: ${PIN}
- http: {url: "http://127.0.0.1/a", json: {n: 1}, status: 201}
- action: Tap "Skip"
  optional: true
- assert: '"Done" is visible'
"""
    loops = [loop_step("Scroll down", "Checkout", 5), loop_step("Press Tab", '"Play" is focused', 20)]
    assert_reads_back([*parse_flow(SPEC, text).steps, *loops, plain_step('[?focused] "Play"')])


def test_only_the_variables_in_use_are_written_and_secrets_by_name():
    document = yaml.safe_load(saved([plain_step('Type "${WHO}" into "A"'), plain_step('Type "${PASSWORD}" into "B"')]))
    assert (document["env"], document["secrets"]) == ({"WHO": "Ada"}, ["PASSWORD"])


def test_simple_maestro_commands_become_plain_steps():
    flow = "url: http://127.0.0.1/\nenv: {TOWN: Bath}\n---\n- tapOn: {id: name}\n- inputText: ${TOWN}\n"
    flow += "- waitForAnimationToEnd\n- assertVisible: Saved\n"
    document = yaml.safe_load(saved(parse_flow(SPEC, flow).steps))
    assert [step.get("action") or step["assert"] for step in document["steps"]] == [
        "Tap id:name",
        'Type "${TOWN}"',
        'Verify "Saved" is visible',
    ]
    assert document["env"] == {"TOWN": "Bath"}


@pytest.mark.parametrize("flow", ["- assertNotVisible: Err.*", "- tapOn: {point: '5%,5%'}", "- eraseText"])
def test_a_step_that_a_journey_cannot_say_is_never_dropped_or_loosened(flow):
    with pytest.raises(BadInput, match="cannot say"):
        saved(parse_flow(SPEC, flow).steps)


def test_a_journey_with_no_check_is_remarked_on():
    assert "no check" in save_journey("Test", SPEC, Journey(steps=[plain_step('Tap "Go"')])).remarks[0]
    assert not save_journey("Test", SPEC, Journey(steps=[plain_step('Verify "Go" is visible')])).remarks


def test_a_fault_in_a_bare_flow_is_placed_on_its_own_line():
    with pytest.raises(BadInput, match="yaml:2: 'evalscript'"):
        parse_flow(SPEC, "- back\n- evalscript: ${1}")


def test_a_password_that_is_an_ordinary_word_does_not_change_the_saved_steps():
    step = 'Type "${PASSWORD}" into "Password"'
    mask = Secrets({"PASSWORD": "password"}).mask_written
    text = save_journey("Test", SPEC, Journey(steps=(plain_step(step),), allow=("500",)), mask=mask).text
    assert (yaml.safe_load(text)["steps"], yaml.safe_load(text)["allow"]) == ([step], ["500"])
