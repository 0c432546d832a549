from pathlib import Path

import pytest

from agent_pod.exploring.mutation import JourneyMutator
from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from protocol.errors import Undecided
from tests.fakes.memory.apps import Counter
from tests.fakes.memory.widgets import App, Button, Checkbox
from tests.support.runs import finish, spec_of, spec_of_file


@pytest.fixture
def mutants_of(tmp_path):
    async def mutate(host, url, *steps, wait=0.3, setup=None):
        spec = spec_of(url, *steps, step_timeout=wait)
        if setup:
            journey = spec_of_file({"url": url, "setup": setup, "steps": steps}).journey
            spec = spec.model_copy(update={"journey": journey})

        def run(hook):
            return finish(LocalRunner(tmp_path, RunEnvironment(lambda _: host, Path, None, step_hook=hook)), spec)

        return [mutant async for mutant in JourneyMutator(spec.journey, run).mutants()]

    return mutate


async def test_a_checked_action_is_caught_and_an_unchecked_one_gets_a_check(mutants_of, memory_host):
    steps = 'Tap "More"', 'Verify "Count 1" is visible', 'Tap "More"', 'Verify "Counter" is visible'
    first, second = await mutants_of(memory_host, memory_host.add(Counter), *steps)
    assert first.outcome == "caught"
    assert (second.outcome, second.suggestion) == ("survived", ('Verify "Count 2" is visible',))


async def test_a_tick_that_only_its_own_read_back_notices_is_told_apart(mutants_of, memory_host):
    class Tasks(App):
        def render(self):
            yield from (Checkbox("Milk"), Checkbox("Eggs"))
            yield "No milk left" if self.values.get("Milk") else "Milk to buy"
            yield "No eggs left" if self.values.get("Eggs") else "Eggs to buy"

    steps = 'Tick "Milk"', 'Tick "Eggs"', 'Verify "No eggs left" is visible'
    milk, eggs = await mutants_of(memory_host, memory_host.add(Tasks), *steps)
    assert (milk.outcome, milk.only_read_back, milk.suggestion) == (
        "caught",
        True,
        ('Verify "No milk left" is visible',),
    )
    assert (eggs.outcome, eggs.only_read_back) == ("caught", False)


async def test_a_journey_that_does_not_pass_is_not_judged(mutants_of, memory_host):
    with pytest.raises(Undecided, match="does not pass as it is"):
        await mutants_of(memory_host, memory_host.add(Counter), 'Tap "More"', 'Verify "Count 5" is visible')


async def test_a_journey_that_passes_only_once_gets_no_credit_for_failing(mutants_of, memory_host):
    taken = []

    class Coupon(App):
        def render(self):
            yield Button("Redeem", lambda: taken.append(1))
            yield f"Redeemed {len(taken)}"

    with pytest.raises(Undecided, match="no longer passes"):
        await mutants_of(memory_host, memory_host.add(Coupon), 'Tap "Redeem"', 'Verify "Redeemed 1" is visible')


async def test_a_dropped_write_never_reaches_the_server_and_a_reload_shows_it(mutants_of, browser_host, site):
    stored = set()

    def store(request):
        stored.add(request.body.decode())
        return 200, "application/json", "{}"

    site.route(store, "/mutate/save")
    site.route(lambda request: (200, "text/plain", "Saved" * (request.path.split("?")[1] in stored)), "/mutate/read")
    url = site.page("""<button>Save</button><p></p><script>
        const me = sessionStorage.me ??= Math.random(), state = document.querySelector("p");
        fetch("/mutate/read?" + me).then((r) => r.text()).then((text) => (state.textContent = text));
        document.querySelector("button").onclick = () =>
          fetch("/mutate/save", {method: "POST", body: me}).then(() => (state.textContent = "Saved"));</script>""")
    dead, dropped = await mutants_of(browser_host, url, 'Tap "Save"', 'Verify "Saved" is visible', wait=2)
    assert (dead.request, dead.outcome) == (None, "caught")
    assert (dropped.request, dropped.outcome) == ("POST /mutate/save", "survived")
    assert dropped.suggestion == ("Reload the page", 'Verify "Saved" is visible')


@pytest.mark.parametrize(
    ("form", "in_path"), [("text", "n.value"), ("name", "n.value"), ("name", "n.value.toLowerCase().replace(' ', '-')")]
)
async def test_a_write_is_dropped_though_its_path_has_a_unique_value(mutants_of, browser_host, site, form, in_path):
    url = site.page(f"""<input id=n aria-label=Name><button id=b>Save</button><p id=p></p><script>
        b.onclick = () => fetch("/mutate/people/" + {in_path}, {{method: "PUT"}}).then(() => (p.textContent = "Saved"))
        </script>""")
    site.route(lambda _: (200, "application/json", "{}"), "/mutate/people/*")
    steps = 'Type "${WHO}" into "Name"', 'Tap "Save"', 'Verify "Saved" is visible'
    *_, dropped = await mutants_of(browser_host, url, *steps, wait=1, setup=[{"set": "WHO", "unique": form}])
    assert (dropped.request, dropped.outcome) == ("PUT /mutate/people/${WHO}", "survived")


@pytest.mark.parametrize(
    ("method", "status", "outcomes"),
    [("POST", 404, ["not_made"]), ("POST", 405, ["not_made"]), ("PROPFIND", 207, []), ("POST", 401, ["survived"])],
)
async def test_only_a_request_that_could_store_something_is_dropped(
    mutants_of, browser_host, site, method, status, outcomes
):
    site.route(lambda _: (status, "application/json", "{}"), "/mutate/list")
    url = site.page(f"""<button id=b>Open</button><p id=p></p><script>
        b.onclick = () => fetch("/mutate/list", {{method: "{method}"}}).then(() => (p.textContent = "Ready"))
        </script>""")
    mutants = await mutants_of(browser_host, url, 'Tap "Open"', 'Verify "Ready" is visible', wait=1)
    assert [mutant.outcome for mutant in mutants if mutant.request] == outcomes
