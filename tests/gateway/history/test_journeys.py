"""What broke, and since when."""

from types import SimpleNamespace

import pytest

from gateway.history.failures import group_failures
from tests.gateway.api_client import read, refused, run, with_pods

STEPS = {"pass": 'Tap "Go"', "fail": 'Tap "missing"', "error": 'Tap "help"'}


async def run_on(gateway, build, **outcomes):
    for name, results in outcomes.items():
        for result in results.split():
            await run(gateway, STEPS[result], name=name, build=build, url=f"http://127.0.0.1:9/{build}/")


async def failing(gateway):
    found = await read(gateway, "journeys/failing")
    assert found["total"] == len(found["first_failures"])
    return {one["name"]: one["build"] for one in found["first_failures"]}


async def test_a_journey_fails_since_its_first_failing_build_whatever_is_run_again_or_deleted(
    start_gateway, start_fake_pods
):
    gateway, _ = await with_pods(start_gateway, start_fake_pods)
    for build, result in {"v1": "pass", "v2": "error", "v3": "fail", "v4": "fail error"}.items():
        await run_on(gateway, build, Pay=result)
    assert await failing(gateway) == {"Pay": "v3"}
    await run_on(gateway, "v1", Pay="pass")  # An old build that still works mends nothing.
    await run_on(gateway, "v2", Pay="fail")
    assert await failing(gateway) == {"Pay": "v2"}
    id = (await read(gateway, "sessions/S1"))["journey"]
    journey = await read(gateway, f"journeys/{id}")
    assert (journey["last_passed"]["id"], journey["first_failed"]["id"]) == ("S6", "S7")
    outcomes = [(one["build"], one["outcome"], len(one["runs"])) for one in journey["builds"]]
    assert outcomes == [("v4", "failed", 2), ("v3", "failed", 1), ("v2", "failed", 2), ("v1", "passed", 2)]

    await run(gateway, name="Pay", build="v5", url="http://127.0.0.1:9/v5/", profile="390x844")  # Another journey.
    assert len((await read(gateway, "sessions", journey=id))["sessions"]) == 7
    await run_on(gateway, "v5", Pay="pass")
    assert await failing(gateway) == {}
    for session in ("S9", "S7"):
        await gateway.http.delete(f"/api/sessions/{session}")
    assert await failing(gateway) == {"Pay": "v3"}
    assert (await gateway.http.get("/api/journeys/none")).status_code == 404


async def test_a_build_number_that_is_in_the_address_by_chance_does_not_split_a_journey(start_gateway, start_fake_pods):
    gateway, _ = await with_pods(start_gateway, start_fake_pods)
    for build in ("1", "2", "3", "9"):
        await run(gateway, name="Pay", build=build, url="http://127.0.0.1:9/page/3")
    assert len({one["journey"] for one in (await read(gateway, "sessions"))["sessions"]}) == 1


async def test_two_builds_are_compared_and_failures_are_grouped(start_gateway, start_fake_pods):
    gateway, _ = await with_pods(start_gateway, start_fake_pods)
    await run_on(gateway, "v1", Broke="pass", Mended="fail", Still="fail", Fine="pass", Gone="pass")
    await run_on(gateway, "v2", Broke="fail", Mended="pass", Still="fail", Fine="error pass", New="fail")
    await run_on(gateway, "v2", Flaky="fail pass", Unknown="error")
    await run_on(gateway, "v1", Flaky="pass")
    assert [one["name"] for one in (await read(gateway, "builds"))["builds"]] == ["v2", "v1"]
    groups = (await read(gateway, "builds/compare", base="v1", head="v2"))["groups"]
    assert {group["change"]: [one["session"]["name"] for one in group["journeys"]] for group in groups} == {
        "newly_failing": ["Broke"],
        "flaky": ["Flaky"],
        "mended": ["Mended"],
        "still_failing": ["Still"],
        "new_and_failing": ["New"],
        "no_verdict": ["Unknown"],
        "not_run": ["Gone"],
        "passing": ["Fine"],
    }
    assert (await gateway.http.get("/api/builds/compare?base=v1&head=v9")).status_code == 404

    def sizes(found):
        return [(one["cause"], one["journeys"], one["total"], one["first"]["build"]) for one in found["groups"]]

    assert sizes(await read(gateway, "failures")) == [("target_missing", 5, 6, "v1"), ("help_needed", 2, 2, "v2")]
    assert sizes(await read(gateway, "failures", build="v1")) == [("target_missing", 2, 2, "v1")]
    assert sizes(await read(gateway, "failures", owner="Nobody")) == []
    assert refused(await gateway.http.get("/api/failures?status=passed")) == (400, "status")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (
            'a.yaml:7: Expected "Pay". Nearest on screen: "A".',
            'b/c.yaml:12: Expected "Pay". Nearest on screen: "B".',
            True,
        ),
        ("POST /api/orders/17 was answered 500 in 1.5 s", "POST /api/orders/934 was answered 500 in 20 ms", True),
        ("POST /api/orders was answered 500", "POST /api/orders was answered 404", False),
        ('Expected "Total: 1000".', 'Expected "Total: 2000".', False),
        ("GET http://a:8000: refused", "GET http://b:8000: refused", False),
    ],
)
def test_failures_are_alike_but_for_their_place_their_hints_and_their_ids(one, other, same):
    rows = [SimpleNamespace(status="failed", cause=None, journey=text, detail=text) for text in (one, other)]
    assert (len(group_failures(rows)) == 1) is same
