"""The job database, and the data folder's note of which one that is."""

import errno
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from facewire.errors import InputError, UnavailableError
from facewire.store.folder import DataFolder

if TYPE_CHECKING:
    from dbos import DBOSClient

_SQLITE = "jobs.sqlite"
_NOTE = "database"
_FULL_BYTES = 2**16  # with less free, SQLite may say no more than "disk I/O error"


class Database:
    def __init__(self, folder: DataFolder, url: str | None = None) -> None:
        if url and not url.startswith(("postgresql://", "postgres://")):
            raise InputError("expected a database URL like postgresql://user:password@host/name")
        self._folder = folder
        self.url = url or f"sqlite:///{quote((folder.disk.path / _SQLITE).as_posix(), '/:')}"
        self._name = _without_secrets(url) if url else _SQLITE
        self._client: DBOSClient | None = None
        self._connecting = Lock()

    def adopt(self, waiting_ids: list[str], may_move: bool = False) -> None:
        """Become the folder's database, or refuse: another one's jobs would pass for ended."""
        noted = self._folder.read_note(_NOTE)
        if noted == self._name:
            return
        if noted and not (may_move and self._name != _SQLITE):
            self.check_adopted()
        if waiting_ids:
            with self.connected() as client:
                if not client.list_workflows(workflow_ids=waiting_ids):
                    raise InputError(
                        f"{self._folder.disk.path / 'inputs'} holds jobs that {self._name} does "
                        "not know; set FACEWIRE_DATABASE_URL as it was when they were started"
                    )
        self._folder.note(_NOTE, self._name, replace=may_move)
        self.check_adopted()

    def check_adopted(self) -> None:
        if (noted := self._folder.read_note(_NOTE)) not in ("", self._name):
            raise InputError(
                f"the data folder's jobs are in {noted}, not {self._name}; give every server and "
                "worker the same FACEWIRE_DATABASE_URL. To change the database, remove "
                f"{self._folder.disk.path / _NOTE}"
            )

    @contextmanager
    def connected(self) -> Iterator["DBOSClient"]:
        # DBOS takes over a second to import, and streaming should not wait for that.
        from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
        from sqlalchemy.exc import DatabaseError

        try:
            with self._connecting:
                if self._client is None:
                    logging.getLogger("dbos").setLevel(logging.WARNING)
                    DBOS.migrate(self.url)
                    self._client = DBOSClient(
                        system_database_url=self.url,
                        serializer=DBOSPortableJSONSerializer(),
                        retry_connection_errors=False,
                    )
            yield self._client
        except DatabaseError as error:
            cause = str(error.orig).partition("\n")[0]
            failure = UnavailableError(f"the job database, {self._name}, is out of order: {cause}")
            if shutil.disk_usage(self._folder.disk.path).free < _FULL_BYTES:
                failure.errno = errno.ENOSPC
            raise failure from None

    def close(self) -> None:
        if self._client:
            self._client.destroy()


def _without_secrets(url: str) -> str:
    place = urlsplit(f"//{url.partition('://')[2].rpartition('@')[2]}")
    return f"postgresql://{place.netloc.removesuffix(':5432')}{place.path}"
