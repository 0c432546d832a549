from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from endpoints.run_request import parse_lease_request, parse_run_request
from formats.journey_keys import KEYS
from protocol.errors import BadInput
from protocol.spec import Blob, RunSpec
from tapproof.suite.jobs import JobPlanner, RunFlags
from tapproof.suite.loading import load_journey

URL = "http://localhost:8000/"
APK = Blob(sha256="a" * 64, name="shop.apk")
JOURNEY = f'name: Sign in\nurl: {URL}\nsteps:\n  - Tap "Sign in"\n  - Verify "Hello" is visible\n'
FLOW = f"url: {URL}\n---\n- tapOn: Sign in\n"
SHOP_JOURNEYS = sorted((Path(__file__).parents[2] / "tapproof/demo/journeys").glob("*.journey.yaml"))


def backend(**defaults):
    return SimpleNamespace(defaults={"platform": "web", "device": None} | defaults)


def read(text=None, journey=None, apks=(), defaults=None, **options):
    return parse_run_request(backend(**defaults or {}), text=text, journey=journey, options=options, apks=apks)


def texts(asked):
    return [step.text for step in asked.spec.journey.steps]


def test_plain_lines_are_a_journey_and_other_words_a_task():
    plain, free = read('1. Tap "Go"\n2. Verify "Gone" is visible'), read("Buy a mug\nand pay")
    assert texts(plain) == ['Tap "Go"', 'Verify "Gone" is visible']
    assert (plain.spec.retry_safe, free.spec.retry_safe) == (True, False)
    assert (free.spec.task, free.spec.name) == ("Buy a mug\nand pay", "Buy a mug")


@pytest.mark.parametrize(
    "sent",
    [
        {"text": JOURNEY},
        {"text": f"# Mine\n{JOURNEY}"},
        {"text": f"Please run this:\n```yaml\n{JOURNEY}```\n".replace("\n", "\r\n")},
        {"journey": "\ufeff" + JOURNEY.replace("\n", "\r\n")},
        {"options": {"journey": JOURNEY}},
        {
            "options": {
                "journey": {"name": "Sign in", "url": URL, "steps": ['Tap "Sign in"', 'Verify "Hello" is visible']}
            }
        },
    ],
)
def test_a_journey_is_the_same_however_it_is_sent(sent):
    asked = parse_run_request(backend(), **sent)
    assert (asked.spec.name, asked.spec.url) == ("Sign in", URL)
    assert texts(asked) == ['Tap "Sign in"', 'Verify "Hello" is visible']


def test_a_maestro_flow_is_recognised():
    assert read(FLOW).spec.url == URL
    assert read(FLOW).spec.journey.launch is False


def test_prose_with_a_heading_stays_a_task():
    assert read("Check the basket.\nsteps: as usual").spec.task


def test_words_beside_a_journey_are_notes_but_steps_are_never_dropped():
    assert read("Run it, please", JOURNEY).spec.context == "Run it, please"
    for words in ('Verify "Paid" is visible', 'Run it, and afterwards:\n- Verify "Paid" is visible'):
        with pytest.raises(BadInput, match="both in its text"):
            read(words, JOURNEY)
    with pytest.raises(BadInput, match="more than one"):
        read(journey=JOURNEY, task="Buy a mug")


@pytest.mark.parametrize("path", SHOP_JOURNEYS, ids=lambda path: path.name)
def test_a_spec_that_a_client_resolved_comes_through_unchanged(path):
    flags = RunFlags({"url": URL}, variables={"PASSWORD": "hunter22"})
    (job,) = JobPlanner(flags, {}).jobs(load_journey(path).file, path)
    asked = parse_run_request(backend(), options=job.spec.model_dump(mode="json") | {"secrets": dict(job.secrets)})
    assert (asked.spec, asked.secrets) == (job.spec, job.secrets)


def test_variables_and_secrets_come_only_from_the_request(monkeypatch):
    monkeypatch.setenv("WHO", "the pod")
    for journey in (
        'steps:\n  - Type "${WHO}"',
        'env: {A: "${WHO}"}\nsteps:\n  - Type "${A}"',
        'secrets: [WHO]\nsteps:\n  - Type "${WHO}"',
        f"url: {URL}\n---\n- inputText: ${{WHO}}",
    ):
        with pytest.raises(BadInput, match="WHO"):
            read(journey=journey)


def test_secrets_are_kept_out_of_the_spec_and_of_errors():
    journey = 'env: {LOGIN: "ada:${CODE}", CITY: Bonn, N: 1}\nsecrets: [CODE]\nname: As hunter22\nsteps: [Press Enter]'
    asked = read(journey=journey, env={"CODE": "4711x", "PASSWORD": "hunter22", "N": 5.0})
    assert asked.secrets == {"CODE": "4711x", "PASSWORD": "hunter22", "LOGIN": "ada:4711x"}
    assert (asked.spec.env, asked.spec.name) == ({"CITY": "Bonn", "N": "5"}, "As ${PASSWORD}")
    assert "hunter22" not in repr(asked)
    with pytest.raises(BadInput) as refusal:
        read("Press Enter", url="${WHERE}", secrets={"WHERE": "hunter22"})
    assert "hunter22" not in str(refusal.value)


