from pathlib import Path

import pytest

from protocol.errors import BadInput
from skills.llm.settings import ModelSettings
from tapproof.demo.server import PASSWORD, serve_shop
from tapproof.suite.discovery import InvalidJourney, discover
from tests.fakes.models.endpoint import serve_model
from tests.fakes.models.hostile import denies
from tests.fakes.phone.apps import shop_app
from tests.support.runs import assert_passed
from tests.tapproof.flows import failure, run_file, tapproof

EXAMPLES = Path(__file__).parents[2] / "examples/maestro"
BACK = "appId: com.example\n---\n- back\n"


@pytest.fixture
def write(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path

    return write


@pytest.fixture
def run_flow(write, site, make_runner):
    async def run(html, commands, header="", wait=20, models=None, files=None, **variables):
        flow = f"url: {site.page(html)}\n{header}\n---\n- launchApp\n{commands}\n"
        return await run_file(
            make_runner(models), write({"flow.yaml": flow} | (files or {})) / "flow.yaml", wait, **variables
        )

    return run


def names(folder, **options):
    found = discover([folder], **options).journeys
    return [f"refused {one.name}" if isinstance(one, InvalidJourney) else one.file.spec["name"] for one in found]


def test_sub_flows_and_the_config_are_not_tests():
    assert names(EXAMPLES) == ["Search", "Change the basket", "Checkout"]
    assert names(EXAMPLES / "subflows/sign-in.yaml") == ["sign-in"]


def test_a_config_with_an_app_id_is_still_a_config(write):
    config = "appId: com.example\nflows: ['tests/**']\nexcludeTags: [manual]"
    files = {"helper.yaml": BACK, "tests/browse.yaml": BACK, "tests/wipe.yaml": "tags: [manual]\n" + BACK}
    assert names(write(files | {"config.yaml": config})) == ["browse"]


def test_a_flow_is_a_test_even_if_another_runs_it(write):
    tour = f"tags: [nightly]\n{BACK}- runFlow: sign-up.yaml\n- runFlow: helper.yaml"
    folder = write({"tour.yaml": tour, "sign-up.yaml": "tags: [smoke]\n" + BACK, "helper.yaml": BACK})
    assert names(folder) == ["helper", "sign-up", "tour"]
    assert names(folder, tags=["smoke"]) == ["sign-up"]


def test_without_a_config_only_the_top_level_of_flows_is_taken(write):
    folder = write(
        {
            ".maestro/a.yaml": BACK + "- runFlow: login.yaml",
            ".maestro/b.yaml": BACK + "- runFlow: parts/script.yaml",
            ".maestro/login.yaml": BACK,
            ".maestro/parts/script.yaml": BACK + "- tapon: A",
            ".maestro/ios/c.yaml": BACK,
            ".maestro/ios/config.yaml": "flows: ['*']",
            ".maestro/ios/d.journey.yaml": "url: http://localhost\nsteps: [Press Back]",
            ".maestro/typo.yaml": "apId: a\n---\n- launchApp",
            "config.yaml": "flows: [of, some, other, program]\nport: 80",
            "config.yml": "port: 80",
        }
    )
    assert names(folder / ".maestro") == ["a", "refused b", "login", "refused typo", "d"]
    assert names(folder / ".maestro/ios") == ["c", "d"]
    (folder / "config.yaml").unlink()
    assert names(folder) == names(folder / ".maestro")


def test_a_maestro_folder_with_only_sub_folders_has_no_tests(write):
    folder = write({".maestro/ios/a.yaml": BACK, ".maestro/parts/wipe.yaml": BACK})
    with pytest.raises(BadInput, match="Name its folder"):
        names(folder)


def test_flows_that_run_each_other_are_refused_and_do_not_vanish(write):
    folder = write({"a.yaml": BACK + "- runFlow: b.yaml", "b.yaml": BACK + "- runFlow: a.yaml", "c.yaml": BACK})
    assert names(folder) == ["refused a", "refused b", "c"]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("baselineBranch: main", ["a", "refused js", "z"]),
        ("flows: ['**', '!deep/er/*']\nexcludeTags: [js]", ["a", "z", "b"]),
        ("flows: '{z,deep/*}.yaml'", ["z", "b"]),
        ("flows: ['**']\nincludeTags: smoke", ["a"]),
        ("executionOrder: {flowsOrder: [z, js, a]}", ["z", "refused js", "a"]),
        ("executionOrder: {continueOnFailure: false, flowsOrder: [z, js, a]}", ["z", "refused js", "refused a"]),
        ("excludeTags: [js]\nexecutionOrder: {flowsOrder: [y]}", ["refused config.yaml", "a", "z"]),
        ("flows: [z.yaml]\nexludeTags: [js]", ["z"]),
        ("appId: com.example", ["a", "refused js", "z"]),
        ("flows: [nowhere/*]", ["refused config.yaml"]),
        ("flows: [*]", ["refused config.yaml"]),
    ],
)
def test_the_config_chooses_and_orders_flows(write, config, expected):
    flows = {"a.yaml": "tags: [smoke]\n" + BACK, "js.yaml": f"tags: [js]\n{BACK}- tapon: x"}
    flows |= dict.fromkeys(("z.yaml", "deep/b.yaml", "deep/er/c.yaml"), BACK)
    assert names(write({"config.yaml": config} | flows)) == expected


