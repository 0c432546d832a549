from agent_pod.agent.trail import EXHIBITS_LIMIT, Moment, Trail
from agent_pod.replay.course import Ruling, Scene
from protocol.steps import Press, Touch
from protocol.targets import Target
from tests.agent_pod.agent.screens import screen_of


def tapped(label, *rows):
    return Moment(screen_of(*rows), f"Tap {label}", Touch(target=Target(text=label)))


def back(*rows):
    return Moment(screen_of(*rows), "Press Back", Press(key="back"))


def titles(exhibits):
    return [exhibit.screen.elements[-1].text for exhibit in exhibits]


def test_an_error_that_came_and_went_is_still_shown_to_the_verifier():
    trail = Trail([Moment(screen_of("Draft")), tapped("Save", "Draft", "Could not save")])
    trail.saw(screen_of("Draft"))
    assert titles(trail.exhibits()) == ["Draft", "Could not save", "Draft"]


def test_a_long_trail_keeps_its_verified_screens_its_latest_and_all_its_actions():
    trail = Trail([Moment(screen_of("0")), *(tapped("Next", str(n)) for n in range(1, 30))])
    trail.verified(Ruling("It is the third", Scene(trail.moments[3].screen), None, False))
    exhibits = trail.exhibits()
    assert titles(exhibits) == ["3", *map(str, range(31 - EXHIBITS_LIMIT, 30))]
    assert sum(len(exhibit.actions) for exhibit in exhibits) == 29


def test_a_round_trip_is_a_detour_only_if_nothing_happened_on_the_way():
    start = Moment(screen_of("List"))
    wrong_turn = Trail([start, tapped("Mug", "Mug"), back("List")])
    assert wrong_turn.path(keep_returns=False)[1:] == []
    assert len(wrong_turn.path(keep_returns=True)[1:]) == 2
    errand = Trail([start, tapped("Mug", "Mug"), tapped("Add", "Mug", "Added"), back("List")])
    assert len(errand.path(keep_returns=False)[1:]) == 3
