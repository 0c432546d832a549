from dataclasses import replace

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
    assert wrong_turn.path("Buy a scarf")[1:] == []
    assert len(wrong_turn.path("Look, and go back")[1:]) == 2
    errand = Trail([start, tapped("Mug", "Mug"), tapped("Add", "Mug", "Added"), back("List")])
    assert len(errand.path("Buy one")[1:]) == 3


def test_a_round_trip_that_the_goal_names_is_no_detour():
    trail = Trail([Moment(screen_of("Mug")), tapped("Add to basket", "Basket"), back("Mug")])
    assert len(trail.path("Put a mug and a scarf in the basket")[1:]) == 2


def test_a_tap_that_the_goal_names_is_kept_though_nothing_showed_unless_it_was_tried_again():
    start, silent = Moment(screen_of("Code")), replace(tapped("Copy", "Code"), effect=False)
    following = tapped("Next", "Form")
    assert Trail([start, silent, following]).path("Copy the code and go on")[1:] == [silent, following]
    assert Trail([start, silent, following]).path("Go on")[1:] == [following]
    assert Trail([start, silent, tapped("Copy", "Copied")]).path("Copy the code")[1:] == [tapped("Copy", "Copied")]
