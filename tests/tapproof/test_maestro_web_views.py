"""Maestro's `androidWebViewHierarchy: devtools`, on the virtual phone."""

import pytest

from tests.fakes.phone.apps import App
from tests.tapproof.flows import tapproof

PACKAGE = "dev.example.hybrid"
KEY = "androidWebViewHierarchy: devtools\n"
HTML = """<meta name="viewport" content="width=device-width">
<style>button { display: block; margin: 12px; height: 40px } iframe { height: 60px }</style>
<h1 id="heading">Basket</h1>
<button id="keep" onclick="this.textContent = 'Kept'">Keep</button>
<div aria-hidden="true" id="checkout">
  <input name="coupon"><p style="position: fixed; bottom: 20px">Footer</p>
  <p id="state">Unpaid</p>
  <button data-testid="pay" onclick="state.textContent = 'Paid'">Pay now</button>
  <p style="display: none">Removed</p><p style="opacity: 0">Transparent</p><p style="color: white">White</p>
  <div style="position: relative"><p>Covered</p><div style="position: absolute; inset: 0; background: gray"></div></div>
  <iframe srcdoc="<p>Framed"></iframe>
  <p style="margin-top: 3000px">Far below</p>
</div>"""
APP = App(PACKAGE, html=HTML, web_view="debuggable")
OTHER = App("dev.example.other", html="<p>Other app<p aria-hidden=true>Private", web_view="debuggable")


@pytest.fixture
def run(tmp_path, adb_server):
    async def run(phone, commands, key=KEY):
        (tmp_path / "flow.yaml").write_text(f"appId: {PACKAGE}\n{key}---\n- launchApp\n{commands}")
        _, output = await tapproof(
            tmp_path, "run", "flow.yaml", "--timeout", "6", ADB_SERIAL=phone.serial, **adb_server.env
        )
        return output["runs"][0]

    return run


def ending(result):
    return result["status"], [step["status"] for step in result["steps"]].count("passed")


def sockets(phone):
    return {request.name for request in phone.requests if "webview_devtools" in request.name}


async def test_only_what_the_dom_draws_is_found_tapped_and_asserted(start_phone, run):
    phone = start_phone(apps=[APP, OTHER])
    commands = f"""
- assertVisible: {{id: heading, text: Basket}}
- assertNotVisible: {{text: Basket, index: 1}}
- assertVisible: {{text: Unpaid, childOf: {{id: checkout}}}}
- assertVisible: Framed
- tapOn: {{id: pay}}
- assertVisible: {{id: state, text: Paid}}
- tapOn: {{id: keep}}
- assertVisible: Kept
- assertNotVisible: Unpaid|Removed|Transparent|White|Covered|Far below
- assertVisible: Footer
- tapOn: {{id: coupon}}
- inputText: SAVE
- assertVisible: {{id: coupon, text: SAVE}}
- assertNotVisible: Footer  # The keyboard is over it.
- launchApp: {OTHER.package}
- assertVisible: Other app
- assertNotVisible: Private|Paid
- launchApp
- assertVisible: Unpaid
- assertVisible: Transparent|Covered|White|Missing
"""
    result = await run(phone, commands)
    assert ending(result) == ("failed", 20), result["summary"]
    assert len(sockets(phone)) == 2  # The app's two processes.


@pytest.mark.full
async def test_without_the_key_the_dom_is_not_read(start_phone, run):
    phone = start_phone(apps=[APP])
    result = await run(phone, "- assertVisible: Basket\n- assertVisible: Pay now", key="")
    assert ending(result) == ("failed", 2), result["summary"]
    assert not sockets(phone)


@pytest.mark.parametrize(
    ("web_view", "faults", "why"),
    [
        ("release", (), "it is not debuggable"),
        pytest.param("debuggable", ("devtools_silent",), "it did not answer", marks=pytest.mark.full),
    ],
)
async def test_a_web_view_that_cannot_be_read_proves_no_absence(start_phone, run, web_view, faults, why):
    phone = start_phone(apps=[App(PACKAGE, html=HTML, web_view=web_view)], faults=faults)
    result = await run(phone, "- tapOn: Keep\n- assertVisible: Kept\n- assertNotVisible: Unpaid")
    assert ending(result) == ("error", 3), result["summary"]
    assert why in result["summary"]
    assert "Only its accessibility tree is read" in str(result["findings"])
