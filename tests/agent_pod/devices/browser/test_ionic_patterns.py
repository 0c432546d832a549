"""What Ionic's controls do, on pages that need no kit."""

from tests.support.runs import assert_passed

TOGGLE = """<style>i, b { display: block; width: 80px; height: 80px; background: red; transition: transform .16s, background-color .16s }
b { will-change: transform; contain: strict } .on b { transform: translate3d(-50%, 0, 0); background: blue } .on i { transform: translate3d(50%, 0, 0) }</style>
<div role="button" onclick="this.classList.toggle('on')">Go<i><b></b></i></div>"""
FLOATING = """<label style="display:block;position:relative"><div style="position:absolute;pointer-events:none"><div>Name</div></div>
<div><input style="opacity:0;width:100%" onfocus="this.style.opacity = 1"></div></label>"""


async def test_nested_transitions_leave_no_frame_unanswered(run_page):
    assert_passed(await run_page(TOGGLE, 'Tap "Go" 6 times', 'Verify "Go" is visible'))


async def test_a_field_that_is_transparent_under_its_own_floating_label_takes_text(run_page):
    assert_passed(await run_page(FLOATING, 'Type "Ada" into "Name"', 'Verify "Name" has value "Ada"'))
