"""Opens SQLite or Postgres, and runs transactions."""

import asyncio
import logging
import sqlite3
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, contextmanager, nullcontext
from pathlib import Path
from time import monotonic
from typing import Any

from asyncpg import InterfaceError as LinkError
from asyncpg import PostgresError
from filelock import FileLock
from sqlalchemy import URL, Connection, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncEngine, AsyncSession, create_async_engine

from gateway.db.bus import WakeupBus
from gateway.db.columns import TableBase
from gateway.db.disk import disk_full_message, is_disk_full, restrict_to_owner
from protocol.errors import TapproofError

POOL_SIZE = 20
WAIT_SECONDS = 30
POSTGRES_DISK_FULL = "53100"
DISK_FULL_SECONDS = 30  # How long to believe Postgres, whose disk we cannot measure.
IDLE_TRANSACTION_SECONDS = 15  # Well within a default lease, so that the sessions it had locked are taken over in time.


class DatabaseDown(TapproofError):
    """The database failed. The transaction may or may not have been committed."""


class Transaction(AsyncSession):
    """A SQLAlchemy session whose rows stay readable after it ends."""

    def __init__(self, engine: AsyncEngine) -> None:
        super().__init__(engine, expire_on_commit=False)
        self.postgres = engine.dialect.name == "postgresql"
        self.topics: set[str] = set()

    def wake(self, *topics: str) -> None:
        """Publish these topics after the commit."""
        self.topics.update(topics)

    async def advisory_lock(self, name: str) -> None:
        """Take a named lock across all replicas until the transaction ends. SQLite has only one writer anyway."""
        if self.postgres:
            await self.execute(select(func.pg_advisory_xact_lock(zlib.crc32(f"tapproof {name}".encode()))))

    def upsert(self, table: type[TableBase]) -> postgresql.Insert | sqlite.Insert:
        """Return an insert that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
        return postgresql.insert(table) if self.postgres else sqlite.insert(table)


class Database:
    """The connection pool, from which read and write transactions begin."""

    def __init__(self, url: str, bus: WakeupBus) -> None:
        self._bus = bus
        address = make_url(url)
        self.postgres = address.get_backend_name() != "sqlite"
        self._folder = None if self.postgres else Path(address.database or "").absolute().parent
        self._disk_full_until = 0.0
        self.engine = _postgres(address) if self.postgres else _sqlite(address)
        self._writing = self.engine if self.postgres else self.engine.execution_options(begin="BEGIN IMMEDIATE")
        # SQLite's own wait for its one writer is a poll.
        self._writer: AbstractAsyncContextManager[Any] = nullcontext() if self.postgres else asyncio.Lock()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Transaction]:
        with self._translate_outages():
            async with Transaction(self.engine) as tx:
                yield tx

    @asynccontextmanager
    async def write(self, within: float | None = None) -> AsyncIterator[Transaction]:
        """Begin a write. Never nest two, or wait for slow work inside. Lock a session before its device or suite."""
        with self._translate_outages():
            async with asyncio.timeout(within), self._writer, Transaction(self._writing) as tx, tx.begin():
                yield tx
        self._bus.publish(*tx.topics)

    def is_disk_full(self) -> bool:
        """Tell whether SQLite's disk is full, or Postgres has lately said that its own is."""
        return monotonic() < self._disk_full_until or is_disk_full(self._folder)

    @contextmanager
    def _translate_outages(self) -> Iterator[None]:
        try:
            yield
        except (IntegrityError, DataError, ProgrammingError):
            raise
        except (DBAPIError, PoolTimeout, PostgresError, LinkError, OSError) as error:
            why = getattr(error, "orig", error)
            if getattr(why, "sqlstate", None) == POSTGRES_DISK_FULL:
                self._disk_full_until = monotonic() + DISK_FULL_SECONDS
                raise DatabaseDown(*disk_full_message("the Postgres database")) from error
            if self._folder and (getattr(why, "sqlite_errorname", None) == "SQLITE_FULL" or self.is_disk_full()):
                raise DatabaseDown(*disk_full_message(self._folder)) from error
            logging.getLogger(__name__).warning("The database did not answer: %s", type(why).__name__)
            raise DatabaseDown("The database did not answer.", "Try again.") from error


def _postgres(address: URL) -> AsyncEngine:
    # Given whole, the address may have libpq's options, such as sslmode. A replica that freezes inside a
    # transaction must not keep its locks.
    options = {
        "dsn": address.set(drivername="postgresql").render_as_string(hide_password=False),
        "timeout": WAIT_SECONDS,
        "command_timeout": 2 * WAIT_SECONDS,
        "server_settings": {"idle_in_transaction_session_timeout": f"{IDLE_TRANSACTION_SECONDS}s"},
    }
    return create_async_engine(
        "postgresql+asyncpg://", connect_args=options, pool_size=POOL_SIZE, max_overflow=0, hide_parameters=True
    )


def _sqlite(address: URL) -> AsyncEngine:
    path = address.database or ""
    address = address.set(drivername="sqlite+aiosqlite")
    options = {"timeout": WAIT_SECONDS, "isolation_level": None}
    engine = create_async_engine(address, connect_args=options, pool_size=8, max_overflow=0, hide_parameters=True)

    @event.listens_for(engine.sync_engine, "do_connect", once=True)
    def prepare_files(*_: object) -> None:
        """Make the files private, and set WAL mode. If two processes switched a new file at once, one would fail."""
        with FileLock(f"{path}.lock"), closing(sqlite3.connect(path, WAIT_SECONDS)) as connection:
            for suffix in ("", "-wal", "-shm"):  # SQLite gives a new -wal or -shm file the database's own mode.
                restrict_to_owner(Path(path + suffix))
            connection.execute("PRAGMA journal_mode = WAL")

    @event.listens_for(engine.sync_engine, "connect")
    def prepare(connection: Any, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")

    @event.listens_for(engine.sync_engine, "begin")
    def begin(connection: Connection) -> None:
        """Take the write lock at once. A read that later writes would fail if another process wrote in between."""
        connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))

    return engine