def test_an_unknown_key_of_the_config_gets_one_remark(write):
    folder = write({"config.yaml": "flows: ['*']\nexludeTags: [a]", "a.yaml": BACK, "b.yaml": BACK})
    (remark,), () = (flow.file.spec["journey"].remarks for flow in discover([folder]).journeys)
    assert remark.endswith(
        "config.yaml:2: exludeTags: is ignored here, as it is by Maestro. Did you mean 'excludeTags'?"
    )


@pytest.mark.slow
async def test_the_examples_pass_on_the_sound_shop(shop, tmp_path):
    code, output = await tapproof(tmp_path, "run", EXAMPLES, "-e", f"SHOP_URL={shop}", "-e", f"PASSWORD={PASSWORD}")
    assert (code, [run["status"] for run in output["runs"]]) == (0, ["passed"] * 3), [
        r["summary"] for r in output["runs"]
    ]
    steps = [step for run in output["runs"] for step in run["steps"]]
    assert {Path(step["origin"]["file"]).stem for step in steps} == {"sign-in", "search", "basket", "checkout"}
    assert PASSWORD not in str(output)


@pytest.mark.parametrize(
    ("defect", "flow", "step"),
    [
        ("ignored-search", "search", r'Verify "\d products" is visible'),
        ("wrong-total", "basket", 'Verify "Total: $60.00" is visible'),
        ("unsaved-order", "checkout", 'Verify "${maestro.copiedText}" is visible'),
    ],
)
async def test_an_example_fails_on_a_broken_shop(make_runner, defect, flow, step):
    with serve_shop([defect]) as url:
        result = await run_file(make_runner(), EXAMPLES / f"{flow}.yaml", 6, SHOP_URL=url, PASSWORD=PASSWORD)
    assert failure(result) == ("failed", [step]), result.summary


@pytest.mark.slow
async def test_refused_lines_are_listed_and_the_other_flows_still_run(write, site):
    head = f"url: {site.page('<p>Hello</p>')}\n---\n- launchApp\n"
    folder = write({"a.yaml": head + "- tapon: x\n- fly", "b.yaml": head + "- assertVisible: Hello"})
    code, output = await tapproof(folder, "run", "--dry-run")
    assert (code, [line[:9] for line in output["plans"][0]["problem"].splitlines()]) == (2, ["a.yaml:4:", "a.yaml:5:"])
    code, output = await tapproof(folder, "run")
    assert (code, [run["status"] for run in output["runs"]]) == (2, ["error", "passed"])


@pytest.mark.slow
async def test_a_failure_calls_off_the_rest_of_its_sequence_even_with_workers_to_spare(write, site):
    head = f"url: {site.page('<p>Hello</p>')}\n---\n- launchApp\n"
    folder = write(
        {
            "config.yaml": "executionOrder: {continueOnFailure: false, flowsOrder: [b, a]}",
            "a.yaml": head,
            "b.yaml": head + "- extendedWaitUntil: {visible: Bye, timeout: 100}",
            "c.yaml": head,
        }
    )
    code, output = await tapproof(folder, "run", "--workers", "2")
    verdicts = [(run["name"], run["status"]) for run in output["runs"]]
    assert (code, verdicts) == (1, [("b", "failed"), ("a", "stopped"), ("c", "passed")])


