import pytest

from formats.maestro.flow_reader import InvalidFlow, is_flow, read_flow
from formats.maestro.scope import DOLLAR, SCRIPT_PREFIX, VariableScope
from formats.variables import fill
from protocol.journey import Journey


def read(commands, header="appId: com.example", given=None, **files):
    text = f"{header}\n---\n{commands}\n"
    return read_flow(text, "flow.yaml", lambda node, _: (node.text(), files[node.text()]), given or {}).spec


def steps(commands, **options):
    return read(commands, **options)["journey"].steps


def problems(commands, **options):
    with pytest.raises(InvalidFlow) as refusal:
        read(commands, **options)
    return str(refusal.value).splitlines()


@pytest.mark.parametrize(
    ("command", "texts"),
    [
        ("launchApp", ["Launch the app"]),
        ("launchApp: com.example", ["Launch the app"]),
        ("launchApp: com.other", ['Launch the app "com.other"']),
        (
            "launchApp: {clearState: true, clearKeychain: true}",
            ["Clear the keychain", "Clear the app's data", "Launch the app"],
        ),
        ("killApp", ["Kill the app's process"]),
        ("tapOn: 0123", ['Tap "0123"']),
        ("tapOn: {id: add, index: 1, enabled: false}", ["Tap id:add (not enabled, index 1)"]),
        ("tapOn: {text: Add, rightOf: {text: Mug}, repeat: 3}", ['Tap "Add" right of "Mug" 3 times']),
        ("longPressOn: {point: '50%, 25%'}", ["Long press at 50%, 25%"]),
        ("doubleTapOn: {text: Map, point: '10,20'}", ['Double tap "Map" at 10, 20']),
        ("assertNotVisible: {text: A, childOf: {id: b}}", ['Verify "A" inside id:b is not visible']),
        ("extendedWaitUntil: {visible: A, notVisible: B}", ['Verify "A" is visible', 'Verify "B" is not visible']),
        ("inputText: {text: hush, label: Enter the code}", ["Enter the code"]),
        ("inputText: $${PRICE}", ['Type "$${PRICE}"']),
        ("assertWithAI: {assertion: It is red, label: Logo}", ["Logo: Verify that It is red"]),
        ("eraseText", ["Erase up to 50 characters"]),
        ("pressKey: Remote Dpad Center", ["Press d-pad center"]),
        ("action: back", ["Press Back"]),
        ("swipe: {start: '90%, 50%', end: '10%, 50%'}", ["Swipe from 90%, 50% to 10%, 50%"]),
        ("swipe: {direction: LEFT, from: Card}", ['Swipe left from "Card"']),
        ("scroll", ["Scroll down"]),
        ("scrollUntilVisible: {element: End, direction: UP}", ['Scroll up until "End"']),
        ("setLocation: {latitude: 52.5, longitude: '-4.25'}", ["Set the location to 52.5, -4.25"]),
        ("openLink: shop://item/1", ["Open shop://item/1"]),
        ("repeat: {times: 2, while: {visible: A}, commands: [back]}", ['Repeat 2 times while "A" is visible']),
        ("runFlow: {when: {platform: iOS}, commands: [back]}", ["Run these commands if the platform is ios"]),
        ("retry: {maxRetries: 9, commands: [back]}", ["Run these commands up to 4 times"]),
    ],
)
def test_a_command_reads_as_words_and_knows_its_line(command, texts):
    journey = read(f"- {command}")["journey"]
    assert [(step.text, str(step.origin)) for step in journey.steps] == [(text, "flow.yaml:3") for text in texts]
    assert Journey.model_validate_json(journey.model_dump_json()) == journey


def test_the_header_names_the_target_and_nothing_is_launched_or_cleared_unasked():
    app, page = read("- back"), read("- back", header="appId: https://example.com")
    assert (app["app"], app["reset"], app["journey"].launch, app["name"]) == ("com.example", "none", False, "flow")
    assert (page["url"], "app" in page) == ("https://example.com", False)


def test_timeouts_are_maestros():
    spec = read(
        """
- tapOn: A
- tapOn: {text: A, optional: true}
- scrollUntilVisible: {element: {text: A, optional: true}}
- extendedWaitUntil: {visible: A, timeout: "${WAIT}"}
- assertWithAI: It is red""",
        given={"WAIT": "2_500"},
    )
    waits = [(step.timeout or spec["step_timeout"], step.optional) for step in spec["journey"].steps]
    assert waits == [(17, False), (7, True), (20, True), (2.5, False), (17, False)]


