"""Puts one thing that a person did into the words of a plain step.

A gesture is worded when it is made, and again on each later screen, since only that shows what it did.
"""

from dataclasses import dataclass, field

from agent_pod.authoring.targets import find_again, proven_target, touched_element
from agent_pod.steps.containers import dialogs_in
from agent_pod.steps.dates import as_field_value, example_value
from agent_pod.steps.dialogs import DIALOG
from agent_pod.steps.forms import CHECKABLE
from agent_pod.steps.locator import distinct, locate
from agent_pod.steps.read_back import field_holds
from formats.grammar import key_named
from formats.screen_text import element_summary
from formats.variables import escape, fill_all
from protocol import actions, steps
from protocol.actions import Direction
from protocol.errors import TapproofError
from protocol.screen import Element, Point, Role, Screen
from protocol.targets import Target

MAX_SCROLL_GOALS = 8
_SCROLLED: dict[Direction, Direction] = {"up": "down", "down": "up"}


class NotRecorded(TapproofError):
    """No plain step would do the same again."""


@dataclass
class Gesture:
    """Something that a person did, with the screen that they did it on."""

    before: Screen
    command: steps.Command | None  # None if it came to nothing.
    element: Element | None = None
    target: Target | None = None

    def review(self, screen: Screen) -> None:
        """Word it again, now that the screen shows what it did."""

    def words(self) -> str:
        return "Go back" if self.command == steps.PressKeyStep(key="back") else str(self.command)


class CheckboxTap(Gesture):
    """A tap on a checkbox or a switch. It is a `Tick` unless the control stays as it was."""

    def review(self, screen: Screen) -> None:
        assert self.element and self.target
        now = find_again(self.element, screen)
        self.command = steps.TickStep(target=self.target, on=not self.element.checked)
        if now and now.text == self.element.text and now.checked == self.element.checked:
            target = proven_target(self.element, self.before)
            self.command = steps.TapStep(target=target) if target else None

    def words(self) -> str:
        if isinstance(self.command, steps.TickStep) and self.element and self.element.role == "switch":
            return f"Turn {'on' if self.command.on else 'off'} {self.target}"
        return str(self.command)


class SliderMove(Gesture):
    """A touch on a slider. Its step has the value that it led to."""

    def review(self, screen: Screen) -> None:
        assert self.element and self.target
        now = find_again(self.element, screen)
        if now and now.value and now.value != self.element.value:
            self.command = steps.SetValueStep(target=self.target, value=escape(now.value))


