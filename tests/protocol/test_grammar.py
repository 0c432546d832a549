import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from protocol import steps
from protocol.errors import BadInput
from protocol.grammar import parse, parse_target
from protocol.journey_format import task_as_journey
from protocol.targets import LAST, Target

SAVE = Target(text="Save")
BESIDE = Target(text="Save", relation="next to", anchor=SAVE)


@pytest.mark.parametrize(
    ("step", "command"),
    [
        ("Launch the app", steps.LaunchApp()),
        ("Open https://example.com/a?b=c", steps.Open(url="https://example.com/a?b=c")),
        ("Open shop://basket", steps.Open(url="shop://basket")),
        ('Tap "Save"', steps.Touch(target=SAVE)),
        ("CLICK ON “Save”.", steps.Touch(target=SAVE)),
        ("tap 'Save'", steps.Touch(target=SAVE)),
        ("Tap „Save“", steps.Touch(target=SAVE)),
        ("Tap 'Don't save'", steps.Touch(target=Target(text="Don't save"))),
        ('Press "Save"', steps.Touch(target=SAVE)),
        ('Double tap "Save"', steps.Touch(target=SAVE, how="double tap")),
        ('Long-press "Save"', steps.Touch(target=SAVE, how="long press")),
        ('Tick "Save"', steps.Tick(target=SAVE)),
        ('Check "Save"', steps.Tick(target=SAVE)),
        ("Check the terms box", steps.Tick(target=Target(text="terms", loose="the terms box"))),
        ('Untick "Save"', steps.Tick(target=SAVE, on=False)),
        ('Drag "Go to bed" to "Save"', steps.DragTo(target=Target(text="Go to bed"), to=SAVE)),
        ('Drag "Save" next to "Save" to "Save"', steps.DragTo(target=BESIDE, to=SAVE)),
        ('Scroll up in "Save" next to "Save"', steps.ScrollBy(direction="up", within=BESIDE)),
        ("Swipe left", steps.SwipeOver(direction="left")),
        ("Pull to refresh", steps.Refresh()),
        ('Type "a into b" into "Save"', steps.Type(text="a into b", target=SAVE)),
        (r'Type "C:\" into "Save"', steps.Type(text="C:\\", target=SAVE)),
        (r'Type "say \"hi\" now"', steps.Type(text='say "hi" now')),
        ('Type "  two  spaces "', steps.Type(text="  two  spaces ")),
        ('Clear "Save"', steps.Type(text="", target=SAVE)),
        ('Select "Large" in "Save"', steps.Select(option="Large", target=SAVE)),
        ("Hide the keyboard", steps.HideKeyboard()),
        ("Press Enter", steps.Press(key="enter")),
        ("Press Back", steps.Press(key="back")),
        ("Press D-pad down 3 times", steps.Press(key="dpad_down", times=3)),
        ("Press volume up", steps.Press(key="volume_up")),
        ("Press play/pause", steps.Press(key="media_play_pause")),
        ("Scroll down", steps.ScrollBy(direction="down")),
        ('Scroll down until "Save" up to 5 times', steps.ScrollBy(direction="down", until=SAVE, limit=5)),
        ('Scroll up until "Save" is visible', steps.ScrollBy(direction="up", until=SAVE)),
        ('Wait for "Save"', steps.WaitFor(target=SAVE)),
        ('Wait for "Save" to disappear', steps.WaitFor(target=SAVE, gone=True)),
        ("Wait 1.5 seconds", steps.Pause(seconds=1.5)),
        ("Wait for 2 minutes", steps.Pause(seconds=120)),
        ('"Save" should be visible', steps.IsVisible(target=SAVE)),
        ('"Save" shouldn’t be visible', steps.IsVisible(target=SAVE, negated=True)),
        ('Validate that "Save" appears', steps.IsVisible(target=SAVE)),
        ('I should see "Save"', steps.IsVisible(target=SAVE)),
        ('You should not see "Save"', steps.IsVisible(target=SAVE, negated=True)),
        ('Expect "Save" to be disabled', steps.HasState(target=SAVE, state="enabled", negated=True)),
        ('Expect "Save" not to be checked', steps.HasState(target=SAVE, state="checked", negated=True)),
        ('The page should not contain "5"', steps.Contains(text="5", negated=True)),
        ('Verify "Save" is visible', steps.IsVisible(target=SAVE)),
        ('Check that "Save" is not visible', steps.IsVisible(target=SAVE, negated=True)),
        ('Verify "Save" isn’t visible', steps.IsVisible(target=SAVE, negated=True)),
        ('Verify "is not visible" is visible', steps.IsVisible(target=Target(text="is not visible"))),
        ('Verify "Save" is not checked', steps.HasState(target=SAVE, state="checked", negated=True)),
        ('Verify "Save" is disabled', steps.HasState(target=SAVE, state="enabled", negated=True)),
        ('Verify "Save" is not disabled', steps.HasState(target=SAVE, state="enabled")),
        ('Verify "Save" contains "5"', steps.Contains(target=SAVE, text="5")),
        ('Verify the screen contains "5"', steps.Contains(text="5")),
        ('Verify the toast says "Saved"', steps.ToastSays(text="Saved")),
    ],
)
def test_plain_steps_and_their_spelling(step, command):
    assert parse(step) == command
    assert parse(str(command)) == command


