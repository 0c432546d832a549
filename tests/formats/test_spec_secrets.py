import pytest

from endpoints.run_request import parse_run_request
from formats.spec_secrets import hide_secrets
from formats.variables import fill
from protocol.recording import Act, Recording
from tapproof.suite.jobs import JobPlanner, RunFlags
from tapproof.suite.loading import load_journey
from tests.fakes.memory.widgets import Field
from tests.support.runs import assert_passed, finish, spec_of

URL = "url: http://127.0.0.1:9/\n"
WAYS = [
    "url: http://bob:hunter2@127.0.0.1:9/\nsteps: [Press Back]",
    "url: http://bob:hunter2@127.0.0.1:9/\ntask: Open http://ann@example.com:hunter2@127.0.0.1:9/a and buy a mug",
    URL + "steps:\n  - Open http://bob:hunter2@127.0.0.1:9/admin",
    URL + "steps:\n  - http: http://bob:hunter2@127.0.0.1:9/seed",
    URL + "steps:\n  - http: {url: 'http://127.0.0.1:9/', headers: {Authorization: Bearer hunter2}}",
    URL + "steps:\n  - {set: A, http: {url: 'http://127.0.0.1:9/', json: {users: [{password: hunter2}]}}}",
    URL + "env: {PASSWORD: hunter2, PAIR: 'bob:${PASSWORD}'}\nsteps: [Press Back]",
    URL + "env: {ADMIN_PWD: hunter2}\nsteps: [Press Back]",
    URL + "steps:\n  - {set: PASSWORD, value: hunter2}",
    URL + "steps:\n  - {set: CODE, totp: hunter2}",
    URL + 'steps:\n  - Type "hunter2" into "Password"',
    URL + "steps:\n  - repeat: 2\n    steps:\n      - Fill in the Confirm password field with “hunter2”",
    URL + 'steps:\n  - Tap id:login-password\n  - Type "hunter2"',
    URL + 'steps:\n  - Type "hunter2" into "Mot de passe"',
    URL + 'steps:\n  - Type "hunter2" into id:login_pw',
    URL + "steps:\n  - Type hunter2 into the Password field",
    URL + 'steps:\n  - Set "Password" to "hunter2"',
    URL + 'steps:\n  - When I enter the password as "hunter2"',
    URL + 'steps:\n  - Type "bob" into "Name" and type "hunter2" into "Password" and tap "Go"',
    URL + 'steps:\n  - Tap Password and type "hunter2"',
    URL + "---\n- tapOn: Password\n- inputText: hunter2",
    URL + "---\n- runFlow: {env: {PASSWORD: hunter2}, commands: [back]}",
]


class Server:
    defaults = {"platform": "web"}  # noqa: RUF012


def from_a_file(text, folder):
    path = folder / "a.yaml"
    path.write_text(text, encoding="utf-8")
    return JobPlanner(RunFlags(), {}).jobs(load_journey(path).file, path)[0]


def from_a_request(text, _):
    return parse_run_request(Server(), journey=text)


@pytest.mark.parametrize("read", [from_a_file, from_a_request])
@pytest.mark.parametrize("text", WAYS)
def test_a_password_leaves_the_spec_and_becomes_a_secret(read, text, tmp_path):
    run = read(text, tmp_path)
    assert "hunter2" not in run.spec.model_dump_json()
    assert any("hunter2" in run.secrets[name] for name in run.spec.secrets)
    assert hide_secrets(run.spec, run.secrets) == (run.spec, run.secrets)


def test_only_the_typed_text_is_replaced_and_each_value_gets_its_own_name():
    written = ['Type "Password" into "Password"', 'Type "other" into "PIN"', 'Type "Password" into "Password again"']
    spec, secrets = hide_secrets(spec_of("http://a:p%40ss@b/", *written, env={"TYPED_PASSWORD": ""}), {})
    assert [fill(step.text, secrets) for step in spec.journey.steps] == written
    assert [step.command.target.text for step in spec.journey.steps] == ["Password", "PIN", "Password again"]
    assert secrets == {"URL_PASSWORD": "p%40ss", "TYPED_PASSWORD_2": "Password", "TYPED_PASSWORD_3": "other"}
    assert fill(spec.url, secrets) == "http://a:p%40ss@b/"


@pytest.mark.parametrize(
    "step",
    ['Type "pet" into "Password hint"', 'Type "110001" into "PIN code"', 'Clear "Password"', "Open http://a:80/?b=c@d"],
)
def test_other_texts_stay(step):
    spec = spec_of("http://127.0.0.1:9/", step)
    assert hide_secrets(spec, {}) == (spec, {})


def test_a_step_that_a_lock_knows_keeps_its_text():
    step = 'Type "hunter2" into the Password field'
    recording = Recording(step=step, platform="web", do=(Act(action='Type "hunter2" into "Passcode"'),))
    spec = spec_of("http://127.0.0.1:9/", step, recordings=(recording,))
    hidden, secrets = hide_secrets(spec, {})
    assert (hidden.journey, secrets) == (spec.journey, {"TYPED_PASSWORD": "hunter2"})
    assert hide_secrets(hidden, secrets) == (hidden, secrets)


async def test_a_recorded_password_is_still_replayed_and_is_masked(memory_host, make_memory_runner):
    step = "Sign in with hunter2"
    recording = Recording(step=step, platform="web", do=(Act(action='Type "hunter2" into "Password"'),))
    page = memory_host.page(Field("Password"))
    spec, secrets = hide_secrets(
        spec_of(page, step, 'Verify "Password" contains "hunter2"', recordings=(recording,)), {}
    )
    result = await finish(make_memory_runner(), spec, secrets)
    assert (result.status, result.steps[1].resolved_by) == ("passed", "recording")
    assert "hunter2" not in result.model_dump_json()


async def test_the_password_is_still_typed_and_is_in_no_result(memory_host, make_memory_runner):
    field = Field("Password")  # It shows what it holds.
    steps = ['Type "hunter2" into "Password"', 'Verify "Password" contains "hunter2"']
    spec, secrets = hide_secrets(spec_of(memory_host.page(field), *steps), {})
    result = await finish(make_memory_runner(), spec, secrets)
    assert_passed(result)
    assert "hunter2" not in result.model_dump_json()
