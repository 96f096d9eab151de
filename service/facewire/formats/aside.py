"""Files that are written aside and renamed, so that a name holds the old file or all of the new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter, FileIO
from pathlib import Path
from typing import BinaryIO

from facewire.errors import InputError
from facewire.signals import undone_on_signal


@contextmanager
def written_aside(path: Path) -> Iterator[BinaryIO]:
    """A file that becomes `path` if the block ends well. Missing folders are made."""
    if path.exists() and not path.is_file():  # a pipe or a device is not ours to replace
        with path.open("wb") as pipe:
            yield pipe
        return
    path = Path(os.path.realpath(path))  # nor is a link
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _Draft(path.with_name(f".{path.name}.part"))
    with undone_on_signal(draft.discard):
        try:
            file = BufferedWriter(draft.file, 2**16)
            if path.exists():
                with suppress(OSError):  # some volumes have no modes
                    shutil.copymode(path, draft.path)
            yield file
            file.flush()
            draft.rename(path)
        finally:
            draft.discard()


class _Draft:
    """Its name is always the same, so what a killed run leaves is cleared by the next."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.unlink(missing_ok=True)
        self.file = FileIO(path, "x")

    def rename(self, path: Path) -> None:
        os.fsync(self.file.fileno())
        if not self._close():
            raise InputError(f"another run has begun to write {path}")
        try:
            self.path.replace(path)
        except OSError as error:  # as on Windows, while a spreadsheet has the old file open
            raise InputError(
                f"{path} cannot be replaced ({error.strerror}); the new one is {self.path}"
            ) from None

    def discard(self) -> None:
        if not self.file.closed and self._close():
            self.path.unlink()

    def _close(self) -> bool:
        """Whether the name is still this file's. Windows renames and removes no open file."""
        with self.file:
            ours = os.fstat(self.file.fileno())
            return self.path.exists() and os.path.samestat(ours, self.path.stat())