def test_launch_arguments_keep_their_types():
    (step,) = steps("- launchApp: {stopApp: false, arguments: {a: true, b: 3, c: 1.5, d: '3', e: x}}")
    assert [(type(value), value) for _, value in step.command.arguments] == [
        (bool, True), (int, 3), (float, 1.5), (str, "3"), (str, "x"),
    ]  # fmt: skip
    assert not step.command.restart


def test_only_a_command_changes_permissions_and_a_launch_allows_all_by_default():
    assert not read("- back")["grant_permissions"]
    plain, chosen = steps("- launchApp\n- launchApp: {permissions: {camera: deny}}")
    assert (plain.command.permissions, chosen.command.permissions) == ((("all", "allow"),), (("camera", "deny"),))


@pytest.mark.parametrize(
    ("commands", "remark"),
    [
        ("- swipe: {from: A, start: '1, 1', end: '9, 9'}", "from: is ignored"),
        ("- back\n---\n- tapOn: A", "never run"),
        ("- runFlow: {env: {my-name: x}, commands: [back]}", "my-name has no effect"),
        ("- launchApp: {permissions: {camera: alow}}", "denies"),
        ("- setDarkMode: {value: enabled, when: x}", "when: is ignored"),
    ],
)
def test_what_maestro_passes_over_gets_a_remark(commands, remark):
    journey = read(commands)["journey"]
    assert (len(journey.steps), remark in journey.remarks[0]) == (1, True)


def test_numbers_out_of_range_are_taken_as_maestro_takes_them():
    wait, tap = steps("- extendedWaitUntil: {visible: A, timeout: 99999999}\n- tapOn: {text: A, repeat: -1, delay: -5}")
    assert (wait.timeout, tap.command.times) == (3600, 1)


@pytest.mark.parametrize(
    ("yaml", "text"),
    [("Order # 5", "Order"), ("'“Save”'", "“Save”"), ("'It''s'", "It's"), (r'"a\tb"', "a\tb"), ("a\n    b", "a b")],
)
def test_a_flow_means_what_yaml_says(yaml, text):
    assert steps(f"- inputText: {yaml}")[0].command.text == text


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("assertNotVisible: “Error”", "curly quotes"),
        ("assertNotVisible: {below: Total, id: ‘error’}", "curly quotes"),
        ("assertVisible: Order #12", "drop '#12'"),
        ("extendedWaitUntil:\n    notVisible: Order #A7", "drop '#A7'"),
        ("runFlow:\n    env:\n      A: No #1\n    commands: [back]", "drop '#1'"),
    ],
)
def test_a_text_that_yaml_would_misread_is_refused(command, cause):
    (problem,) = problems(f"- {command}")
    assert cause in problem


def test_a_tab_or_a_markdown_fence_is_named():
    assert "tab for indentation" in problems("- tapOn:\n\ttext: A")[0]
    assert "Markdown fence" in problems("- back\n```", header="```yaml\nappId: com.example")[0]


def test_a_comment_after_anything_but_a_text_is_a_comment():
    assert len(steps('- back #go\n- tapOn: "A" #b\n- eraseText: 3 #all', header="appId: com.example #prod")) == 3


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("${A} and ${ A }", "a and a"),
        ("${A || 'x'}${B || 'y'}${EMPTY || B || 5}", "ay5"),
        ('${B || "a || }"}', "a || }"),
        (r"\${A} \${1 + 1}", "${A} ${1 + 1}"),
        ("$${A}", "$a"),
        ("${MAESTRO_FILENAME}${}", "flow"),
    ],
)
def test_variables_and_defaults_need_no_javascript(written, value):
    values = {"A": "a", "EMPTY": ""}
    assert fill(VariableScope(values, "flow").template(written), values | {DOLLAR: "$"}) == value


