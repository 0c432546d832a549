"""What the recorder makes of patterns that web apps and their kits use, in a real browser."""

from protocol.actions import DoubleTap, PressKey, TypeText

TRIP = """<label>Day <input type="date" id="day"></label><label>Notes <textarea id="notes"></textarea></label>
<label>Ticket <input type="file"></label>
<button onclick="this.textContent = day.valueAsDate.getUTCDate() + ' ' + notes.value.split('\\n')">Send</button>"""
TODOS = """<h1>Todos</h1>
<style>input { appearance: none; width: 30px; height: 30px } input::after { content: "✔" }</style>
<ul><li><input type="checkbox"> <span>Milk</span></li>
<li id="tea"><input type="checkbox"> <span>Tea</span> <button onclick="ask.showModal()">Remove</button></li></ul>
<div style="position:relative"><p id="count">2 items left</p><i style="position:absolute;inset:0"></i></div>
<a href="#/active" onclick="document.querySelector('li').hidden = true">Active</a>
<dialog id="ask" style="margin:0;width:100%;height:220px"><p>Are you sure?</p>
<button onclick="tea.remove(); count.textContent = '1 item left'; ask.close()">Confirm</button></dialog>"""
NOTES = """<h1>Notes</h1><label>Order: <select><option>Old</option><option>New</option></select></label>
<p>First</p><div><p>Second</p><button onclick="confirm('Sure?') && this.parentNode.remove()">Delete</button></div>
<div><button ondblclick="this.outerHTML = '<input value=Draft>'; document.querySelector('input').focus()">
Draft</button></div>"""


async def test_a_list_is_recorded_by_its_words_with_checks_for_what_left_it(edit_page):
    person = await edit_page(TODOS)
    await person.tap("✔")
    await person.tap("Remove")
    await person.offered('Verify "Are you sure?" is visible')
    await person.tap("Confirm")
    checks = await person.offered('Verify "1 item left" is visible')
    assert checks[1:] == ['Verify "Tea" is not visible', 'Verify "Are you sure?" is not visible']
    await person.editor.add_offered_check(checks[1])
    await person.tap("Active")
    await person.offered('Verify "Milk" is not visible')
    assert person.steps[0] == 'Tick the checkbox next to "Milk"'
    assert await person.run_all() is None


async def test_what_the_browsers_own_dialogs_hid_is_not_offered_as_new(edit_page):
    person = await edit_page(NOTES)
    await person.tap("Order:")
    await person.tap("New")
    assert await person.offered() == ['Verify "Order" equals "New"']
    await person.tap("Delete")
    await person.tap("OK")
    assert (await person.offered())[0] == 'Verify "Second" is not visible'
    await person.act(DoubleTap(await person.point_of("Draft")), TypeText(" two"), PressKey("enter"))
    assert person.steps == [
        'Select "New" in "Order"',
        'Tap "Delete"',
        'Tap "OK"',
        'Double tap "Draft"',
        'Type " two"',
        "Press Enter",
    ]
    assert await person.run_all() is None


async def test_a_date_several_lines_and_a_file(edit_page):
    person = await edit_page(TRIP)
    await person.fill("Day", "2027-05")
    assert (person.steps, "2026-12-31" in person.editor.progress.warning) == ([], True)
    await person.act(TypeText("-14"))
    await person.fill("Notes", "a")
    await person.act(PressKey("enter"), TypeText("b"))
    await person.tap("Ticket")
    assert 'Upload "cv.pdf" to "Ticket"' in person.editor.progress.warning
    await person.tap("Send")
    await person.offered('Verify "14 a,b" is visible')
    await person.editor.add_offered_check('Verify "14 a,b" is visible')
    assert person.steps[:4] == ['Type "2027-05-14" into "Day"', 'Type "a" into "Notes"', "Press Enter", 'Type "b"']
    assert await person.run_all() is None