@pytest.mark.parametrize(
    "journey",
    [
        "steps:\n  - run: PATH",
        "apk: PATH\nsteps: [Press Enter]",
        "context: PATH\nsteps: [Press Enter]",
        f"url: {URL}\n---\n- runFlow: PATH",
        f"url: {URL}\nonFlowStart:\n  - retry: {{file: PATH}}\n---\n- back",
    ],
)
def test_a_path_is_refused_in_the_same_words_whether_or_not_it_exists(journey, tmp_path):
    path, refusals = tmp_path / "other.yaml", []
    for _ in range(2):
        with pytest.raises(BadInput, match="server") as refusal:
            read(journey=journey.replace("PATH", str(path)))
        refusals.append(str(refusal.value))
        path.write_text(JOURNEY)
    assert refusals[0] == refusals[1]


def test_what_is_sent_along_stands_in_for_a_path():
    spec = read(journey="apk: build/shop.apk\ncontext: notes.md\nsteps: [Press Enter]", apks=[APK], context="Hi").spec
    assert (spec.apk, spec.platform, spec.context) == ((APK,), "android", "Hi")


def test_the_target_is_the_requests_or_the_journeys_or_the_servers():
    defaults = {"platform": "android", "app": "com.example.usual"}
    assert read("Press Enter", defaults=defaults).spec.app == "com.example.usual"
    assert read("Press Enter", defaults=defaults, conversation="c").spec.app is None
    own = read(journey=JOURNEY, defaults=defaults).spec
    assert (own.url, own.app, own.platform) == (URL, None, "android")
    other = read(journey=JOURNEY, defaults=defaults, app="com.example.other").spec
    assert (other.url, other.app) == (None, "com.example.other")


def nested(depth):
    return {"steps": [nested(depth - 1)]} if depth else "Press Enter"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "no task or journey"),
        ({"task": "Go", "ulr": URL}, "Did you mean 'url'"),
        ({"task": "Go", "budgets": {"step": 3}}, "Did you mean 'steps'"),
        ({"task": "Go", "device": "emulator-5554"}, "cannot choose"),
        ({"journey": "device: emulator-5554\nsteps: [Press Enter]"}, "cannot choose"),
        ({"task": "Go", "apk": "/srv/app.apk"}, "cannot be a path"),
        ({"task": "Go", "url": "file:///etc/passwd"}, "not opened"),
        ({"task": "Go", "platform": "palm"}, "platform"),
        ({"task": "Go", "platform": "web", "app": "a.b"}, "no app"),
        ({"task": "Go", "secrets": ["PIN"]}, "PIN has no value"),
        ({"task": "Go", "env": {"A B": "x"}}, "cannot name"),
        ({"task": "Go", "budgets": {"seconds": float("inf")}}, "limit"),
        ({"task": "Go", "step_timeout": 1e9}, "limit"),
        ({"task": "Go " * 50_000}, "limit"),
        ({"task": "Go \ud83d"}, "surrogate"),
        ({"journey": nested(200)}, "nests deeper"),
        ({"journey": "profiles: [pixel-7, 360x640]\nsteps: [Press Enter]"}, "several profiles"),
        ({"journey": [{"repeat": 9000, "steps": [{"repeat": 9000, "steps": ["Press Enter"]}]}]}, "every repeat"),
        ({"journey": {"steps": [{"text": "x", "command": {"kind": "loop", "steps": []}}]}}, "every repeat"),
        ({"journey": {"env": {"A": "x" * 999, "B": "${A}" * 999}, "steps": ["Press Enter"]}}, "limit"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, words):
    with pytest.raises(BadInput, match=words):
        parse_run_request(backend(), options=options)


def test_a_lease_has_a_target_and_no_steps():
    asked = parse_lease_request(backend(url=URL), {"secrets": {"PIN": 4711}})
    assert (asked.spec.url, asked.spec.journey.steps, asked.secrets) == (URL, (), {"PIN": "4711"})
    with pytest.raises(BadInput, match="takes no task"):
        parse_lease_request(backend(), {"task": "Go"})


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["", "Press Enter", URL, "${A}", "web"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*KEYS, "command"]), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(list(RunSpec.model_fields)), JSON, max_size=3), JSON)
def test_any_json_is_read_or_refused(options, journey):
    for sent in ({"task": "Go"} | options, {"journey": journey} | options):
        try:
            spec = parse_run_request(backend(), options=sent).spec
        except BadInput as refusal:
            assert refusal.message
        else:
            assert RunSpec.model_validate_json(spec.model_dump_json()) == spec


def test_a_test_that_types_the_password_wrong_keeps_that_word_in_its_name():
    options = {"name": "A wrong password is refused", "url": "http://127.0.0.1:9/"}
    asked = parse_run_request(SimpleNamespace(defaults={}), text='Type "wrong" into "Password"', options=options)
    assert (asked.spec.name, list(asked.secrets.values())) == (options["name"], ["wrong"])
