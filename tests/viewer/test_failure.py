"""A failure's report explains itself, and keeps its secrets."""

from tests.support.runs import finish, spec_of
from viewer.reports.run_html import render_run_html

PAGE = """<h1>Basket</h1><input aria-label="Code" id="code">
<button onclick="console.log('<b>Paying</b> with ' + code.value);
  fetch('/pay').then(() => this.textContent = 'Refused')">Pay</button>"""


async def test_it_has_the_screen_as_a_list_the_log_by_step_and_the_last_passing_picture(make_runner, site, tmp_path):
    steps = 'Type "${CODE}" into "Code"', 'Tap "Pay"', 'Verify "Paid" is visible'
    spec = spec_of(site.page(PAGE), *steps, step_timeout=2, secrets=("CODE",))
    result = await finish(make_runner(), spec, {"CODE": "open-sesame"})
    assert [bool(step.elements) for step in result.steps] == [False, False, False, True]
    assert result.steps[-1].elements[:2] == ('1 heading "Basket"', '2 field "Code" = "${CODE}"')
    _, line, request, *_ = result.log_entries
    assert (line.step, line.text) == (3, "<b>Paying</b> with ${CODE}")
    assert (request.step, request.kind, "/pay " in request.text) == (3, "request", True)
    page = render_run_html(result, lambda name: (tmp_path / "runs" / result.id / name).read_bytes())
    assert "Step 3, the last to pass" in page
    assert "&lt;b&gt;Paying" in page
    assert "open-sesame" not in page + result.model_dump_json()