@pytest.mark.parametrize(
    ("phrase", "fields"),
    [
        ("Sign in", {"text": "Sign in", "loose": "Sign in"}),
        ("the Search field", {"text": "Search", "role": "field", "loose": "the Search field"}),
        ("Delete image", {"text": "Delete image", "loose": "Delete image"}),
        ("Message", {"text": "Message", "loose": "Message"}),
        ('the second "Add"', {"text": "Add", "ordinal": 2}),
        ('the 12th "Add" button', {"text": "Add", "ordinal": 12, "role": "button"}),
        ('the last "Add"', {"text": "Add", "ordinal": LAST}),
        ('the checkbox next to "Save"', {"role": "checkbox", "relation": "next to", "anchor": SAVE}),
        ('"Add" below "Save"', {"text": "Add", "relation": "below", "anchor": SAVE}),
        ("id:cart", {"id": "cart"}),
    ],
)
def test_targets(phrase, fields):
    assert parse_target(phrase) == Target(**fields)


@pytest.mark.parametrize(
    "step",
    [
        "Put the cheapest mug in the basket",
        "Open Settings and show me the Android version",
        "Open the menu",
        "Confirm the order",
        'Tap "Add" twice',
        "Tap Sign in and then type the password",
        "Tap Sign in. Verify that it greets you",
        "Type a long address",
        "Close the dialog if it is visible",
        'Open the folder that contains "Tax"',
        "Set the alarm to be on",
        "Buy a mug, which should cost under 50",
        "Scroll to the bottom",
    ],
)
def test_other_words_are_an_errand(step):
    assert parse(step) == steps.Errand(text=step)


@pytest.mark.parametrize(
    "claim",
    [
        "an error message is not visible",
        "Error is not visible",
        "no error is visible",
        "the basket holds one mug",
        "the message is visible",
        'the message below "Email" is visible',
        "the list is visible",
        '"Save" is visible and "Total" is red',
    ],
)
def test_what_code_cannot_prove_is_a_claim(claim):
    assert parse(f"Verify {claim}") == parse(claim, "assert") == steps.Claim(text=claim)


@pytest.mark.parametrize("step", ["The total should be under 50", "There must be no error"])
def test_what_should_be_so_is_judged_and_not_brought_about(step):
    assert parse(step) == steps.Claim(text=step)


def test_an_assert_needs_no_verify_and_never_acts():
    assert parse('"Save" is visible', "assert") == steps.IsVisible(target=SAVE)
    assert isinstance(parse('Tap "Save"', "assert"), steps.Claim)


@pytest.mark.parametrize("step", ["", "x" * 10_001, 'Verify the screen contains ""', "Wait 99999 seconds"])
def test_steps_that_are_refused(step):
    with pytest.raises(BadInput):
        parse(step)


@given(st.text(st.characters(exclude_characters="\\\ue000", exclude_categories=["Cs"]), min_size=1).filter(str.strip))
def test_any_quoted_text_is_taken_literally(text):
    command = steps.Type(text=text, target=Target(text=text))
    assert parse(str(command)) == command


WORDS = "Tap|Verify|the|is|not|visible|next|to|\"|“|”|'|id:|1st|into|until|\ue000|0|\ue001| "


@given(st.lists(st.sampled_from(WORDS.split("|"))))
def test_no_words_break_the_parser(words):
    with contextlib.suppress(BadInput):
        assert str(parse("".join(words)))
        assert str(parse(" ".join(words)))


def test_a_task_of_plain_lines_is_a_journey():
    journey = task_as_journey('1. Tap "Save"\n\n- Verify "Save" is visible')
    assert [(step.text, step.origin.line) for step in journey.steps] == [
        ('Tap "Save"', 1),
        ('Verify "Save" is visible', 3),
    ]
    assert task_as_journey('Tap "Save"\nBuy a mug') is None