@pytest.mark.parametrize(
    ("written", "template", "scripts"),
    [
        ("${a.b} ${f({c: 1})}", "${1} ${2}", ["a.b", "f({c: 1})"]),
        (r"${a + 1}\d{3}", r"${1}\d{3}", ["a + 1"]),
        ("${a == '$5'}!", "${1}!", ["a == '$5'"]),
        ("${`x${a}` + '}'}", "${1}", ["`x${a}` + '}'"]),
        ("${a.split(/'/)} ${b.split(/'/)}", "${1} ${2}", ["a.split(/'/)", "b.split(/'/)"]),
        ("${never closed", "${never closed", []),
    ],
)
def test_where_a_script_ends(written, template, scripts):
    scope = VariableScope({})
    assert (scope.template(written).replace(SCRIPT_PREFIX, ""), list(scope.scripts.values())) == (template, scripts)


def test_a_script_may_name_the_app():
    header = "appId: \"${maestro.platform == 'ios' ? 'a.b' : 'c.d'}\""
    spec = read("- runFlow: sub", header=header, sub=f"{header}\n---\n- launchApp: {{clearState: true}}")
    (definition,) = spec["journey"].definitions
    assert spec["app"] == f"${{{definition.command.name}}}"
    assert spec["journey"].steps[0].children[-1].command.app is None


def test_what_maestro_ignores_gets_a_remark():
    commands = "- inputText: {text: a, id: b}\n- assertVisible: {text: A, waitToSettleTimeoutMs: 5}"
    remarks = read(commands, header="appId: a\nonFlowEnd: [nonsense]")["journey"].remarks
    assert [remark.split(": ")[:2] for remark in remarks] == [
        ["flow.yaml:2", "onFlowEnd"], ["flow.yaml:4", "id"], ["flow.yaml:5", "waitToSettleTimeoutMs"],
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("runScript: ${A}.js", "named by a variable"),
        ("assertScreenshot: {path: a, thresholdPercentage: high}", "from 0 to 100"),
        ("tapon: A", "Did you mean 'tapOn'"),
        ("assertVisible: {text: A, enabeld: true}", "Did you mean 'enabled'"),
        ("assertVisible: {xpath: .a}", "'xpath' is not supported"),
        ("assertVisible: {point: '1,1'}", "which element"),
        ("assertVisible:", "which element"),
        ("assertVisible: {label: A}", "which element"),
        ("assertVisible: {text: }", "text: has no value"),
        ("assertVisible: {text: A, below: }", "below: has no value"),
        ("runFlow: {when: {}, commands: [back]}", "A condition needs"),
        ("runFlow: {when: , commands: [back]}", "when: has no value"),
        ("repeat: {commands: [back]}", "for ever"),
        ("eraseText: ${N}", "known before the run"),
        ("tapOn: {point: '150%, 5%'}", "not a point"),
        ("tapOn:\xa0A", "no-break space"),
        ("back: twice", "name: value"),
        ("pressKey: Space", "not known"),
        ("clearState: https://example.com", "never cleared"),
        ("launchApp: {permissions: {camera: }}", "no value"),
        ("setOrientation: sideways", "LANDSCAPE_LEFT"),
        ("travel: {points: ['91, 0']}", "latitude"),
        ("addMedia: [notes.txt]", "kinds of file"),
        ("openLink: file:///etc/passwd", "not opened"),
    ],
)
def test_what_is_wrong_is_refused_with_its_line(command, message):
    (problem,) = problems(f"- {command}")
    assert problem.startswith("flow.yaml:3: ")
    assert message in problem


def test_every_wrong_line_is_told_at_once():
    told = problems(
        """- evalscript: ${a = 1}
- tapOn:
    index: one
    xpath: .b
- runFlow:
    when:
      platform: tv
    commands:
      - fly
      - runFlow: sub
- runFlow: sub
- tapOn:
  text: A""",
        header="appId: a\nenv: {A: }\nonFlowComplete:\n  - stop",
        sub="appId: a\n---\n- media: [a.png]",
    )
    lines = [f"flow.yaml:{line}" for line in (2, 4, 6, 8, 9, 12, 14, 18)]
    assert sorted(problem.split(": ")[0] for problem in told) == sorted([*lines, "sub:3"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("url: http://a\n---\n\n# First\n- back", True),
        ("---\nappId: a\n---\n- back", True),
        ("appId: a\n- back", True),
        ("---\nurl: http://a\nsteps:\n- Press Back", False),
    ],
)
def test_a_flow_is_told_from_a_journey(text, expected):
    assert is_flow(text) is expected