@dataclass
class Scrolling(Gesture):
    """Scrolls in one direction. The step names something that they brought into view, so it suits any screen size."""

    direction: Direction = "down"
    swipe: steps.SwipeStep | None = None  # What it was, if nothing scrolled.

    def review(self, screen: Screen) -> None:
        earlier = {element.text for element in self.before.visible}
        arrived = [e for e in screen.visible if e.text not in earlier and e.point and not e.described]
        arrived.sort(key=lambda element: abs(element.bounds.centre.y - screen.height // 2))
        targets = (proven_target(element, screen) for element in arrived[:MAX_SCROLL_GOALS])
        goal = next((target for target in targets if target and target.text and not target.ordinal), None)
        moved = any(
            now and now.bounds != element.bounds
            for element in self.before.visible
            for now in [find_again(element, screen)]
        )
        if goal and (moved or self.swipe is None):
            self.command = steps.ScrollStep(direction=self.direction, until=goal)
        else:
            self.command = self.swipe or (steps.ScrollStep(direction=self.direction) if moved else None)

    def is_needless_before(self, gesture: Gesture) -> bool:
        """Whether the next step finds its element without it. A step scrolls to what the device lists off screen."""
        if not (gesture.element and gesture.element.ref and gesture.target) or self.command == self.swipe:
            return False
        found = locate(fill_all(gesture.target, {}), self.before, (gesture.element.role,))
        return (
            len(found) == 1 and found[0].text == gesture.element.text and len(distinct([gesture.element, *found])) == 1
        )


@dataclass
class Typing(Gesture):
    """All the keys that went into one field in a row."""

    keys: str = field(default="", repr=False)
    text: str = field(default="", repr=False)  # What the step types.
    is_exact: bool = True  # The field was empty, and nothing but typing has changed it.
    secret_name: str | None = None
    had_focus: bool = False  # The step before left the focus in it.

    def press(self, action: actions.Action) -> None:
        if isinstance(action, actions.TypeText):
            self.keys += action.text
        elif action == actions.PressKey("backspace"):
            self.keys = self.keys[:-1]
            self.is_exact &= bool(self.element and self.element.password)  # It may have removed a separator.
        else:
            self.is_exact = False
        assert self.element
        self.text = as_field_value(self.keys, self.element) or ""

    def review(self, screen: Screen) -> None:
        assert self.element
        if example_value(self.element):  # A picker is given the whole value.
            return
        now = find_again(self.element, screen)
        if now is None or now.password or self.element.password or field_holds(self.keys, now.value or ""):
            self.text = self.keys
        elif not self.is_exact or (now.focused and now.value):  # A code's boxes pass the focus on.
            self.text = now.value or ""

    def type_step(self) -> steps.TypeStep:
        assert self.element
        is_added = bool(self.element.value and self.keys) and self.text == f"{self.element.value}{self.keys}"
        if self.had_focus and is_added and not self.element.password:
            return steps.TypeStep(text=escape(self.keys))  # A next line, or a row that is edited in place.
        return steps.TypeStep(
            text=f"${{{self.secret_name}}}" if self.secret_name else escape(self.text), target=self.target
        )


def _target_of(element: Element, screen: Screen, roles: tuple[Role, ...] = ()) -> Target:
    if not element.enabled:
        raise NotRecorded(f"{element_summary(element).capitalize()} is disabled.")
    target = proven_target(element, screen, roles)
    if target is None:
        raise NotRecorded(f"No words find this {element.role} again.", "Give it a label or an id in the app.")
    return target


def _element_at(point: Point, screen: Screen) -> Element:
    element = touched_element(point, screen)
    if element is None or element.chrome:
        raise NotRecorded("There is nothing there that a step can name.")
    return element


def start_typing(screen: Screen) -> Typing:
    focused = next((element for element in screen.elements if element.role == "field" and element.focused), None)
    if focused is None:
        raise NotRecorded("No field has the focus.", "Click one first.")
    target = _target_of(focused, screen, ("field",))
    return Typing(screen, None, focused, target, is_exact=not focused.value)


def _touch(action: actions.Tap | actions.DoubleTap | actions.LongPress, screen: Screen) -> Gesture:
    touched = touched_element(action.point, screen)
    is_tap = isinstance(action, actions.Tap)
    if is_tap and touched and touched.chrome and (key := key_named(touched.text.lower())):
        return Gesture(screen, steps.PressKeyStep(key=key))
    is_scrim = touched is None or touched.bounds.area * 2 >= screen.bounds.area
    if is_tap and is_scrim and any(not dialog.bounds.contains(action.point) for dialog in dialogs_in(screen)):
        return Gesture(screen, steps.TapOutsideStep(target=DIALOG))
    element = _element_at(action.point, screen)
    if element.hint == "takes a file":
        raise NotRecorded("It takes a file.", f'Add a step such as Upload "cv.pdf" to {_target_of(element, screen)}.')
    if is_tap and element.role == "slider":
        return SliderMove(screen, None, element, _target_of(element, screen, ("slider",)))
    if is_tap and element.role in ("checkbox", "switch") and element.checked is not None:
        target = _target_of(element, screen, CHECKABLE)
        return CheckboxTap(screen, steps.TickStep(target=target, on=not element.checked), element, target)
    target = _target_of(element, screen)
    how = "tap" if is_tap else "double tap" if isinstance(action, actions.DoubleTap) else "long press"
    return Gesture(screen, steps.TapStep.model_validate({"target": target, "how": how}), element, target)


def _stroke(action: actions.Swipe | actions.Drag, screen: Screen) -> Gesture:
    element = touched_element(action.start, screen)
    if element and element.role == "slider":
        return SliderMove(screen, None, element, _target_of(element, screen, ("slider",)))
    if isinstance(action, actions.Drag):
        start, end = (_target_of(_element_at(point, screen), screen) for point in (action.start, action.end))
        return Gesture(screen, steps.DragStep(target=start, to=end))
    across = action.end.x - action.start.x
    down = action.end.y - action.start.y
    if abs(down) >= abs(across):
        swipe = steps.SwipeStep(direction="down" if down > 0 else "up")
        return Scrolling(screen, swipe, direction=_SCROLLED[swipe.direction], swipe=swipe)
    in_row = (e for e in screen.visible if e.text and e.point and e.swipe_area and e.swipe_area.contains(action.start))
    element = element or next(in_row, None)
    target = element and proven_target(element, screen)
    return Gesture(screen, steps.SwipeStep(direction="right" if across > 0 else "left", target=target))


def gesture_of(action: actions.Action, screen: Screen) -> Gesture:
    """Word an action that is not typing. Raises `NotRecorded` if no step would repeat it."""
    match action:
        case actions.Tap() | actions.DoubleTap() | actions.LongPress():
            return _touch(action, screen)
        case actions.Swipe() | actions.Drag():
            return _stroke(action, screen)
        case actions.Scroll(direction):
            return Scrolling(screen, steps.ScrollStep(direction=direction), direction=direction)
        case actions.PressKey(key):
            return Gesture(screen, steps.PressKeyStep(key=key))
        case actions.Launch():
            return Gesture(screen, steps.LaunchAppStep())
    raise NotRecorded("No plain step does that.")
