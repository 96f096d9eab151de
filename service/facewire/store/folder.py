"""The data folder: all that the service keeps, and nobody else's files."""

import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from facewire.errors import InputError
from facewire.store.datasets import DatasetStore
from facewire.store.disk import Disk, make_private
from facewire.store.files import DRAFT_NAME, RANDOM_NAME, discard_drafts, write
from facewire.store.manifest import MANIFEST_FILE
from facewire.store.models import ModelStore

VERSION = "1"
_MARK = "facewire-data-version"
_FOLDERS = ("locks", "scratch", "models", "datasets", "inputs", "results")
_OWN_FILE = re.compile(r"reserve|jobs\.sqlite(-wal|-shm|-journal)?")
_SYSTEM_ENTRY = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|lost\+found")


class DataFolder:
    def __init__(self, path: Path) -> None:
        path.mkdir(0o700, parents=True, exist_ok=True)
        _check_ours(path)
        make_private(path)
        self.disk = Disk(path)
        self.note(_MARK, VERSION)
        self.models = ModelStore(self.disk)
        self.datasets = DatasetStore(self.disk)
        self.disk.sweep()
        sizes = (file.stat().st_size for file in path.glob(f"datasets/[!.]*/{MANIFEST_FILE}"))
        with suppress(FileNotFoundError):  # deleted through a server that has the room already
            self.disk.keep_spare(max(sizes, default=0))

    def token(self) -> str:
        """Made at first use, and the same from then on."""
        return self.note("token", secrets.token_urlsafe(32))

    def note(self, name: str, text: str, replace: bool = False) -> str:
        """What a small file says; it is given `text` if it says nothing yet."""
        with self.disk.lock("folder"):
            if replace or not self.read_note(name):
                discard_drafts(self.disk.path)
                write(self.disk.path / name, f"{text}\n".encode(), 0o600)
            return self.read_note(name)

    def read_note(self, name: str) -> str:
        return _read_note(self.disk.path / name)


def _read_note(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace").strip() if file.exists() else ""


def _check_ours(path: Path) -> None:
    """Version 0.1 left no mark, but always made all six folders; a backup has only some."""
    # The mark is read last, since another process may be making the folder now.
    stranger = next(_strangers(path), None)
    if version := _read_note(path / _MARK):
        if version != VERSION:
            raise InputError(f"the data folder {path} is from a newer facewire; upgrade to use it")
    elif stranger and not all((path / name).is_dir() for name in _FOLDERS):
        raise InputError(
            f"{path.absolute()} is not a facewire data folder: it holds "
            f"{stranger.relative_to(path)}. Give --data a new or empty folder"
        )


def _strangers(path: Path) -> Iterator[Path]:
    for entry in _entries(path):
        if entry.name in _FOLDERS and entry.is_dir():
            yield from (inner for inner in _entries(entry) if not _belongs(inner))
        elif not _OWN_FILE.fullmatch(entry.name):
            yield entry


def _entries(folder: Path) -> list[Path]:
    return [
        entry
        for entry in sorted(folder.iterdir())
        if not (_SYSTEM_ENTRY.fullmatch(entry.name) or DRAFT_NAME.fullmatch(entry.name))
    ]


def _belongs(entry: Path) -> bool:
    match entry.parent.name:
        case "models":
            return entry.suffix == ".fwm"
        case "datasets":
            return (entry / MANIFEST_FILE).is_file()
        case "locks" if entry.name in ("folder", "models", "datasets", "jobs"):
            return True
    return bool(RANDOM_NAME.fullmatch(entry.name))
