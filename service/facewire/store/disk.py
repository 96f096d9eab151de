"""Writes that a crash cannot leave half done, and locks that a dead process cannot keep."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from facewire.errors import InputError
from facewire.formats.label_sets.label_file import check_name

_RESERVE_BYTES = 2**20


class Disk:
    """The data folder's locks and scratch space, shared by every process that uses it."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.path.mkdir(0o700, parents=True, exist_ok=True)  # it holds pictures of people
        self._locks, self._scratch = self.folder("locks"), self.folder("scratch")

    def folder(self, name: str) -> Path:
        (self.path / name).mkdir(exist_ok=True)
        return self.path / name

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        with (self._locks / name).open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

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
        try:
            with (self._locks / scratch_name).open("r+") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def sweep(self) -> None:
        """Remove the scratch folders of dead processes."""
        for folder in self._scratch.iterdir():
            if not self.is_in_use(folder.name):
                self._discard(folder.name)

    def keep_reserve(self) -> None:
        """Hold back a little room until the disk fills, so that SQLite can record a failure."""
        reserve, free_bytes = self.path / "reserve", shutil.disk_usage(self.path).free
        if free_bytes < _RESERVE_BYTES:
            reserve.unlink(missing_ok=True)
        elif free_bytes > 4 * _RESERVE_BYTES and not reserve.exists():
            reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # zeros might take no room

    def _discard(self, scratch_name: str) -> None:
        (self._locks / scratch_name).unlink(missing_ok=True)
        shutil.rmtree(self._scratch / scratch_name, ignore_errors=True)

    def write(self, path: Path, data: bytes) -> None:
        with self.scratch() as scratch:
            write_whole(path, data, scratch / "draft")

    def remove(self, folder: Path) -> None:
        """Take a folder away at one stroke, if it is there; this needs no free space."""
        name = uuid4().hex
        with suppress(FileNotFoundError):
            folder.rename(self._scratch / name)
            flush(folder.parent)
        self._discard(name)


def write_whole(path: Path, data: bytes, draft: Path) -> None:
    """`path` holds its old contents or all of the new; `draft` must be on the same volume."""
    try:
        draft.write_bytes(data)
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def publish(finished: Path, path: Path) -> None:
    flush(finished)
    finished.replace(path)
    flush(path.parent)


def link(file: Path, path: Path) -> None:
    """Give a second path to a file that never changes."""
    try:
        path.hardlink_to(file)
    except OSError:  # some shared volumes have no links
        shutil.copyfile(file, path)


def flush(path: Path) -> None:
    """Wait until a file's contents, or a folder's list of names, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def file_name(name: str, of: str) -> str:
    """A user's name for something, as one harmless part of a path; `unquote` undoes it."""
    if name.startswith("."):
        raise InputError(f"a {of}'s name cannot start with a dot")
    return quote(check_name(name, of), safe="")
