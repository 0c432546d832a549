import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from agent_pod.context.javascript.engine import ScriptEngine
from agent_pod.runner.execution import RunEnvironment
from agent_pod.runner.local_runner import LocalRunner
from endpoints.guarded_transport import GuardedTransport
from endpoints.target_policy import TargetPolicy
from formats.secrets import Secrets
from protocol.errors import BadInput
from protocol.spec import RunSpec
from tapproof.suite.jobs import JobPlanner, RunFlags
from tapproof.suite.loading import load_journey
from tests.fakes.memory.apps import Counter
from tests.support.runs import assert_passed, finish, spec_of_file, verdict
from tests.tapproof.flows import failure

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path, memory_host, make_memory_runner):
    async def run(commands, header="", files=None, runner=None, environ=None, url="${URL}", **variables):
        flow = f"url: {url}\n{header}\n---\n- launchApp\n{commands}\n"
        for name, text in ({"flow.yaml": flow} | (files or {})).items():
            (tmp_path / name).write_text(text)
        flags = RunFlags(spec={"step_timeout": 0.3}, variables={"URL": memory_host.add(Counter)} | variables)
        planner = JobPlanner(flags, environ or {})
        (job,) = planner.jobs(load_journey(tmp_path / "flow.yaml", planner.flow_variables()).file, None)
        as_sent = RunSpec.model_validate_json(job.spec.model_dump_json())
        return await finish(runner or make_memory_runner(), as_sent, job.secrets)

    return run


@pytest.fixture
async def engine():
    engine = ScriptEngine({}, Secrets, "android-tv", lambda: None)
    yield engine
    await engine.aclose()


