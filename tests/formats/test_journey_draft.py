"""A draft changes the steps that it is told to, and no other byte of the file."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formats.journey_draft import JourneyDraft
from formats.journey_reader import read_journey
from formats.yaml_reader import read_documents
from protocol.errors import BadInput

FILE = """\
# The basket
url:   http://shop.test/   # staging
steps:  # in order
    # Sign in
    - Tap "Sign in"   # the green one

    # Buy
    - Verify "Total: 5" is visible
    -
      repeat: 2
      steps:
        # Twice
        - Tap "Add"
    - Tap "Order #12"
    # The end

teardown:
  - Tap "Sign out"
"""


def spec_of(draft):
    return read_journey(read_documents(draft.text(), "a")[0]).spec


def read(text=FILE):
    return JourneyDraft.read(text, "a")


@pytest.mark.parametrize("text", [FILE, FILE.replace("\n", "\r\n"), "---\nsteps:\n- Go back\n-\n- Go back\n...\n"])
def test_a_file_is_written_as_it_was_read(text):
    assert read(text).text() == text


def test_steps_have_their_words_and_comments():
    assert [(step.comment, step.text) for step in read().steps] == [
        ("Sign in", 'Tap "Sign in"'),
        ("Buy", 'Verify "Total: 5" is visible'),
        ("", 'repeat: 2\nsteps:\n  # Twice\n  - Tap "Add"'),
        ("", 'Tap "Order #12"'),
    ]


def test_an_edit_keeps_the_indent_and_the_comment_beside_it():
    assert read().edit(0, 'Tap "Log in"').text() == FILE.replace('"Sign in"', '"Log in"')
    edited = read().edit(2, 'repeat: 3\nsteps:\n  - Tap "Add"')
    assert spec_of(edited)["journey"].steps[2].command.times == 3


def test_comments_stay_when_a_step_goes_and_move_when_it_moves():
    assert read().delete(1).text() == FILE.replace('    - Verify "Total: 5" is visible\n', "")
    assert read().delete(3).text() == FILE.replace('    - Tap "Order #12"\n', "")
    assert '    # Sign in\n    - Tap "Sign in"   # the green one\n    # The end' in read().move(0, 3).text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("steps:\n- Go back\n", "secrets: [B]\nsteps:\n- Go back\n"),
        ("secrets: [A]  # CI\nsteps:\n- Go back\n", "secrets: [A, B]  # CI\nsteps:\n- Go back\n"),
        ("secrets:\n  - A\nsteps:\n- Go back\n", "secrets:\n  - A\n  - B\nsteps:\n- Go back\n"),
        ("steps:\n- Go back\nsecrets: A\n", "steps:\n- Go back\nsecrets: [A, B]\n"),
        ("secrets: [A,\n  C]\nsteps:\n- Go back\n", "secrets: [B, A,\n  C]\nsteps:\n- Go back\n"),
        ("secrets: B\nsteps:\n- Go back\n", "secrets: B\nsteps:\n- Go back\n"),
    ],
)
def test_a_secret_is_declared_in_the_files_own_style(before, after):
    assert read(before).with_secrets(["B"]).text() == after


@pytest.mark.parametrize("text", ["url: a", "url: a\nsteps:\n", "steps: []\nurl: a\n"])
def test_a_journey_with_no_steps_takes_one(text):
    assert [step.text for step in spec_of(read(text).splice(0, 0, ["Go back"]))["journey"].steps] == ["Go back"]


@pytest.mark.parametrize("text", ["steps: [Go back]", "steps: |\n  - Go back\n  - Go back", "task: Buy", "- Go back"])
def test_steps_that_are_not_one_to_a_line_are_refused(text):
    with pytest.raises(BadInput):
        read(text)


@settings(max_examples=60)
@given(st.text("a :#'-[{*&%“\\", min_size=1, max_size=8), st.integers(0, 4))
def test_any_words_are_read_back_as_they_were_added(words, index):
    text = f'Tap "{words}x"'
    draft = read().splice(index, index, [text])
    assert spec_of(draft)["journey"].steps[index].text == read(draft.text()).steps[index].text == text
    assert draft.delete(index).text() == FILE
