"""Keeps chosen requests of a web page from being sent."""

from protocol.device import Device, RequestFilter, as_web
from protocol.errors import DeviceError

READ_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY", "PROPFIND", "REPORT", "SEARCH")  # The last three are WebDAV's.


async def drop_requests(device: Device, is_dropped: RequestFilter | None) -> None:
    """Drop the requests for which `is_dropped` is true, from now on. A phone's requests cannot be seen."""
    try:
        await as_web(device).drop_requests(is_dropped)
    except DeviceError as error:
        if error.cause != "unsupported":
            raise
