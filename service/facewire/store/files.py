"""Changes to files that a crash cannot leave half done."""

import errno
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

# Whatever facewire removes unasked has a name of one of these shapes, which no person would choose.
RANDOM_NAME = re.compile("[0-9a-f]{32}")
DRAFT_NAME = re.compile(r"\.[0-9a-f]{32}\.part")

_WINDOWS = sys.platform == "win32"
_RENAME_TRIES, _RENAME_WAIT_S = 100, 0.02


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """An unused name on the same volume, cleared afterwards. Hold the folder's lock meanwhile."""
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        yield draft
    finally:
        discard(draft)


def discard_drafts(folder: Path) -> None:
    """Under the folder's lock, any draft is one that a crash left."""
    for path in folder.iterdir():
        if DRAFT_NAME.fullmatch(path.name):
            discard(path)


def write(path: Path, data: bytes, mode: int = 0o666) -> None:
    """`path` holds its old contents or all of the new."""
    with draft_beside(path) as draft:
        draft.touch(mode)
        draft.write_bytes(data)
        publish(draft, path)


def publish(finished: Path, path: Path) -> None:
    """Move a file or folder into place at one stroke; a file may come from another volume."""
    flush(finished)
    try:
        _rename(finished, path)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with draft_beside(path) as draft:
            publish(shutil.copyfile(finished, draft), path)
    flush(path.parent)


def remove(path: Path) -> None:
    """Take a file or folder away at one stroke, if it is there; this needs no free space."""
    with draft_beside(path) as draft, suppress(FileNotFoundError):
        _rename(path, draft)
        flush(path.parent)


def discard(path: Path) -> None:
    """What cannot go now, such as an open file on Windows, goes at a later sweep."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def link(file: Path, path: Path) -> None:
    """Give a second path to a file that never changes."""
    try:
        path.hardlink_to(file)
    except FileExistsError:  # and has the same contents
        pass
    except OSError:  # another volume, or one that has no links
        shutil.copyfile(file, path)


def flush(path: Path) -> None:
    """Wait until a file's contents, or a folder's list of names, would survive a power cut."""
    if _WINDOWS and path.is_dir():  # it cannot open a folder, nor flush what is open only to read
        return
    descriptor = os.open(path, os.O_RDWR if _WINDOWS else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _rename(old: Path, new: Path) -> None:
    for _ in range(_RENAME_TRIES if _WINDOWS else 0):  # it refuses while a reader has either open
        with suppress(PermissionError):
            old.replace(new)
            return
        time.sleep(_RENAME_WAIT_S)
    old.replace(new)
