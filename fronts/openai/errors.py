"""Refusals, in the shape that OpenAI's clients read."""

from starlette.responses import JSONResponse

from protocol.errors import BadInput, Busy, LeaseExpired, TapproofError


class Refusal(BadInput):
    """Bad input for which OpenAI has a status or code of its own, or that one field is to blame for."""

    def __init__(
        self, message: str, remedy: str = "", *, param: str | None = None, status: int = 400, code: str = "bad_input"
    ) -> None:
        super().__init__(message, remedy)
        self.param, self.http_status, self.code = param, status, code


def error_response(error: TapproofError) -> JSONResponse:
    status, kind, param = 400, "invalid_request_error", None
    code: str = error.cause
    headers = {"x-should-retry": "false"}
    match error:
        case Refusal():
            status, param, code = error.http_status, error.param, error.code
        case Busy():
            status, kind, code = 429, "rate_limit_error", "rate_limit_exceeded"
            headers = {"Retry-After": str(error.retry_after)}
        case LeaseExpired():
            status = 410
        case _ if not isinstance(error, BadInput):
            status, kind = 503, "server_error"
    body = {"message": str(error), "type": kind, "param": param, "code": code}
    return JSONResponse({"error": body}, status, headers)
