import pytest

from protocol.errors import BadInput
from protocol.grammar import parse
from protocol.journey import Group, Loop
from protocol.journey_format import read_journey
from protocol.selectors import Fragment
from protocol.steps import Claim, Contains, Errand, IsVisible, Press, ScrollBy
from protocol.targets import Target
from protocol.yaml_source import read_documents

VERITY = "name: Test\napp: com.example\nplatform: android\n"
TV = VERITY.replace("android", "android_tv")
OURS = "url: http://localhost/\n"


def meaning(line, head=VERITY):
    (document,) = read_documents(f"{head}steps:\n  - {line}\n", "a.journey.yaml")
    return read_journey(document, lambda _: Group(steps=())).spec["journey"].steps[0].command


def shown(words, verb=None):
    return IsVisible(target=Target(selector=Fragment(words=words, verb=verb), loose=words))


@pytest.mark.parametrize("head", [VERITY, OURS])
@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ('"[?visible] Basket"', Contains(text="Basket")),
        ("[?VISIBLE] Total: 5", Contains(text="Total: 5")),
        ('[?visible] "Wi-Fi is on"', Contains(text="Wi-Fi is on")),
        ("[?focused] Play", IsVisible(target=Target(selector=Fragment(words="Play", focused=True)))),
        ("[?tree] The logo is there", Claim(text="The logo is there", mode="tree")),
        ("[?visual] It is red", Claim(text="It is red", mode="visual")),
        ("[?] Home", shown("Home")),
        ("[?] Basket is empty", shown("Basket is empty")),
        ("[?] Backdrop loads", Claim(text="Backdrop loads", mode="visual")),
        ("[?] Detail page shows title", Claim(text="Detail page shows title", mode="tree")),
        ('[?] "Choose an image"', Contains(text="Choose an image")),
        ('[?] "Error" is not visible', parse('Verify "Error" is not visible')),
        ("Verify Basket", shown("Basket")),
        ("Ensure that Order placed", shown("Order placed")),
        ("action: '[?visible] Basket'", Contains(text="Basket")),
    ],
)
def test_a_check_has_its_mode(line, meant, head):
    assert meaning(line, head) == meant


@pytest.mark.parametrize(
    ("line", "in_verity", "in_ours"),
    [
        ("Check Basket", shown("Basket", "check"), Errand(text="Check Basket")),
        ("Confirm order", shown("order", "confirm"), Errand(text="Confirm order")),
        ("Verify sorting works", shown("sorting works"), Claim(text="sorting works")),
        ("assert: Basket is empty", shown("Basket is empty"), Claim(text="Basket is empty")),
        ("Ensure the icons load", Claim(text="the icons load", mode="visual"), Claim(text="the icons load")),
        ("Hold Wi-Fi", parse("Long press Wi-Fi"), Errand(text="Hold Wi-Fi")),
        ("action: Confirm order", Errand(text="Confirm order"), Errand(text="Confirm order")),
    ],
)
def test_words_that_the_tools_read_differently_go_by_the_file(line, in_verity, in_ours):
    assert (meaning(line), meaning(line, OURS)) == (in_verity, in_ours)


@pytest.mark.parametrize(
    "line",
    [
        "Check the terms box",
        'Check "Remember me"',
        "Scroll down",
        'Scroll down until "Checkout" up to 5 times',
        'Scroll down until the second "Add"',
        "Verify Saved is visible",
        'Verify "Saved"',
        "Verify the logo is visible",
        'Press "Wait until later"',
        "Wait until Home appears",
        "Press Enter",
        "Launch the app",
    ],
)
def test_a_plain_step_keeps_its_meaning(line):
    assert meaning(line) == meaning(line, TV) == meaning(line, OURS) == parse(line)


@pytest.mark.parametrize(
    ("line", "action", "goal", "limit"),
    [
        ("Press d-pad down until Drama up to 5 times", Press(key="dpad_down"), Contains(text="Drama"), 5),
        ("Navigate right until TV Shows", Press(key="dpad_right"), Contains(text="TV Shows"), 20),
        ("Press down until Play button", Press(key="dpad_down"), Contains(text="Play button"), 20),
        ('Go back until "A up to 3 times"', Press(key="back"), Contains(text="A up to 3 times"), 20),
        ('Move up until "Play" is focused', Press(key="dpad_up"), parse('Verify "Play" is focused'), 20),
        ("Step through the tour until Done", Errand(text="Step through the tour"), Contains(text="Done"), 20),
    ],
)
def test_a_loop_repeats_its_action_until_code_sees_the_goal(line, action, goal, limit):
    loop = meaning(line, TV)
    assert isinstance(loop, Loop)
    assert ([step.command for step in loop.steps], loop.limit) == ([action], limit)
    assert (loop.while_.checks, loop.while_.negated) == ((goal,), True)


def test_our_own_errand_is_not_cut_into_a_loop():
    assert isinstance(meaning("Go through the tour until it ends", OURS), Errand)


def test_a_scroll_ends_on_a_fragment():
    until = shown("Trending").target
    assert meaning("Scroll down until Trending up to 5 times") == ScrollBy(direction="down", until=until, limit=5)


@pytest.mark.parametrize(
    ("words", "key"),
    [
        *((f"d-pad {way}", f"dpad_{way}") for way in ("up", "down", "left", "right", "center")),
        *((key, key) for key in ("back", "home", "menu", "enter")),
        *((key, f"media_{key}") for key in ("play", "pause", "rewind")),
        ("select", "dpad_center"),
        ("fast forward", "media_fast_forward"),
        ("volume up", "volume_up"),
    ],
)
def test_keys_need_no_model(words, key):
    assert meaning(f"Press {words}", TV) == Press(key=key)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("[?visibel] Basket", "Did you mean 'visible'"),
        ("[?visible]", "what to look for"),
        ('[?focused] ""', "what to look for"),
        ('"[?visible Basket"', "not closed"),
        ("Press down until Home up to 0 times", "limit"),
    ],
)
def test_a_malformed_step_is_refused_with_its_line(line, message):
    with pytest.raises(BadInput, match=f"a.journey.yaml:5: .*{message}"):
        meaning(line)
