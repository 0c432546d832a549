"""Stores screenshots, logs and uploads, in a folder or an object store."""

import logging
from collections.abc import AsyncIterable, AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, from_url

from gateway.db.disk import disk_full_message, is_disk_full
from gateway.errors import NotFound
from protocol.errors import BadInput, TapproofError

CHUNK_BYTES = 1 << 20
_AWS = ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "REGION", "ENDPOINT_URL")


class StorageDown(TapproofError):
    """The file store failed."""


def session_file(number: int, name: str = "") -> str:
    return f"sessions/{number}/{name}"


def blob_file(sha256: str) -> str:
    return f"blobs/{sha256}"


class FileStore:
    """Reads and writes files by name."""

    def __init__(self, store: ObjectStore) -> None:
        self._store = store
        self._folder = store.prefix if isinstance(store, LocalStore) else None

    @classmethod
    def from_url(cls, url: str | None, home: Path, environ: Mapping[str, str]) -> "FileStore":
        url = url or (home / "files").as_uri()
        options: dict[str, Any] = {"automatic_cleanup": True} if url.startswith("file:") else {}
        if url.startswith("s3"):  # They may come from .env, where the library would not look.
            options["config"] = {name.lower(): value for name in _AWS if (value := environ.get(f"AWS_{name}"))}
            options["client_options"] = {"allow_http": environ.get("AWS_ENDPOINT_URL", "").startswith("http:")}
        try:
            if url.startswith("file:"):  # The library would create it for everyone to read.
                Path(url2pathname(urlsplit(url).path)).mkdir(mode=0o700, parents=True, exist_ok=True)
            return cls(from_url(url, **options))
        except (BaseError, ValueError, OSError) as error:
            raise BadInput(f"ARTIFACT_URL cannot be used ({type(error).__name__}).", "Try s3://bucket.") from None

    @property
    def local(self) -> bool:
        return isinstance(self._store, LocalStore)

    def is_disk_full(self) -> bool:
        return is_disk_full(self._folder)

    async def put(self, name: str, content: bytes | Path | AsyncIterable[bytes]) -> None:
        """Write a file atomically."""
        with self._translate_errors(name):
            await self._store.put_async(name, content, max_concurrency=2)

    async def get(self, name: str) -> bytes:
        with self._translate_errors(name):
            return bytes(await (await self._store.get_async(name)).bytes_async())

    async def chunks(self, name: str) -> AsyncIterator[bytes]:
        with self._translate_errors(name):
            async for chunk in (await self._store.get_async(name)).stream(CHUNK_BYTES):
                yield bytes(chunk)

    async def delete(self, name: str) -> None:
        with suppress(NotFound), self._translate_errors(name):
            await self._store.delete_async(name)

    async def names(self, folder: str) -> list[str]:
        """List all files under a folder."""
        with self._translate_errors(folder):
            return [file["path"] for file in await self._store.list(folder).collect_async()]

    async def delete_folder(self, folder: str) -> None:
        if names := await self.names(folder):
            with suppress(NotFound), self._translate_errors(folder):
                await self._store.delete_async(names)

    @contextmanager
    def _translate_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, NotADirectoryError, ValueError):  # The last is for a name such as "a/../b".
            raise NotFound(f"There is no file {name.rpartition('/')[2][:100]!r}.") from None
        except (BaseError, OSError) as error:  # Its text may quote a signed request.
            # The library has removed the partial file by now, so only its text may show that the disk was full.
            if self._folder and ("No space left" in str(error) or self.is_disk_full()):
                raise StorageDown(*disk_full_message(self._folder)) from None
            logging.getLogger(__name__).warning("The file store failed: %s", type(error).__name__)
            raise StorageDown("The file store failed.", "An admin should check ARTIFACT_URL.") from None
