"""The messages that a viewer may send, and the device action for each."""

from collections.abc import Callable
from typing import Annotated, Literal, assert_never

from pydantic import Field, TypeAdapter, ValidationError

from protocol import actions
from protocol.data import Data
from protocol.errors import BadInput
from protocol.screen import Point, Rect

MAX_TEXT_CHARS = 10_000
MAX_MESSAGE_CHARS = 128 * 1024  # Room for the longest text with every character escaped.
_SHAPE_TOLERANCE = 0.05  # An encoder rounds each side to a multiple of up to 16.

_TOUCHES: dict[str, Callable[[Point], actions.Action]] = {
    "tap": actions.Tap,
    "double_tap": actions.DoubleTap,
    "long_press": actions.LongPress,
}

_Place = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Side = Annotated[int, Field(gt=0, le=2**14)]


class _OnPicture(Data):
    """A point on the picture that the viewer saw, with that picture's size."""

    x: _Place
    y: _Place
    width: _Side
    height: _Side


class TapMessage(_OnPicture):
    """Tap, double-tap or long-press a point."""

    type: Literal["tap", "double_tap", "long_press"]


class SwipeMessage(_OnPicture):
    """Swipe or drag between two points."""

    type: Literal["swipe", "drag"]
    to_x: _Place
    to_y: _Place
    ms: int = Field(default=250, ge=1, le=5000)


class ScrollMessage(_OnPicture):
    """Scroll the area under the pointer."""

    type: Literal["scroll"]
    direction: actions.Direction


class KeyMessage(Data):
    """Press a key."""

    type: Literal["key"]
    key: actions.KeyName


class TextMessage(Data):
    """Type text."""

    type: Literal["text"]
    text: str = Field(min_length=1, max_length=MAX_TEXT_CHARS, repr=False)


class HandBackMessage(Data):
    """Give the device back to a run that asked for help."""

    type: Literal["hand_back"]


class OpenMessage(Data):
    """Open the device of an idle pod."""

    type: Literal["open"]


class RecordMessage(Data):
    """Start or stop recording this viewer's input as steps, add an offered check, or remove a step."""

    type: Literal["record"]
    do: Literal["start", "stop", "check", "remove"]
    text: str = Field(default="", max_length=MAX_TEXT_CHARS)
    index: int = Field(default=0, ge=0)


class KeyFrameMessage(Data):
    """Ask for a key frame, because the viewer's decoder has failed."""

    type: Literal["key_frame"]


InputMessage = TapMessage | SwipeMessage | ScrollMessage | KeyMessage | TextMessage
ControlMessage = InputMessage | HandBackMessage | OpenMessage | RecordMessage
ViewerMessage = ControlMessage | KeyFrameMessage
_MESSAGES: TypeAdapter[ViewerMessage] = TypeAdapter(Annotated[ViewerMessage, Field(discriminator="type")])


def parse_viewer_message(text: str | None) -> ViewerMessage:
    """Parse one message. The error never quotes a value, which may be a password."""
    if text is None or len(text) > MAX_MESSAGE_CHARS:
        raise BadInput(f"A message is JSON text of at most {MAX_MESSAGE_CHARS:,} characters.")
    try:
        return _MESSAGES.validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        if len(first["loc"]) < 2:
            raise BadInput("A message is a JSON object with a known `type`.") from None
        raise BadInput(f"The message's `{first['loc'][1]}` is wrong: {first['msg']}.") from None


def to_action(message: InputMessage, screen: tuple[int, int] | None) -> actions.Action:
    """Convert a message to an action. `screen` is the device's current size, or None before the first frame."""
    match message:
        case KeyMessage(key=key):
            return actions.PressKey(key)
        case TextMessage(text=text):
            return actions.TypeText(text.replace("\r\n", "\n"))
    if screen is None:
        raise BadInput("There is no picture to touch yet.")
    if abs(message.width * screen[1] / (message.height * screen[0]) - 1) > _SHAPE_TOLERANCE:
        raise BadInput("The screen has turned since that picture, so the touch was not sent.")
    point = _scaled(message.x, message.y, message, screen)
    match message:
        case TapMessage():
            return _TOUCHES[message.type](point)
        case SwipeMessage():
            end = _scaled(message.to_x, message.to_y, message, screen)
            return actions.Swipe(point, end, message.ms) if message.type == "swipe" else actions.Drag(point, end)
        case ScrollMessage(direction=direction):
            return actions.Scroll(direction, _around(point, screen))
        case _:
            assert_never(message)


def _scaled(x: float, y: float, picture: _OnPicture, screen: tuple[int, int]) -> Point:
    if x > picture.width or y > picture.height:
        raise BadInput("The touch is outside the picture.")
    width, height = screen
    return Point(min(width - 1, int(x * width / picture.width)), min(height - 1, int(y * height / picture.height)))


def _around(point: Point, screen: tuple[int, int]) -> Rect:
    """Return an area centred on the pointer as far as the edges allow, so that the list under it scrolls."""
    across, down = (max(side // 10, min(at, side - at, side // 4)) for at, side in zip(point, screen, strict=True))
    return Rect(point.x - across, point.y - down, point.x + across, point.y + down).intersection(Rect(0, 0, *screen))