@pytest.fixture(scope="module")
def echo():
    class Echo(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            reply = json.dumps({"method": self.command, "body": body, "token": self.headers["X-Token"]}).encode()
            self.send_response(404 if self.path == "/missing" else 200)
            self.send_header("X-Kind", "echo")
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_POST = do_PATCH = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


async def test_scripts_drive_texts_numbers_loops_and_branches(run):
    commands = """
- runScript: setup.js
- repeat:
    while: {true: "${output.taps < 2}"}
    commands:
      - tapOn: {text: "${output.words[0]}", index: "${output.taps - output.taps}"}
      - evalScript: ${output.taps++}
- repeat: {times: "${output.taps + 1}", commands: [{tapOn: More}]}
- runFlow: {when: {true: "${NEVER_SET}"}, env: {A: "${NEVER_SET.x}"}, commands: [{tapOn: "${ALSO_UNSET}"}]}
- runFlow: {when: {true: "${maestro.platform == 'web'}", visible: "Count ${2 + 3}"}, commands: [{tapOn: More}]}
- retry: {maxRetries: "${1 + 1}", commands: [{tapOn: More}, {assertVisible: Count 9}]}
- extendedWaitUntil: {visible: "${output.label(9)}", timeout: "${output.taps * 100}"}
- copyTextFrom: Count .*
- assertTrue: ${maestro.copiedText.endsWith('9')}
- assertTrue: ${maestro.copiedText == 'Count 1'}
"""
    setup = "output.taps = 0; output.words = ['More']; output.label = (n) => `Count ${n}`; console.log('set', {a: 1})"
    result = await run(commands, files={"setup.js": setup})
    assert failure(result) == ("failed", ["Verify ${maestro.copiedText == 'Count 1'} is true"]), result.summary
    assert 'The copied text is "Count 9"' in result.summary
    assert result.steps[1].message == 'set {"a":1}'


async def test_scoping_is_maestros(run):
    commands = """
- runScript: {file: a.js, env: {A: "${A + '!'}"}}
- assertTrue: ${output.seen == 'top!' && A == 'top'}
- assertTrue: ${typeof declared == 'undefined' && typeof assigned == 'undefined' && typeof source == 'undefined'}
- runFlow: {file: sub.yaml, env: {B: "${A.toUpperCase()}"}}
- assertTrue: ${output.inner == 'TOP 3' && B === undefined && C === undefined}
- assertTrue: ${SUM === '3' && BOTH == '3 top' && MAESTRO_FILENAME == 'flow'}
- assertTrue: ${MAESTRO_USED.length == 2 && HOME === undefined && globalThis['MAESTRO_' + 'UNUSED'] === undefined}
- assertVisible: Count ${EMPTY || 0}
- evalScript: ${maestro.copiedText = 'Counter'}
- assertVisible: ${maestro.copiedText}
"""
    files = {
        "a.js": "var declared = 1; assigned = 2; output.seen = A",
        "sub.yaml": "url: x\nenv: {C: '${B.length}'}\n---\n- evalScript: ${output.inner = B + ' ' + C}",
    }
    header = "env: {A: top, SUM: '${1 + 2}', BOTH: '${SUM} ${A}', EMPTY: '${[].join()}'}"
    environ = {"MAESTRO_USED": "ab", "MAESTRO_UNUSED": "x", "HOME": "/home"}
    assert_passed(await run(commands, header, files, environ=environ, url="${URL.trim()}"))


async def test_a_script_that_throws_is_an_error_that_nothing_gets_past(run):
    commands = "- retry: {commands: [{runScript: {file: a.js, optional: true}}]}"
    result = await run(commands, files={"a.js": "console.log('so far');\nnull.x"})
    assert verdict(result) == ("error", "bad_input")
    assert "a.js:2 threw TypeError" in result.summary
    assert "so far" in result.summary


@pytest.mark.parametrize(
    "commands",
    [
        "- assertNotVisible: ${output.typo}",
        "- runFlow: {env: {NAME: '${json(\"null\")}'}, commands: [assertNotVisible: 'Hello ${NAME}']}",
        "- runFlow: {env: {NAME: ''}, commands: [assertVisible: '.*${NAME}.*']}",
        "- assertNotVisible: ${output}x${maestro}",
        "- assertTrue: ${json}",
        "- assertTrue: ${(async () => false)()}",
        "- evalScript: ${(async () => { await 1; throw 'late' })()}",
    ],
)
async def test_a_value_that_would_pass_whatever_the_app_does_is_an_error(run, commands):
    assert verdict(await run(commands)) == ("error", "bad_input")


async def test_a_scripts_promises_are_kept_before_the_next_step(run):
    later = "- evalScript: ${Promise.resolve(2).then((n) => { output.n = n })}\n- assertTrue: ${output.n == 2}\n"
    result = await run(later + "- assertTrue: ${output.n * output.typo}")
    assert failure(result) == ("failed", ["Verify ${output.n * output.typo} is true"])


async def test_a_check_that_cannot_fail_is_no_proof(run):
    result = await run("- assertTrue: ${1} == 2")
    assert "nothing was verified" in result.summary
    assert "always true" in result.findings[0].text


async def test_http_sends_and_secrets_stay_masked(run, echo):
    script = """
const sent = http.post(API, {headers: {'X-Token': API_TOKEN}, body: JSON.stringify({a: 1})});
console.log(sent.body, encodeURIComponent(API_TOKEN));
output.all = [sent.ok, sent.headers['x-kind'], json(json(sent.body).body).a, json(sent.body).token == API_TOKEN];
output.all.push(http.get(API + '/missing').status, json(http.request(API, {method: 'PATCH'}).body).method);
output.all.push(json(http.post(API, {multipartForm: {n: 'v'}}).body).body.includes('name="n"'));
"""
    commands = """
- runScript: a.js
- assertTrue: ${output.all.join() == 'true,echo,1,true,404,PATCH,true'}
- evalScript: ${(() => { throw API_TOKEN })()}
"""
    result = await run(commands, files={"a.js": script}, API=echo, API_TOKEN="hush/hush+1")
    assert [step.status for step in result.steps] == ["passed", "passed", "passed", "error"], result.summary
    assert "threw ${API_TOKEN}" in result.summary
    assert "hush" not in result.model_dump_json()


async def test_http_obeys_the_address_policy_even_inside_a_try(run, echo, memory_host, tmp_path):
    policy = TargetPolicy("127.0.0.1:1")
    environment = RunEnvironment(lambda _: memory_host, Path, None, transport=lambda: GuardedTransport(policy))
    runner = LocalRunner(tmp_path / "runs", environment)
    result = await run("- runScript: a.js", files={"a.js": "try { http.get(API) } catch {}"}, runner=runner, API=echo)
    assert (result.status, "is not an allowed target" in result.summary) == ("error", True)


async def test_a_password_in_a_scripts_address_is_taken_out_and_put_back(run):
    result = await run("- assertTrue: ${'http://ada:opensesame@localhost'.length == 31}")
    assert_passed(result)
    assert "opensesame" not in result.model_dump_json()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("for (;;) {}", "processor time"),
        ("/(a+)+$/.test('a'.repeat(60) + '!')", "processor time"),
        ("new ArrayBuffer(2 ** 30)", "out of memory"),
        ("(function again() { again() })()", "stack"),
        ("'x'.repeat(2e6)", "over the limit"),
        ("new Date().toLocaleDateString('de')", "Intl"),
        ("faker.pokemon().name()", "has no pokemon.name"),
        ("http.post('http://localhost', {multipartForm: {a: {filePath: 'a.png'}}})", "cannot read files"),
    ],
)
async def test_a_script_has_limits(engine, source, message):
    engine.cpu_seconds = 0.2 if "time" in message else 20
    with pytest.raises(BadInput, match=message):
        await engine.evaluate(source)


async def test_what_a_script_finds_defined(engine):
    assert await engine.evaluate("[typeof std, typeof os, typeof require, typeof process, typeof host].join('')") == (
        "undefined" * 5
    )
    assert await engine.evaluate("maestro.platform + relativePoint(0.131, 0.5)") == "android14%,50%"
    assert (
        await engine.evaluate("""faker.expression("#{number.numberBetween '4' '5'}-#{numerify '##'}").length""") == "4"
    )
    assert await engine.evaluate("faker.internet().emailAddress().includes('@example.')") == "true"


async def test_a_journey_sets_a_variable_from_an_expression(make_memory_runner, memory_host):
    def spec(expression):
        steps = ['Tap "More"', {"set": "N", "expression": expression}, 'Verify "Count ${N}" is visible']
        return spec_of_file({"url": memory_host.add(Counter), "env": {"HALF": "0.5"}, "steps": steps})

    assert_passed(await finish(make_memory_runner(), spec("HALF * 2")))
    assert verdict(await finish(make_memory_runner(), spec("HALVE * 2"))) == ("error", "bad_input")


def test_the_engine_is_not_imported_by_a_run():
    code = "import sys, agent_pod.runner.execution, tapproof.suite.jobs; print({'quickjs', 'faker'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
