"""What a person does becomes steps that do the same again."""

from pathlib import Path

import pytest

from protocol.actions import LongPress, PressKey, Scroll, Tap, TypeText
from protocol.errors import BadInput
from protocol.screen import Notice, Point
from tapproof.settings import load_settings
from tests.fakes.memory.layout import SCREEN
from tests.fakes.memory.widgets import App, Button, Checkbox, Field, Heading, Select, static_app

PASSWORD = "it's a \\ horse"


class Shop(App):
    signed_in = False
    items = ("Mug", "Hat")

    def render(self):
        if not self.signed_in:
            yield from (Field("Email"), Field("Password", password=True, on_enter=self.sign_in))
            yield Button("Sign in", self.sign_in)
            return
        yield from (Heading("Welcome"), f"Your password is {PASSWORD}", "Signed in at 10:42")
        for item in self.items:
            yield item, Button("Remove", self.set(items=[other for other in self.items if other != item]))
        yield from (Select("Size", ("Small", "Large")), Checkbox("Gift"), Button("Save", lambda: self.toast("Saved")))

    def sign_in(self):
        self.signed_in = self.values.get("Password") == PASSWORD


async def sign_in(person):
    await person.fill("Email", "adx")
    await person.act(PressKey("backspace"), TypeText("a"))
    await person.fill("Password", PASSWORD)
    await person.tap("Sign in")


async def test_a_recorded_journey_reads_as_a_person_would_write_it_and_passes(edit):
    person = await edit(Shop)
    editor = person.editor
    await sign_in(person)
    assert await person.offered() == [
        f'Verify "{text}" is visible' for text in ("Welcome", "Mug", "Hat", "Remove", "Size")
    ]
    await editor.add_offered_check('Verify "Welcome" is visible')
    await person.tap("Remove", 1)
    await editor.add_offered_check((await person.offered())[0])
    for text in ("Size", "Large", "Gift", "Save"):
        await person.tap(text)
    await editor.add_offered_check((await person.offered())[0])
    assert person.steps == [
        'Type "ada" into "Email"',
        'Type "${PASSWORD}" into "Password"',
        'Tap "Sign in"',
        'Verify "Welcome" is visible',
        'Tap "Remove" next to "Hat"',
        'Verify "Hat" is not visible',
        'Select "Large" in "Size"',
        'Tick "Gift"',
        'Tap "Save"',
        'Verify the toast says "Saved"',
    ]
    assert await person.run_all() is None
    await editor.save(overwrite=False)
    saved = Path("a.journey.yaml").read_text()
    assert ("secrets: [PASSWORD]" in saved, "horse" in saved, Path(".env").exists()) == (True, False, False)
    await editor.keep_secrets()
    assert load_settings({}, Path())["PASSWORD"] == PASSWORD
    assert (Path(".gitignore").read_text(), Path(".env").stat().st_mode & 0o77) == (".env\n", 0)
    assert not editor.unkept_secrets()


async def test_a_password_takes_the_name_that_it_has_and_never_that_of_another(edit):
    person = await edit(Shop, PASSWORD="another", SHOP_PASSWORD=PASSWORD)
    await person.fill("Password", "wrong")
    await person.act(PressKey("enter"), *[PressKey("backspace")] * 5, TypeText(PASSWORD))
    assert person.steps == [
        'Type "${PASSWORD_2}" into "Password"',
        "Press Enter",
        'Type "${SHOP_PASSWORD}" into "Password"',
    ]
    assert person.editor.unkept_secrets() == {"PASSWORD_2": "wrong"}


async def test_adding_to_a_fields_text_records_all_of_it(edit):
    person = await edit(static_app(Field("Note"), Button("Other")))
    await person.fill("Note", "a ${B}")
    await person.tap("Other")
    await person.fill("Note", '"c"')
    await person.act(PressKey("enter"))
    assert person.steps[2] == 'Type "a $${B}\\"c\\"" into "Note"'
    assert await person.run_all() is None


async def test_scrolls_become_one_step_that_names_its_goal(edit):
    person = await edit(static_app(*(f"Row {number}" for number in range(60)), Button("End")))
    await person.act(Scroll("up", SCREEN), *[Scroll("down", SCREEN)] * 3)
    check = (await person.offered())[-1]
    await person.editor.add_offered_check(check)
    assert person.steps == [f"Scroll down until {check.removeprefix('Verify ').removesuffix(' is visible')}", check]
    assert await person.run_all() is None


async def test_what_no_step_could_repeat_is_not_recorded_and_says_so(edit):
    person = await edit(static_app(Button("Pay", enabled=False), Button("Hold")))
    for action, why in (
        (Tap(await person.point_of("Pay")), "is disabled"),
        (Tap(Point(5, SCREEN.height - 5)), "nothing there"),
        (TypeText("a"), "No field has the focus"),
    ):
        await person.act(action)
        assert why in person.editor.progress.warning
    await person.act(LongPress(await person.point_of("Hold")))
    assert (person.steps, person.editor.progress.warning) == (['Long press "Hold"'], "")


async def test_an_exception_is_pointed_out_at_once(edit):
    class Broken(App):
        def render(self):
            yield Button("Pay", lambda: self.notices.append(Notice("exception", "TypeError: x", blames_app=True)))

    person = await edit(Broken)
    await person.tap("Pay")
    await person.editor.set_recording(False)
    assert person.editor.progress.warning == "A run would fail here: TypeError: x"


async def test_a_password_is_never_typed_into_a_field_that_kept_the_focus(edit):
    person = await edit(Shop)
    await person.tap("Password")
    await person.editor.stepper.device.perform(Tap(await person.point_of("Email")))  # As a script of the app might.
    with pytest.raises(BadInput, match="did not take the focus"):
        await person.act(TypeText(PASSWORD))
    assert person.steps == ['Tap "Password"']


async def test_keys_after_a_touch_that_was_not_recorded_do_not_join_the_last_fields_text(edit):
    person = await edit(Shop)
    await person.fill("Email", "ada")
    await person.act(Tap(Point(5, SCREEN.height - 5)))
    await person.editor.stepper.device.perform(Tap(await person.point_of("Password")))  # As the touch might have.
    await person.act(TypeText(PASSWORD))
    assert person.steps == ['Type "ada" into "Email"', 'Type "${PASSWORD}" into "Password"']


async def test_a_control_that_an_action_changed_gets_a_check_that_can_fail(edit):
    class Form(App):
        works = True

        def render(self):
            yield from (Field("Town"), Checkbox("Terms"), Button("Pay", enabled="Town" in self.values))
            yield Button("Find me", lambda: self.works and self.values.update(Town="Bath", Terms=True))

    person = await edit(Form, "timeout: 0.2\nsteps:\n  - Wait 0 seconds\n")
    await person.editor.set_recording(True)
    await person.tap("Find me")
    checks = list(await person.offered())
    assert checks == ['Verify "Town" equals "Bath"', 'Verify "Terms" is checked', 'Verify "Pay" is enabled']
    for check in checks:
        await person.editor.add_offered_check(check)
    assert await person.run_all() is None
    Form.works = False
    assert (await person.run_all()).text == checks[0]
