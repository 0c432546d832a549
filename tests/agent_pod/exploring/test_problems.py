from dataclasses import replace

import pytest

from agent_pod.exploring.controls import Control
from agent_pod.exploring.problems import problem_of_notice
from protocol.screen import Element, Notice, Rect
from protocol.screen_source import ControlMarkup


def server_error(words):
    """From a text such as "GET /books 500 link Books", which ends in the control that was used."""
    method, path, status, role, name = words.split()
    control = Control(Element(0, role, name, Rect(0, 0, 9, 9)), ControlMarkup(), words, words, is_row=False)
    notice = Notice("request_failed", f"{method} http://localhost{path} was answered {status}")
    return replace(problem_of_notice(notice), trigger=control)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("GET /books/1/ 500 link Odes", "GET /books/27/ 500 button Next", True),
        ("POST /books/1/ 500 button Save", "POST /books/2/ 500 button Save", True),
        ("GET /pages/1/ 500 field Search", "GET /pages/1/results/ 500 field Search", True),
        ("GET /pages/1/ 500 field Search", "GET /pages/search/results/ 500 field Search", True),
        ("GET /books/1/ 500 link Odes", "GET /books/2/ 503 link Emma", False),
        ("GET /books/1/ 500 link Open", "POST /books/2/ 500 link Open", False),
        ("GET /books/1/ 500 link Open", "GET /members/1/ 500 link Open", False),
        ("GET /books/1/ 500 link Open", "GET /books/1/history/ 500 link Open", False),
        ("POST /orders/1/ 500 button Ship", "POST /orders/2/ 500 button Copy", False),
        ("POST /users/1/ 500 field Name", "POST /users/1/roles/ 500 field Name", False),
        ("GET /books/ 500 field Search", "GET /members/ 500 field Search", False),
        ("GET /books/ 500 field Search", "GET /books/results/ 500 field Year", False),
        ("GET / 500 field Search", "GET /members/ 500 field Search", False),
    ],
)
def test_which_server_errors_are_one_bug(one, other, is_same):
    assert server_error(one).is_same_bug(server_error(other)) == is_same
    assert server_error(other).is_same_bug(server_error(one)) == is_same