async def test_the_innermost_env_wins_and_ends_with_its_flow(run_flow):
    sub = "url: x\nenv: {A: sub, B: \"${B || 'unused'}\"}\n---\n- assertVisible: ${A} ${B} ${C}"
    result = await run_flow(
        "<p>flow given default $5</p><p>sub passed default</p>",
        "- runFlow: {file: sub.yaml, env: {A: passed, B: passed}}\n- assertVisible: ${A} ${B} ${C} $${D}",
        header="env: {A: flow, B: \"${B || 'x'}\", C: \"${C || 'default'}\", D: 5}",
        files={"sub.yaml": sub},
        A="given",
        B="given",
    )
    assert_passed(result)


async def test_hooks_run_after_a_failure(run_flow):
    sub = "url: x\nonFlowComplete: [{takeScreenshot: inner}]\n---\n- extendedWaitUntil: {visible: Bye, timeout: 1}"
    hook = "onFlowComplete: [{takeScreenshot: outer}]"
    result = await run_flow("<p>Hello</p>", "- runFlow: sub.yaml", hook, files={"sub.yaml": sub})
    assert result.status == "failed"
    assert [(step.text[-6:-1], step.status, bool(step.screenshot)) for step in result.steps[-2:]] == [
        ("inner", "passed", True),
        ("outer", "passed", True),
    ]


async def test_a_target_is_not_scrolled_to_unless_the_flow_says_so(run_flow):
    html = '<p>Top</p><button style="margin: 3000px 0" onclick="this.textContent = `Hit`">Far</button>'
    assert failure(await run_flow(html, "- tapOn: Far", wait=2)) == ("failed", ['Tap "Far"'])
    commands = "- scrollUntilVisible: {element: Far, centerElement: true}\n- tapOn: Far\n- assertVisible: Hit"
    result = await run_flow(html, commands)
    assert_passed(result)
    tap = result.steps[-2]
    assert 0.25 < tap.touch[0].y / tap.screenshot.height < 0.75


async def test_absence_goes_by_the_whole_text_and_needs_a_screen_at_rest(run_flow):
    assert_passed(await run_flow("<p>Not saved</p>", "- assertNotVisible: Saved"))
    assert (await run_flow("<p>Not saved</p>", "- assertNotVisible: .*saved", wait=1)).status == "failed"
    late = "<p id=p>Paying</p><script>setTimeout(() => p.textContent = 'Error', 600)</script>"
    assert (await run_flow(late, "- assertNotVisible: Error", wait=3)).status == "failed"
    loading = await run_flow("<p>Hello</p><progress></progress>", "- assertNotVisible: Error", wait=1)
    assert (loading.status, loading.cause) == ("error", "unproven")


@pytest.mark.parametrize("selector", ["'[$]5'", "{id: sum}", "{id: coupon}"])
async def test_what_maestro_sees_on_the_web_is_not_absent(run_flow, selector):
    html = '<p>Total: <b>$5</b></p><p id=sum data-testid="other">Five</p><input name=coupon>'
    assert_passed(await run_flow(html, f"- assertVisible: {selector}"))
    assert (await run_flow(html, f"- assertNotVisible: {selector}", wait=0.3)).status == "failed"


async def test_css_selects_controls_texts_and_containers(run_flow):
    html = """<ul><li>Apples <button onclick="out.textContent = 'apples'">Add</button></li>
<li class=sale>Pears <button onclick="out.textContent = 'pears'">Add</button></li><li class=gone hidden>Figs</li></ul>
<p id=out class=log>none</p>"""
    commands = """
- tapOn: {css: .sale > button}
- assertVisible: {css: p.log, text: pears}
- tapOn: {css: button, index: 0}
- assertVisible: {css: p.log, text: apples}
- assertVisible: {text: Add, childOf: {css: li.sale}}
- launchApp: {clearState: true}
- assertNotVisible: {css: ".gone, .other"}
- runFlow: {when: {visible: {css: ul}}, commands: [extendedWaitUntil: {notVisible: {css: ul .sale}, timeout: 100}]}
"""
    result = await run_flow(html, commands)
    assert failure(result) == ("failed", ["Verify css:ul .sale is not visible"]), result.summary
    assert (await run_flow(html, "- assertNotVisible: {css: 'li >'}")).cause == "bad_input"


