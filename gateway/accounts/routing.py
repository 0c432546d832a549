"""What the routes of this part have in common."""

from fastapi import APIRouter, Depends, Response


async def _never_cached(response: Response) -> None:
    response.headers["Cache-Control"] = "no-store"


def router(name: str, *statuses: int) -> APIRouter:
    return APIRouter(prefix=f"/api/{name}", tags=[name], dependencies=[Depends(_never_cached)])
