"""Ending tasks for certain."""

import asyncio
from collections.abc import Iterable
from typing import Any


async def end_tasks(tasks: Iterable[asyncio.Task[Any]], patience: float = 5) -> None:
    """Cancels again after `patience`: the clients of Redis, Postgres and HTTP all lose a cancellation at times."""
    left = everyone = set(tasks)
    while left:
        for task in left:
            task.cancel()
        _, left = await asyncio.wait(left, timeout=patience)
    for task in everyone:
        if not task.cancelled():
            task.exception()  # Or asyncio would log it, text and all.
