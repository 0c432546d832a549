"""Times list, search and stats at 100,000 sessions against 10,000, on SQLite and on Postgres.

    .venv/bin/python -m bench.history

Two gateways serve the two sizes over HTTP, and are asked in turns, so that a busy machine slows both alike. Sessions
are loaded in bulk into the gateway's own tables, a thousand a day. The rare word is in 20 of them at either size.
"""

import asyncio
import random
import statistics
import time
from collections import Counter
from contextlib import AsyncExitStack
from datetime import timedelta
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import insert, select, text

from gateway.context import GatewayContext
from gateway.db.columns import now
from gateway.db.tables.history import DailyCountRow, RecentRunsRow, WordRow
from gateway.db.tables.sessions import Request, SessionRow
from gateway.history.journeys import MAX_RECENT_RUNS
from gateway.history.word_index import session_words
from tests.support.databases import Postgres
from tests.support.gateway_server import serve_gateway

SMALL = 10_000
LARGE = 100_000
SESSIONS_PER_DAY = 1000
ROUNDS = 15
NAMES = ("Pay", "Login", "Cart", "Find")
QUERIES = {
    "list": "",
    "list, one status": "?status=failed",
    "list, one build": "?build=b7",
    "list, by name": "?sort=name",
    "list, one status by duration": "?status=failed&sort=duration",
    "rare word": "?text=quince",
    "common word": "?text=pay",
    "absent word": "?text=zebra",
    "rare and common words": "?text=shop+quince",
    "two common words, one status": "?text=shop+pay&status=failed",
    "rare word, by name": "?text=quince&sort=name",
    "common word, by duration": "?text=pay&sort=duration",
    "stats": "/stats",
}


async def load(ctx: GatewayContext, size: int) -> None:
    """Fills the history with `size` sessions. The first 10,000 are made here, and the database copies them."""
    chance = random.Random(1)
    rows = []
    words = []
    sessions = SessionRow.__table__
    same = {"owner_id": 0, "owner": "ada", "mode": "auto", "target": "shop", "platform": "web", "stage": "done"}
    for id in range(1, SMALL + 1):
        name = f"{chance.choice(NAMES)} {chance.randrange(50)}"
        status = "passed" if chance.random() < 0.8 else "failed"
        own = {"id": id, "name": name, "sort_name": name.lower(), "status": status, "build": f"b{id // 100}"}
        row: dict[str, Any] = same | own | {"need": "", "rank": 0, "duration_ms": chance.randrange(90_000)}
        rows.append(row)
        words += [{"word": word, "session_id": id} for word in set(session_words(SessionRow(**row), Request()))]
    for shift in range(0, size, SMALL):
        async with ctx.db.write() as tx:
            if not shift:
                await tx.execute(insert(SessionRow), rows)
                await tx.execute(insert(WordRow), words)
                continue
            columns = [column + shift if column.name == "id" else column for column in sessions.c]
            await tx.execute(
                insert(SessionRow).from_select(list(sessions.c), select(*columns).where(sessions.c.id <= SMALL))
            )
            copies = select(WordRow.word, WordRow.session_id + shift).where(WordRow.session_id <= SMALL)
            await tx.execute(insert(WordRow).from_select(["word", "session_id"], copies))
    days = Counter((now().date() - timedelta(n // SESSIONS_PER_DAY), rows[n % SMALL]["status"]) for n in range(size))
    daily_counts = [
        {"day": day, "status": how, "sessions": n, "duration_ms": n * 45_000} for (day, how), n in days.items()
    ]
    runs = " ".join(str(n if n % 2 else -n) for n in range(1, MAX_RECENT_RUNS + 1))
    recent_runs = [
        {"key": str(n), "name": str(n), "runs": runs, "flips": n % MAX_RECENT_RUNS} for n in range(size // 50)
    ]
    rare = [{"word": "quince", "session_id": id} for id in range(1, size, size // 20)]
    async with ctx.db.write() as tx:
        for table, values in ((DailyCountRow, daily_counts), (RecentRunsRow, recent_runs), (WordRow, rare)):
            await tx.execute(insert(table), values)
        if tx.postgres:  # As autovacuum would have by now. SQLite is left without statistics, as a gateway leaves it.
            await tx.execute(text("ANALYZE"))


async def measure(postgres: Postgres | None) -> None:
    async with AsyncExitStack() as stack:
        gateways = []
        for size in (SMALL, LARGE):
            env = {"TAPPROOF_HOME": stack.enter_context(TemporaryDirectory())}
            env |= {"DATABASE_URL": postgres.new_database()} if postgres else {}
            gateways.append(await stack.enter_async_context(serve_gateway(env)))
            await load(gateways[-1].ctx, size)
        print(f"{'Postgres' if postgres else 'SQLite':32}{SMALL:>10,}{LARGE:>10,}  ratio")
        for name, query in QUERIES.items():
            times: tuple[list[float], ...] = ([], [])
            for _ in range(ROUNDS):
                for gateway, taken in zip(gateways, times, strict=True):
                    began = time.perf_counter()
                    (await gateway.http.get(f"/api/sessions{query}")).raise_for_status()
                    taken.append((time.perf_counter() - began) * 1000)
            small, large = map(statistics.median, times)
            print(f"{name:32}{small:7.1f} ms{large:7.1f} ms{large / small:7.2f}", flush=True)


if __name__ == "__main__":
    asyncio.run(measure(None))
    with Postgres() as server:
        asyncio.run(measure(server))
