"""Editors that draw their own text. The page has Ace's markup, and is as awkward as it and its kind are."""

import pytest

from tests.support.runs import assert_passed, verdict


def editor(shortcut="ctrlKey", attributes="", keep="text"):
    """It keeps its own selection, knows one shortcut to select all, and puts a bracket around what is selected."""
    return f"""<p>Query</p>
<div class=ace_editor style="position:relative;height:120px;border:solid" onclick="keys.focus()">
  <textarea id=keys style="position:absolute;opacity:0;width:1px;height:1px" aria-label="Cursor at row 1" {attributes}></textarea>
  <div style="float:left">1<br>2</div><div class=ace_text-layer id=layer></div></div>
<button onclick="out.textContent = 'Ran: ' + code">Run</button><p id=out></p>
<script>
let code = "select 1\\nfrom old", selected = false;
function put(text) {{
  code = !selected ? code + text : text === "(" ? `(${{code}})` : text;
  selected = false;
  layer.replaceChildren(...code.split("\\n").map((line) => Object.assign(document.createElement("div"), {{ className: "ace_line", textContent: line }})));
}}
keys.oninput = () => {{ const text = keys.value; keys.value = ""; put({keep}) }};
keys.onkeydown = (event) => {{
  if (event.key === "a" && event.{shortcut}) selected = true;
  if (event.key === "Backspace" && selected) put("");
}};
put("");
</script>"""


@pytest.mark.parametrize("shortcut", ["ctrlKey", "metaKey"])
async def test_a_code_editor_is_one_field(run_page, shortcut):
    steps = (
        'Verify "Query" contains "from old"',
        'Type "(" into "Query"',
        'Clear "Query"',
        'Type "select count(*)" into "Query"',
        'Type " from books"',
        'Tap "Run"',
        'Verify "Ran: select count(*) from books" is visible',
    )
    assert_passed(await run_page(editor(shortcut), *steps))


async def test_an_editor_that_loses_text_fails(run_page):
    result = await run_page(editor(keep="text.slice(1)"), 'Type "select 2" into "Query"', wait=0.3)
    assert verdict(result) == ("failed", "input_rejected")


async def test_what_was_typed_into_an_editor_is_not_the_apps_answer(run_page):
    result = await run_page(editor(), 'Type "Saved" into "Query"', 'Verify "Saved" is visible', wait=0.3)
    assert verdict(result) == ("failed", "check_failed")


async def test_a_read_only_editor_is_text(run_page):
    assert_passed(await run_page(editor(attributes="readonly"), 'Verify "from old" is visible'))
