"""Sub-journeys, branches, loops and variables, from the file to the verdict."""

import json
import re
import socket

import pytest

from agent_pod.steps.totp import read_totp
from protocol.errors import BadInput
from tapproof.suite.jobs import JobPlanner, RunFlags
from tapproof.suite.loading import load_journey
from tests.fakes.memory.widgets import App, Button, Field, static_app
from tests.support.runs import assert_passed, finish, verdict


class CountToThree(App):
    count = 0

    def render(self):
        yield f"Count {self.count}"
        yield Field("Note")
        if self.count < 3:
            yield Button("More", self.set(count=self.count + 1))


def field_app(label, say):
    """An app with one field, and under it what `say` makes of the field's text."""

    class FieldApp(App):
        def render(self):
            return Field(label), say(self.values.get(label, ""))

    return FieldApp


@pytest.fixture
def run(make_memory_runner, memory_host, tmp_path):
    async def run(text, app=CountToThree, **variables):
        path = tmp_path / "test.journey.yaml"
        path.write_text(f"url: {memory_host.add(app)}\ntimeout: 15\n{text}")
        (job,) = JobPlanner(RunFlags(variables=variables), {}).jobs(load_journey(path).file, path)
        return await finish(make_memory_runner(), job.spec, job.secrets)

    return run


async def test_a_sub_journey_has_parameters_defaults_and_a_result(run, tmp_path):
    (tmp_path / "note.yaml").write_text("""
env: {WHO: nobody, END: "!"}
steps:
  - Type "${WHO}${END}" into "Note"
  - set: SAID
    from: "Note"
""")
    result = await run("""
env: {WHO: outer}
steps:
  - run: note.yaml
    with: {WHO: Ada of ${WHO}}
  - Type "${SAID} ${WHO}" into "Note"
  - Verify "Note" contains "Ada of outer! outer"
""")
    assert_passed(result)
    assert result.steps[1].origin.file.endswith("note.yaml")


async def test_branches_and_loops(run):
    result = await run("""
steps:
  - if: '"Cookies" is visible'
    then: [Tap "Accept"]
    else: [Tap "More"]
  - if: the platform is android
    then: [Press Home]
  - repeat: 1
    steps: [Tap "More"]
  - Verify "Count 2" is visible
  - while: "More" is visible
    steps: [Tap "More"]
  - Verify "Count 3" is visible
""")
    assert_passed(result)
    assert "2 checks" in result.summary


async def test_a_loop_that_does_not_end_fails(run):
    result = await run('steps:\n  - until: "Count 9" is visible\n    max: 2\n    steps: [Tap "More"]')
    assert verdict(result) == ("failed", "check_failed")
    assert [step.text for step in result.steps].count('Tap "More"') == 2


async def test_an_optional_step_is_left_out_and_verifies_nothing(run):
    result = await run('steps:\n  - assert: "Count 9" is visible\n    optional: true\n    timeout: 200ms')
    assert (result.status, result.steps[-1].status) == ("passed", "skipped")
    assert "nothing was verified" in result.summary


@pytest.mark.parametrize(("retries", "outcome"), [(1, ("passed", True)), (0, ("failed", False))])
async def test_steps_that_needed_a_retry_are_flaky(run, retries, outcome):
    result = await run(
        f'steps:\n  - retry: {retries}\n    timeout: 1\n    steps: [Tap "More", Verify "Count 2" is visible]'
    )
    assert (result.status, result.flaky) == outcome


async def test_the_tear_down_runs_after_a_failure_and_cannot_undo_it(run, site):
    url = site.route("", "/tidy")
    result = await run(f"""
setup: [Tap "More"]
steps:
  - assert: "Count 9" is visible
    timeout: 0.2
  - Tap "More"
teardown:
  - http: {{url: "{url}", method: delete}}
""")
    assert verdict(result) == ("failed", "check_failed")
    assert [step.status for step in result.steps] == ["passed", "passed", "failed", "skipped", "passed"]
    assert ("DELETE", "/tidy") in [request[:2] for request in site.requests]


async def test_a_sign_in_with_a_one_time_code(run, site, tmp_path):
    seeded, asked = [], []

    def inbox(request):
        asked.append(request.path)
        mails = [{"text": "Your code is 048213."}] if len(asked) > 2 else []
        return 200, "application/json", json.dumps({"mails": mails})

    users = site.route(lambda request: (seeded.append(json.loads(request.body)), (201, "text/plain", ""))[1])
    app = field_app("Code", lambda typed: "In" if typed == "048213" else "Out")
    result = await run(
        f"""
steps:
  - set: EMAIL
    unique: email
  - http:
      url: {users}
      json: {{email: ${{EMAIL}}, note: ${{NOTE}}, age: 36, zip: 0123}}
  - set: CODE
    http:
      url: {site.route(inbox)}?to=${{NOTE}}
      path: $.mails[-1].text
    pattern: code is (\\d+)
    secret: true
  - Type "${{CODE}}" into "Code"
  - Verify "In" is visible
""",
        app,
        NOTE='a"&b',
    )
    assert_passed(result)
    assert re.fullmatch(r"test-\w{8}@example.com", seeded[0].pop("email"))
    assert seeded == [{"note": 'a"&b', "age": 36, "zip": "0123"}]
    assert asked[-1].endswith("?to=a%22%26b")
    assert "048213" not in result.model_dump_json(exclude={"id", "started_at"})


async def test_a_call_that_cannot_connect_says_so_in_plain_words(run):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = await run(f"steps:\n  - http: {{url: 'http://127.0.0.1:{deaf.getsockname()[1]}/'}}")
    assert result.summary.endswith("failed: no connection could be made.")


async def test_a_call_that_fails_is_an_error_and_a_post_is_sent_once(run, site):
    url = site.route(lambda _: (503, "text/plain", ""), "/once")
    assert verdict(await run(f"steps:\n  - http: {{url: '{url}', body: x}}")) == ("error", "http_failed")
    assert [request[1] for request in site.requests].count("/once") == 1


async def test_a_pattern_must_fit_exactly_one_thing_on_screen(run):
    steps = "steps:\n  - set: N\n    from: the screen\n    timeout: 0.3\n    pattern: '#(\\d+)'\n"
    assert (await run(steps, static_app("Order #41"))).steps[-1].message == "N is 41"
    assert verdict(await run(steps, static_app("#41", "#42"))) == ("error", "ambiguous_target")
    assert verdict(await run(steps, static_app("None"))) == ("failed", "target_missing")


async def test_a_totp_code_is_typed_and_kept_secret(run):
    steps = 'steps:\n  - set: CODE\n    totp: ${SEED_KEY}\n  - Type "${CODE}" into "Note"\n  - Verify "Six" is visible'
    app = field_app("Note", lambda typed: "Six" if re.fullmatch("[0-9]{6}", typed) else "")
    result = await run(steps, app, SEED_KEY="gezd gnbv gy3t qojq")
    assert_passed(result)
    assert result.steps[1].message == "CODE is a secret."


def test_totp_gives_the_codes_of_rfc_6238():
    key = "GEZDGNBVGY3TQOJQ" * 2
    assert read_totp(f"otpauth://totp/x?secret={key}&digits=8").at(59) == "94287082"
    assert read_totp(key.lower()).at(1111111109) == "081804"
    with pytest.raises(BadInput):
        read_totp("not base32!")
