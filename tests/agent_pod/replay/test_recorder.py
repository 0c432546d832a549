"""What the lock keeps of a step, from screens written as data."""

import pytest

from agent_pod.replay.book import Book
from agent_pod.replay.course import Deed, Scene
from agent_pod.replay.recorder import NotRecordable, Recorder
from agent_pod.replay.wording import Wording
from protocol.grammar import parse
from protocol.recording import Act
from protocol.secrets import Secrets
from tests.agent_pod.agent.screens import screen_of
from tests.runs import spec_of

SEND = {"role": "button", "text": "Send", "clickable": True}


def recorded(step, action='Tap "Send"', before=(SEND,), after=(SEND, "Sent"), env=None, secrets=None):
    wording = Wording(step, (env or {}) | (secrets or {}), Secrets(secrets))
    deed = Deed(parse(action), Scene(screen_of(*before)), Scene(screen_of(*after)))
    return Recorder(wording, native=False).errand((deed,))


@pytest.mark.parametrize(
    "check",
    ["check the sum is right", "confirm it shows the sum", "see whether it arrives", "validate it", "ensuring it goes"],
)
def test_a_step_that_also_checks_is_not_kept_as_its_actions_alone(check):
    with pytest.raises(NotRecordable, match="also checks"):
        recorded(f"Send it, {check}")


@pytest.mark.parametrize("step", ["Check out", "Confirm the order", "Check the box that is last"])
def test_checking_out_is_no_check(step):
    assert recorded(step)[0].action == 'Tap "Send"'


def test_a_value_typed_in_other_letters_is_not_kept_as_its_variable():
    env = {"EMAIL": "ada@example.com"}
    assert recorded("Give the email", 'Type "ada@example.com"', env=env)[0].action == 'Type "${EMAIL}"'
    with pytest.raises(NotRecordable, match="letter case"):
        recorded("Give the email in capitals", 'Type "ADA@EXAMPLE.COM"', env=env)


@pytest.mark.parametrize("place", ["before", "after"])
def test_no_line_of_a_secret_is_kept(place):
    secrets = {"PHRASE": "correct horse battery staple"}
    assert "${PHRASE}" in str(recorded("Go on", secrets=secrets, **{place: (SEND, secrets["PHRASE"])}))
    with pytest.raises(NotRecordable, match="secret"):
        recorded("Go on", secrets=secrets, **{place: (SEND, "correct horse\nbattery staple")})


def test_one_rounds_recording_does_not_serve_a_round_that_went_otherwise():
    spec, wording = spec_of("http://127.0.0.1/", "Move on"), Wording("Move on", {}, Secrets())
    book, (step,) = Book(spec), spec.journey.steps
    book.passed(step, (Act(action='Tap "Next"'),), wording)
    book.passed(step, (), wording)
    assert [recording.round for recording in book.proposals(Secrets())] == [1]
