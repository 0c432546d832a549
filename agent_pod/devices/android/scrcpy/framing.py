"""What scrcpy 4.1's server writes on its video socket. Pure."""

import struct
from dataclasses import dataclass, field

GREETING_BYTES = 64 + 4  # The device's name, and the codec.
HEADER_BYTES = 12
RESET_VIDEO = bytes([17])  # The one control message that we send: touches go through the `Device`.
LARGEST_PACKET = 16 * 2**20
LONGEST_SIDE = 2**14

_SESSION, _CONFIG, _KEY = 1 << 63, 1 << 62, 1 << 61


class Garbled(Exception):
    """The bytes are not what this version's server writes."""


@dataclass(frozen=True)
class Session:
    """The encoder has started anew, as it does when the device turns. No payload follows."""

    width: int
    height: int


@dataclass(frozen=True)
class Packet:
    length: int
    config: bool
    key: bool


def check_greeting(greeting: bytes) -> None:
    codec = greeting[-4:]
    if codec != b"h264":
        reasons = {bytes(4): "it turned its video off", b"\0\0\0\1": "it could not set up the encoder"}
        raise Garbled(reasons.get(codec, f"its codec is {codec.hex()}, not H.264"))


def read_header(header: bytes) -> Session | Packet:
    flags, last = struct.unpack(">QI", header)
    if flags & _SESSION:
        session = Session(flags & 0xFFFFFFFF, last)
        if not (0 < session.width <= LONGEST_SIDE and 0 < session.height <= LONGEST_SIDE):
            raise Garbled(f"it announced a picture of {session.width}×{session.height}")
        return session
    if not 0 < last <= LARGEST_PACKET:
        raise Garbled(f"it announced a packet of {last:,} bytes")
    return Packet(last, bool(flags & _CONFIG), bool(flags & _KEY))


@dataclass
class Assembler:
    """The encoder gives its parameter sets once. Each key frame gets them, so that a viewer can begin at any."""

    _config: bytes = field(default=b"", repr=False)

    def frame(self, packet: Packet, payload: bytes) -> bytes | None:
        if packet.config:
            self._config = payload
            return None
        return self._config + payload if packet.key else payload
