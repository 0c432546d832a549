"""Refusals that have an HTTP status of their own. To the fronts they are bad input like any other."""

from typing import ClassVar

from protocol.errors import BadInput


class Refused(BadInput):
    http_status: ClassVar[int]
    code: ClassVar[str]


class Unauthorized(Refused):
    http_status, code = 401, "unauthorized"


class Denied(Refused):
    http_status, code = 403, "forbidden"


class NotFound(Refused):
    http_status, code = 404, "not_found"


class Conflict(Refused):
    http_status, code = 409, "conflict"


class TooLarge(Refused):
    http_status, code = 413, "body_too_large"
