import math

from agent_pod.exploring.episode import Interaction
from agent_pod.exploring.routes import remove_steps, without_overwritten_values


def test_a_text_is_left_out_only_if_it_is_replaced_before_it_is_used():
    first, second, third = (Interaction("type", "name", value=text) for text in "abc")
    town = Interaction("type", "town", value="d")
    save = Interaction("tap", "save")
    assert without_overwritten_values((first, town, second, save, third)) == (town, second, save, third)


async def test_only_the_needed_steps_stay():
    route = tuple(Interaction("tap", key) for key in "abcdefghij")
    needed = route[1], route[6], route[9]

    async def replay(shorter):
        return shorter if set(needed) <= set(shorter) else None

    assert await remove_steps(route, replay, math.inf) == needed
