"""Turns what a person does on a device into plain steps, and offers checks for what each action changed."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from time import monotonic

from agent_pod.authoring.checks import Background, new_texts, offered_checks, visible_checks
from agent_pod.authoring.device import WatchedDevice, reading_session
from agent_pod.authoring.gestures import Gesture, NotRecorded, Scrolling, Typing, gesture_of, start_typing
from agent_pod.authoring.targets import find_again, touched_element
from agent_pod.context.action_effects import ActionEffects
from agent_pod.steps.dates import example_value
from agent_pod.steps.dialogs import ACCEPTS
from agent_pod.steps.relative_position import same_row
from formats.grammar import MAX_STEP_LENGTH, parse
from formats.secrets import Secrets, looks_secret
from formats.text import one_line, same_text
from formats.variables import escape
from protocol import actions, steps
from protocol.errors import BadInput, TapproofError
from protocol.screen import Element, Notice, Screen

MAX_STEPS = 1000
LOOK_SECONDS = 0.25
FOCUS_SECONDS = 2
WATCH_SECONDS = 6  # Long enough to see a toast remove itself.
MIN_LOOKS = 5  # On a slow device, one look may take all that time.
_NO_SCREEN = Screen(0, 0, ())
_EDITING_KEYS = ("backspace", "delete", "dpad_left", "dpad_right")


class StepRecorder:
    """Performs a person's actions on a device, and keeps the steps that would repeat them.

    The last steps may still change: keys join into one `Type`, and the taps on a picker into one `Select`.
    """

    def __init__(self, device: WatchedDevice, variables: Mapping[str, str], on_change: Callable[[], None]) -> None:
        """A typed password takes the name of the one among `variables` that has its value, or else a free name."""
        self.checks: list[str] = []
        self.warning = ""  # About the last action.
        self._device = device
        self._variables = dict(variables)
        self._on_change = on_change
        self._gestures: list[Gesture] = []
        self._lock = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None
        self._actions = 0
        self._focus_deadline = 0.0
        self._background = Background()
        self._earlier_notices = device.unread_notices

    @property
    def steps(self) -> list[str]:
        secrets = self._all_secrets()
        return [secrets.mask_written(gesture.words()) for gesture in self._gestures if gesture.command]

    @property
    def secrets(self) -> dict[str, str]:
        """The passwords that `steps` name."""
        return {one.secret_name: one.text for one in self._gestures if isinstance(one, Typing) and one.secret_name}

    async def perform(self, action: actions.Action) -> None:
        async with self._lock:
            if len(self._gestures) >= MAX_STEPS:
                raise BadInput(f"A recording has at most {MAX_STEPS:,} steps.", "Save it, and begin another.")
            self._actions += 1
            last = self._gestures[-1] if self._gestures else None
            if isinstance(last, Typing) and _is_typed(action):
                screen = last.before  # A look before each key would make typing slow.
            else:
                screen = await self._screen_before(action, last)
                self._review(screen)
            self._earlier_notices = self._device.unread_notices
            await self._device.perform(action)
            if not _is_typed(action):
                self._focus_deadline = monotonic() + FOCUS_SECONDS
            self.checks = []
            self.warning = ""
            try:
                self._record(action, screen)
            except NotRecorded as refusal:
                self.warning = f"Not recorded. {refusal}"
                self._end_gesture()  # It may have moved the focus, so later keys are not the last field's.
            await self._fill_picker()
            self._watching = asyncio.create_task(self._watch(self._actions, action, screen))
        self._on_change()

    async def _screen_before(self, action: actions.Action, last: Gesture | None) -> Screen:
        """Read the screen. Before typing, wait for the focus, which a tap may move late."""
        tapped = _tapped_field(last)
        while True:
            is_overdue = monotonic() > self._focus_deadline
            screen = await self._device.peek()
            field = tapped and find_again(tapped, screen)
            fields = [field] if field else [element for element in screen.elements if element.role == "field"]
            if not isinstance(action, actions.TypeText) or any(one.focused for one in fields):
                return screen
            if is_overdue and field and field.password:  # It would be recorded as another field's plain text.
                raise BadInput("The password field did not take the focus, so nothing was typed.", "Click it again.")
            if is_overdue:
                return screen
            await asyncio.sleep(LOOK_SECONDS / 5)

    async def _fill_picker(self) -> None:
        """A field for a date, a time or a colour takes no single keys. Set it once the keys spell a value."""
        last = self._gestures[-1] if self._gestures else None
        example = last and last.element and example_value(last.element)
        if example and isinstance(last, Typing) and last.text:
            await self._device.perform(actions.TypeText(last.text, replace=True))
        elif example:
            typed = f" So far: {last.keys}" if isinstance(last, Typing) else ""
            self.warning = f"Type the whole value in this form: {example}.{typed}"

    def add_check(self, sentence: str) -> None:
        """Add a check that holds on the screen now. The scroll before it then goes as far as the check needs."""
        check = parse(sentence)
        last = self._gestures[-1] if self._gestures else None
        if isinstance(last, Scrolling) and isinstance(check, steps.VisibleCheck) and not check.negated:
            last.command = last.command and steps.ScrollStep(direction=last.direction, until=check.target)
        self._gestures.append(Gesture(_NO_SCREEN, check))
        self.checks = [offered for offered in self.checks if offered != sentence]
        self._on_change()

    def remove_step(self, index: int) -> None:
        removed = [gesture for gesture in self._gestures if gesture.command][index : index + 1]
        self._gestures = [gesture for gesture in self._gestures if not any(gesture is one for one in removed)]
        self._end_gesture()
        self._on_change()

    async def finish(self) -> None:
        """Word the last gesture for the screen as it is now, and stop watching the device."""
        async with self._lock:
            self._actions += 1
            if self._watching and not self._watching.done():
                with suppress(TapproofError):
                    self._review(await self._device.peek())
        self._on_change()

    def _end_gesture(self) -> None:
        """Keep the last step as it is, whatever comes next."""
        if self._gestures and self._gestures[-1].before is not _NO_SCREEN:
            self._gestures.append(Gesture(_NO_SCREEN, None))

    def _all_secrets(self) -> Secrets:
        """Return the secrets to keep out of steps and checks, which is all but a password that is being typed."""
        last = self._gestures[-1] if self._gestures else None
        unfinished = last.secret_name if isinstance(last, Typing) else None
        known = {name: value for name, value in self._variables.items() if looks_secret(name)}
        return Secrets(known | {name: value for name, value in self.secrets.items() if name != unfinished})

    def _record(self, action: actions.Action, screen: Screen) -> None:
        last = self._gestures[-1] if self._gestures else None
        if isinstance(last, Typing) and (_is_typed(action) or _edits(last, action, screen)):
            self._type(last, action)
            return
        is_in_field = any(element.role == "field" and element.focused for element in screen.elements)
        if isinstance(action, actions.TypeText) or (
            is_in_field and (_is_typed(action) or _on_keyboard(action, screen))
        ):
            typing = start_typing(screen)
            self._resume_password(typing)
            if last and _absorb_focusing(last, typing):
                self._gestures.pop()
            else:
                typing.had_focus = bool(last and isinstance(last.command, steps.PlainAction))
            self._append(typing)
            self._type(typing, action)
            return
        gesture = gesture_of(action, screen)
        if isinstance(last, Scrolling) and isinstance(gesture, Scrolling) and last.direction == gesture.direction:
            return
        if gesture.command and parse(gesture.words()) != gesture.command:
            raise NotRecorded("A step cannot spell the name of this element.")
        self._append(gesture)

    def _append(self, gesture: Gesture) -> None:
        while self._gestures and isinstance(last := self._gestures[-1], Scrolling) and last.is_needless_before(gesture):
            self._gestures.pop()
        self._gestures.append(gesture)

    def _resume_password(self, typing: Typing) -> None:
        """A password cannot be read from its field, so what is there already is known only from earlier keys."""
        assert typing.element
        if typing.element.password and typing.element.value:
            earlier = [one for one in self._gestures if isinstance(one, Typing) and one.target == typing.target]
            if earlier and len(earlier[-1].keys) == len(typing.element.value):
                typing.keys = earlier[-1].keys
                typing.is_exact = earlier[-1].is_exact

    def _type(self, typing: Typing, action: actions.Action) -> None:
        assert typing.element
        typing.press(action)
        self._word_typing(typing)
        if typing.element.password and not typing.is_exact:
            self.warning = "A password cannot be read from its field. Clear it, and type it whole on your own keyboard."

    def _word_typing(self, typing: Typing) -> None:
        assert typing.element
        typing.secret_name = None
        if typing.element.password and typing.text:
            taken = self._variables | self.secrets
            same = (name for name, value in taken.items() if value == typing.text and looks_secret(name))
            numbered = ("PASSWORD" if number == 1 else f"PASSWORD_{number}" for number in count(1))
            typing.secret_name = next(same, None) or next(name for name in numbered if name not in taken)
        command = typing.type_step()
        is_spelled = len(str(command)) <= MAX_STEP_LENGTH and parse(str(command)) == command
        is_spelled &= "\n" not in command.text  # A journey reads a line break in a step as a space.
        if typing.text and not is_spelled:
            self.warning = "Not recorded. A step cannot spell this text. Put it in a variable."
        is_change = typing.text or typing.element.value
        typing.command = command if is_change and (is_spelled or not typing.text) else None

    def _review(self, screen: Screen) -> None:
        for notice in self._new_notices():
            if notice.blames_app or notice.kind in ("crash", "anr"):
                self.warning = f"A run would fail here: {one_line(self._all_secrets().mask(notice.text), 200)}"
        if not self._gestures or screen.unreadable:
            return
        last = self._gestures[-1]
        last.review(screen)
        if isinstance(last, Typing):
            self._word_typing(last)
        self._join_choice(screen)

    def _join_choice(self, screen: Screen) -> None:
        """Replace the taps on a select, on an option and perhaps on OK by one `Select`, once the select shows it."""
        taps = [(at, one) for at, one in enumerate(self._gestures) if not isinstance(one, Scrolling)][-3:]
        if taps and (button := taps[-1][1].element) and button.role == "button" and ACCEPTS.fullmatch(button.text):
            taps.pop()
        if len(taps) < 2 or not all(isinstance(one.command, steps.TapStep) for _, one in taps[-2:]):
            return
        (start, opener), (_, option) = taps[-2:]
        if opener.target and option.element and _has_chosen(opener, option.element, screen):
            command = steps.SelectStep(option=escape(option.element.text), target=opener.target)
            if parse(str(command)) == command:
                self._gestures[start:] = [Gesture(opener.before, command)]

    async def _watch(self, number: int, action: actions.Action, before: Screen) -> None:
        """Follow the screen until the next action, to word this one and to offer checks for it."""
        session = reading_session(self._device)
        began = monotonic()
        effects = ActionEffects(before, action, began)
        before = self._background.added_to(before)
        checked: list[str] = []
        visible: list[steps.VisibleCheck] = []
        with suppress(TapproofError):  # The next action meets it too.
            for looks in count(1):
                await asyncio.sleep(LOOK_SECONDS)
                async with self._lock:
                    if number != self._actions:
                        return
                    screen = await self._device.peek()
                    effects.add_screen(screen, monotonic())
                    toasts = [*(one.text for one in self._new_notices() if one.kind == "toast"), *effects.toasts]
                    texts = new_texts(before, screen, toasts)
                    if list(texts) != checked or len(visible) < len(texts):
                        visible = await visible_checks(session, texts, screen) or []
                        checked = list(texts)
                    self._review(screen)
                    self._offer(offered_checks(before, screen, toasts, visible))
                self._on_change()
                if looks >= MIN_LOOKS and monotonic() - began > WATCH_SECONDS * (5 if screen.busy else 1):
                    return

    def _offer(self, checks: list[str]) -> None:
        secrets = self._all_secrets()
        added = set[str]()
        for gesture in reversed(self._gestures):
            if not isinstance(gesture.command, steps.PlainCheck):
                break
            added.add(gesture.words())
        shown_passwords = [password for password in self.secrets.values() if len(password) > 3]
        self.checks = [
            check
            for check in checks
            if check not in added
            and secrets.mask_written(check) == check
            and not any(map(check.__contains__, shown_passwords))
        ]

    def _new_notices(self) -> list[Notice]:
        return [one for one in self._device.unread_notices if not any(one is old for old in self._earlier_notices)]


def _is_typed(action: actions.Action) -> bool:
    return isinstance(action, actions.TypeText) or (
        isinstance(action, actions.PressKey) and action.key in _EDITING_KEYS
    )


def _on_keyboard(action: actions.Action, screen: Screen) -> bool:
    """Whether it is a tap on a phone's own keyboard, whose keys only the field's value tells."""
    if not (isinstance(action, actions.Tap) and screen.keyboard and action.point.y * 2 > screen.height):
        return False
    touched = touched_element(action.point, screen)
    return touched is None or (touched.chrome and len(touched.text) < 2)


def _edits(typing: Typing, action: actions.Action, screen: Screen) -> bool:
    """Whether a tap only goes on with the typing: it moves the caret, or is on the keyboard."""
    touched = touched_element(action.point, screen) if isinstance(action, actions.Tap) else None
    in_field = touched is not None and touched.role == "field" and touched.focused
    return _on_keyboard(action, screen) or (
        in_field and typing.element is not None and touched is find_again(typing.element, screen)
    )


def _has_chosen(opener: Gesture, option: Element, screen: Screen) -> bool:
    """Whether the gesture opened a picker, which has closed again and left its control showing the option."""
    assert opener.element
    was_on_show = any(other.role == option.role and other.text == option.text for other in opener.before.visible)
    if was_on_show or not (opener.element.role == "select" or option.role in ("option", "radio")):
        return False
    if opener.element.role == "select":
        select = find_again(opener.element, screen)
        return bool(select and select.point and same_text(select.value or "", option.text))
    beside = (other for other in screen.visible if other.point and same_row(other, opener.element))
    return opener.element.role == "button" and any(e.role != option.role and e.text == option.text for e in beside)


def _tapped_field(gesture: Gesture | None) -> Element | None:
    is_tap = gesture is not None and isinstance(gesture.command, steps.TapStep)
    return gesture.element if gesture and is_tap and gesture.element and gesture.element.role == "field" else None


def _absorb_focusing(gesture: Gesture, typing: Typing) -> bool:
    """If the gesture only gave the field the focus, let the `Type` step do that, and return True."""
    assert typing.element
    if gesture.command == steps.PressKeyStep(key="tab"):
        return True
    if not (isinstance(gesture.command, steps.TapStep) and gesture.command.how == "tap" and gesture.element):
        return False
    # A field under a floating label is not drawn until the label is tapped.
    was_hidden = find_again(typing.element, gesture.before) is None
    is_its_label = was_hidden and same_text(gesture.element.text, typing.element.text)
    if not (is_its_label or find_again(gesture.element, typing.before) is typing.element):
        return False
    typing.target = gesture.target  # A field may have another name once it has the focus.
    return True
