"""What the processes on one data folder share: locks, scratch space and room for a full disk."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from filelock import lock_descriptor, unlock_descriptor

from facewire.store.files import RANDOM_NAME, discard

FULL = (errno.ENOSPC, errno.EDQUOT)
_RESERVE_BYTES = 2**20
_LOCK_POLL_S = 0.005

T = TypeVar("T")


class Disk:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._locks, self._scratch = self.folder("locks"), self.folder("scratch")

    def folder(self, name: str) -> Path:
        (self.path / name).mkdir(exist_ok=True)
        make_private(self.path / name)
        return self.path / name

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """The system lets go of it when its process dies."""
        with (self._locks / name).open("ab") as file:
            lock_descriptor(file.fileno(), poll_interval=_LOCK_POLL_S)
            try:
                yield
            finally:
                unlock_descriptor(file.fileno())

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder that goes afterwards, or at a later `sweep` if this process dies."""
        folder = self._scratch / uuid4().hex
        try:
            with self.lock(folder.name):
                folder.mkdir()
                yield folder
        finally:
            self._discard(folder.name)

    def is_in_use(self, scratch_name: str) -> bool:
        with suppress(FileNotFoundError), (self._locks / scratch_name).open("r+b") as file:
            if not lock_descriptor(file.fileno(), blocking=False):
                return True
            unlock_descriptor(file.fileno())
        return False

    def sweep(self) -> None:
        """Remove the scratch folders of dead processes."""
        for folder in self._scratch.iterdir():
            if RANDOM_NAME.fullmatch(folder.name) and not self.is_in_use(folder.name):
                self._discard(folder.name)

    def keep_reserve(self) -> None:
        """Hold back a little room until the disk fills, so that SQLite can record a failure."""
        reserve, free_bytes = self.path / "reserve", shutil.disk_usage(self.path).free
        if free_bytes < _RESERVE_BYTES:
            reserve.unlink(missing_ok=True)
        elif free_bytes > 4 * _RESERVE_BYTES:
            _fill(reserve, _RESERVE_BYTES)

    def keep_spare(self, index_bytes: int) -> None:
        """Hold back room for `deleting`, enough to write a dataset's index of this size."""
        _fill(self.path / "spare", _RESERVE_BYTES + index_bytes)

    def deleting(self, delete: Callable[[], T]) -> T:
        """A deletion must be written down before it frees anything; a full disk lends it room."""
        spare = self.path / "spare"
        try:
            return delete()
        except OSError as error:
            if error.errno not in FULL or not spare.exists():
                raise
            size = spare.stat().st_size
            os.truncate(spare, 0)
            try:
                return delete()
            finally:
                _fill(spare, size)

    def _discard(self, scratch_name: str) -> None:
        discard(self._locks / scratch_name)
        discard(self._scratch / scratch_name)


def make_private(folder: Path) -> None:
    """It holds pictures of people."""
    with suppress(OSError):  # a volume with no modes, or a mount point that is someone else's
        folder.chmod(0o700)


def _fill(path: Path, size: int) -> None:
    """As far as there is room, and with noise, since zeros might take none."""
    with suppress(OSError), path.open("ab", buffering=0) as file:
        file.write(os.urandom(max(0, size - file.tell())))
