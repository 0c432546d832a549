"""Light pods with no device, which speak a real pod's HTTP but for leases and the stream. See `StandIn`."""

from tests.standins.pod import StandIn
from tests.standins.serving import serve_standins

__all__ = ["StandIn", "serve_standins"]