async def test_branches_retries_and_optional_steps(run_flow):
    html = "<button onclick='n.textContent++'>More</button><p id=n>0</p><button disabled>Off</button>"
    result = await run_flow(
        html,
        """
- runFlow: {when: {platform: Android}, commands: [{tapOn: Missing}]}
- runFlow: {when: {visible: More, notVisible: Less}, commands: [{tapOn: {text: More, repeat: 2}}]}
- extendedWaitUntil: {visible: Missing, timeout: 1, optional: true}
- tapOn: "Off"
- retry:
    commands:
      - tapOn: More
      - extendedWaitUntil: {visible: "4", timeout: 1500}
- assertVisible: "4"
""",
    )
    assert_passed(result)
    assert result.flaky


async def test_a_condition_waits_for_what_comes_late(run_flow):
    html = (
        "<p id=p>Hi</p><script>let n = 0; setInterval(() => { if (++n == 25) p.textContent = 'Rate us' }, 100)</script>"
    )
    result = await run_flow(html, "- runFlow: {when: {visible: Rate us}, commands: [{takeScreenshot: late}]}")
    assert (result.steps[-1].text, result.steps[-1].status) == ('Take the screenshot "late"', "passed")


async def test_copying_typing_and_gestures(run_flow):
    html = """<p id=code>AB-12</p><input aria-label=Code><p id=log>none</p>
<div id=pad style="position: fixed; inset: 40% 0 0 0; touch-action: none"></div><script>
let from; const share = (e) => Math.round(10 * e.clientX / innerWidth);
pad.onpointerdown = (e) => from = share(e);
pad.onpointerup = (e) => log.textContent = `${from} to ${share(e)}`;
</script>"""
    commands = r"""
- copyTextFrom: AB-\d+
- tapOn: Code
- pasteText
- setClipboard: "!"
- inputText: ${maestro.copiedText}
- eraseText: 2
- inputRandomNumber: {length: 3}
- assertVisible: AB-1\d{3}
- eraseText
- inputRandomEmail
- assertVisible: '[a-z]+@example\.com'
- tapOn: {point: "20%, 70%"}
- assertVisible: 2 to 2
- tapOn: {id: pad, point: "70%, 50%"}
- assertVisible: 7 to 7
- swipe: {start: "30%, 70%", end: "80%, 70%", duration: 100}
- assertVisible: 3 to 8
- swipe: {direction: LEFT}
- waitForAnimationToEnd
- assertVisible: 9 to 1
"""
    assert_passed(await run_flow(html, commands))


async def test_a_claim_that_the_model_refutes_fails_the_flow(run_flow):
    with serve_model(denies) as endpoint:
        models = ModelSettings.from_env(endpoint.environ)
        result = await run_flow("<p>Hello</p>", "- assertWithAI: The logo is red", wait=1, models=models)
    assert result.status in ("failed", "error")
    assert (result.steps[-1].resolved_by, result.steps[-1].status) == ("model", result.status)


@pytest.mark.full
async def test_a_flow_runs_on_android(write, shop, start_phone, adb_server):
    phone = start_phone(apps=[shop_app(shop)])
    flow = """appId: dev.tapproof.shop
---
- launchApp: {clearState: true, arguments: {demo: true}}
- setLocation: {latitude: 52.5, longitude: 13.4}
- tapOn: {id: "dev.tapproof.shop:id/email"}
- inputText: ada@example.com
- tapOn: {id: password}
- inputText: ${MAESTRO_PASSWORD}
- tapOn: Sign in
- runFlow: {when: {platform: Android}, commands: [{tapOn: {text: Add, index: 1}}]}
- assertVisible: Added to .*
- killApp
- launchApp
- tapOn: {id: basket}
- assertVisible: {id: total, text: 'Total: \\$24.00'}
- assertNotVisible: Blue mug
- extendedWaitUntil: {visible: Wool hat, timeout: 1}
"""
    environ = {"MAESTRO_PASSWORD": PASSWORD, "ADB_SERIAL": phone.serial, **adb_server.env}
    code, output = await tapproof(write({"flow.yaml": flow}), "run", "flow.yaml", **environ)
    (run,) = output["runs"]
    unpassed = [step["text"] for step in run["steps"] if step["status"] != "passed"]
    assert (code, unpassed) == (1, ['Verify "Wool hat" is visible']), run["summary"]
    assert any("--ez" in command and "demo" in command for command in phone.commands)
    assert PASSWORD not in str(output)
