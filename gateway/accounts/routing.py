"""What the routes of this part have in common."""

from fastapi import APIRouter

from gateway.api.refusals import Refusal, refusing

_MEANINGS = {
    403: "The caller's role, password or page does not allow it.",
    429: "There have been too many tries. See `Retry-After`.",
}


def router(name: str, *statuses: int) -> APIRouter:
    responses = refusing(400, 403, *statuses)
    for status in _MEANINGS.keys() & {403, *statuses}:
        responses[status] = {"model": Refusal, "description": _MEANINGS[status]}
    return APIRouter(prefix=f"/api/{name}", tags=[name], responses=responses)
