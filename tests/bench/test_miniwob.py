"""An episode is scored by the page's own reward, which no model gets to see."""

import re

import pytest

from bench.miniwob.episodes import play, summary
from bench.miniwob.pages import serve_pages
from protocol.spec import Budgets
from skills.llm.settings import ModelSettings
from tests.fakes.models.endpoint import by_role, in_turn, serve_model
from tests.fakes.models.honest import honest, lines_of

DONE = {"action": "done", "success": True}
LOOK = {"action": "look"}


def tap(label):
    return lambda call: {
        "action": "tap",
        "element": next(line.number for line in lines_of(call.section("Screen")) if line.text == label),
    }


@pytest.fixture
def attempt(make_runner):
    """The page has the buttons ONE and TWO, and asks for ONE."""

    async def attempt(*decisions):
        with serve_model(by_role(honest, executor=in_turn(*decisions))) as endpoint, serve_pages() as site:
            runner = make_runner(ModelSettings.from_env(endpoint.environ))
            return await play(runner, site, "click-test-2", 1, Budgets()), endpoint

    return attempt


async def test_the_reward_scores_an_episode_and_reaches_no_model(attempt):
    solved, right = await attempt(tap("ONE"), LOOK, DONE)
    unsolved, wrong = await attempt(tap("TWO"), LOOK, DONE)
    assert solved.instruction == "Click button ONE."
    assert [(episode.reward, episode.solved) for episode in (solved, unsolved)] == [(1, True), (-1, False)]
    # This model takes any change for success, so its second pass is a false one, and is counted as such.
    assert summary([solved, unsolved]).splitlines()[2:] == ["| Solved | 1 | 0 | 0 |", "| Not solved | 1 | 0 | 0 |"]

    def last_seen(endpoint):
        return endpoint.of("executor")[-1].section("Screen").replace(" focused", "")

    assert "The episode has ended." in last_seen(right) and last_seen(right) == last_seen(wrong)
    assert not any(re.search(r"reward|\b1\.00\b", call.text, re.I) for call in right.calls + wrong.calls)
    # On a screen this narrow, the scoreboard would stand below the task.
    pictures = [endpoint.of("executor")[-1].image for endpoint in (right, wrong)]
    below = [picture.crop((0, picture.height * 3 // 5, *picture.size)).tobytes() for picture in pictures]
    assert below[0] == below[1]


async def test_an_episode_that_never_ends_is_not_solved(attempt):
    episode, _ = await attempt({"action": "done", "success": False, "reason": "No luck."})
    assert (episode.reward, episode.solved) == (None, False)
