import pytest

from fronts.openai.errors import Refusal
from fronts.openai.retries import FRESH_SECONDS, Calls


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def calls(clock):
    return Calls(clock)


def attempt(calls, retries=0, body=b"{}", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return calls.arrive({"authorization": "Bearer a", "x-stainless-retry-count": str(retries), **headers}, body)


def test_a_retry_is_the_same_call_and_a_second_request_is_not(calls):
    first = attempt(calls)
    assert attempt(calls, 1) is first
    assert attempt(calls).key != first.key


def test_a_retry_never_joins_another_callers_or_another_bodys_run(calls):
    first = attempt(calls)
    assert attempt(calls, 1, authorization="Bearer b").key != first.key
    assert attempt(calls, 1, body=b"{ }").key != first.key


def test_a_call_that_was_turned_away_gets_its_own_run_and_not_its_twins_verdict(calls, clock):
    running, refused = attempt(calls), attempt(calls)
    calls.leave(refused, retry_after=30)
    clock.now += 29
    calls.leave(running, answered=True)
    clock.now += 1
    assert attempt(calls, 1) is refused


def test_a_call_that_was_given_up_long_ago_does_not_take_a_later_calls_retry(calls, clock):
    calls.leave(attempt(calls), retry_after=5)
    clock.now += 60
    calls.leave(later := attempt(calls), answered=True)
    assert attempt(calls, 1) is later


def test_an_old_verdict_is_neither_repeated_nor_earned_again(calls, clock):
    calls.leave(attempt(calls), answered=True)
    clock.now += FRESH_SECONDS + 1
    with pytest.raises(Refusal) as refusal:
        attempt(calls, 1)
    assert refusal.value.http_status == 409


def test_an_idempotency_key_gives_the_same_run_on_any_replica():
    one, other = (attempt(Calls(), idempotency_key="build-7") for _ in range(2))
    assert one.key == other.key != attempt(Calls(), idempotency_key="build-8").key
