"""Running, mending, editing and saving a journey in the studio."""

import asyncio
from pathlib import Path

import pytest

from protocol.actions import PressKey
from protocol.errors import BadInput
from protocol.screen import Rect
from tapproof.stepper import DraftPlanner
from tapproof.studio.document import JourneyDocument
from tapproof.studio.messages import InspectRequest, PlainRequest, carry_out, state_of
from tapproof.suite.jobs import RunFlags
from tests.fakes.memory.apps import Counter
from tests.fakes.memory.widgets import Button, Field, static_app

FILE = Path("a.journey.yaml")
STEPS = """\
timeout: 0.2
setup:
  - Tap "More"
steps:
  # Count
  - Tap "More"
  - Tap "Mores"  # again
  - Verify "Count 3" is visible
"""


def statuses(editor):
    return [step["status"] for step in state_of(editor)["steps"]]


async def test_a_failure_stops_with_the_nearest_match_and_the_run_goes_on_once_mended(edit):
    person = await edit(Counter, STEPS)
    editor = person.editor
    before = FILE.read_text()
    failure = await person.run_all()
    assert (statuses(editor), editor.document.position) == (["passed", "failed", ""], 1)
    assert [correction.text for correction in failure.corrections] == ['Tap "More"']
    await editor.edit(failure.step_id, failure.corrections[0].text)
    await editor.run(1, 3, restart=False)
    assert (statuses(editor), state_of(editor)["passed"]) == (["passed"] * 3, False)
    assert (await person.run_all(), state_of(editor)["passed"]) == (None, True)
    await editor.save(overwrite=False)
    assert FILE.read_text() == before.replace("Mores", "More")
    await editor.delete(editor.document.draft.steps[0].id)
    assert not state_of(editor)["passed"]


async def test_a_typed_step_runs_at_once_and_is_kept_only_if_it_passes(edit):
    person = await edit(Counter, STEPS)
    editor = person.editor
    assert await editor.add('Tap "More"')
    assert editor.progress.checks == ['Verify "Count 2" is visible']
    assert not await editor.add('Verify "Count 9" is visible')
    assert await editor.add("Verify the Code field is visible")
    for refused in ("Buy the cheapest mug", 'Tap "${NOTHING}"', "repeat: 2"):
        with pytest.raises(BadInput):
            await editor.add(refused)
    assert person.steps[:3] == ['Tap "More"', "Verify the Code field is visible", 'Tap "More"']
    await editor.undo()
    await editor.undo()
    assert editor.document.is_saved


async def test_a_password_in_a_typed_step_becomes_a_secret(edit):
    person = await edit(static_app(Field("Password", password=True)))
    assert await person.editor.add('Type "hunter2" into "Password"')
    await person.editor.save(overwrite=False)
    assert person.steps == ['Type "${TYPED_PASSWORD}" into "Password"']
    assert "hunter2" not in FILE.read_text() + str(state_of(person.editor))


async def test_a_running_journey_takes_no_input_and_can_be_stopped(edit):
    person = await edit(Counter, "steps:\n  - Wait 600 seconds\n")
    running = asyncio.create_task(person.editor.run(0, 1, restart=False))
    await asyncio.sleep(0.05)
    with pytest.raises(BadInput, match="running"):
        await person.act(PressKey("enter"))
    person.editor.stop()
    await asyncio.wait([running])
    assert await person.editor.add('Tap "More"')


async def test_an_edit_made_elsewhere_is_loaded_or_else_never_overwritten(edit):
    person = await edit(Counter, STEPS)
    editor = person.editor
    FILE.write_text(FILE.read_text().replace("Mores", "Less"))
    await editor.follow_file()
    assert person.steps[1] == 'Tap "Less"'
    await editor.move(editor.document.draft.steps[0].id, 2)
    FILE.write_text(theirs := FILE.read_text().replace("Less", "Most"))
    with pytest.raises(BadInput, match="changed elsewhere"):
        await editor.save(overwrite=False)
    await editor.follow_file()
    assert (FILE.read_text(), person.steps[0], state_of(editor)["changed_elsewhere"]) == (theirs, 'Tap "Less"', True)
    await editor.save(overwrite=True)
    assert FILE.read_text().endswith('  # Count\n  - Tap "More"\n')


def test_only_a_journey_inside_the_folder_is_written(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    Path("link").symlink_to(tmp_path)
    flags = RunFlags({"url": "http://127.0.0.1:9/"})
    for path in ("../a.journey.yaml", "link/a.journey.yaml", "setup.py"):
        with pytest.raises(BadInput):
            JourneyDocument(DraftPlanner(Path(path), flags, {}), Path(), is_named=True)
    document = JourneyDocument(DraftPlanner(FILE, flags, {}), Path(), is_named=False)
    document.change(document.draft.splice(0, 0, ["Go back"]), 1)
    Path("taken.journey.yaml").write_text("Mine")
    document.rename("Taken")
    with pytest.raises(BadInput, match="already"):
        document.save(overwrite=True)
    document.rename("../../Sign in")
    document.save(overwrite=False)
    assert Path("sign-in.journey.yaml").read_text().startswith("name: ../../Sign in\n")
    assert Path("taken.journey.yaml").read_text() == "Mine"


async def test_the_inspector_and_completions_name_what_is_on_the_screen(edit):
    app = static_app(Field("Name"), Button("Pay", enabled=False, at=Rect(0, 0, 9999, 9999)))
    editor = (await edit(app)).editor
    (found,) = await carry_out(editor, InspectRequest(type="inspect", x=0.5, y=0.5))
    assert found["names"][:2] == ['"Pay"', 'the "Pay" button']
    assert (found["problem"], found["checks"][-1]) == (
        "It is disabled, so a tap on it fails.",
        'Verify "Pay" is disabled',
    )
    assert '"Pay"' in [one["name"] for one in await carry_out(editor, PlainRequest(type="complete"))]
