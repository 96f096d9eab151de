"""The files in a folder or a zip, behind one interface. A zip is read in place, never unpacked."""

import os
import posixpath
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from io import BufferedReader, FileIO
from itertools import islice, product
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from facewire.errors import InputError, TooLargeError
from facewire.formats.media import picture

MAX_FILES = 120_000  # CVAT exports every frame: an hour's worth
MAX_DEPTH = 16
MAX_UNPACKED_BYTES = 2 * 2**30
_MAX_ZIP_INDEX_BYTES = 150 * MAX_FILES
# What zipfile raises for a damaged, encrypted or unusual archive.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


def mend_utf8(name: str, read_as: str) -> str:
    """macOS's zips and dlib's XML hold UTF-8 names while declaring another encoding."""
    try:
        return name.encode(read_as).decode()
    except UnicodeError:
        return name


def _is_litter(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))


class _Folded(NamedTuple):
    """A path, blind to case and to how accents are stored."""

    folder: str
    stem: str
    suffix: str


def _folded(name: str) -> _Folded:
    folder, _, file = unicodedata.normalize("NFC", name).casefold().rpartition("/")
    return _Folded(folder, *posixpath.splitext(file))


class Bundle(ABC):
    """Files are named by their paths from the top, with forward slashes."""

    @abstractmethod
    def _list(self) -> Iterable[str]: ...

    @abstractmethod
    def _holds(self, name: str) -> bool: ...

    @abstractmethod
    def read(self, name: str, max_bytes: int) -> bytes:
        """The start of the file, if it is longer."""

    @cached_property
    def names(self) -> list[str]:
        names = sorted(islice(self._list(), MAX_FILES + 1))
        if len(names) > MAX_FILES:
            raise TooLargeError(f"the labels come with more than {MAX_FILES:,} files")
        return [name for name in names if not _is_litter(name)]

    def find_picture(self, spellings: Sequence[str], label_file: str) -> str:
        """The picture that a label file means, though it has been moved, converted or recased."""
        beside = posixpath.dirname(label_file)
        paths = [
            posixpath.normpath(posixpath.join(beside, spelt.replace("\\", "/")))
            for spelt in spellings
        ]
        for path in paths:
            if _folded(path).suffix in picture.SUFFIXES and self._holds(path):
                return path
        for anywhere, wanted in product((False, True), map(_folded, paths)):
            found = self._pictures.get((None if anywhere else wanted.folder, wanted.stem), [])
            likeness = {name: _likeness(wanted, _folded(name)) for name in found}
            best = max(likeness.values(), default=None)
            match [name for name in likeness if likeness[name] == best]:
                case [name]:
                    return name
                case [one, other, *_]:
                    raise InputError(
                        f"{spellings[0]!r} could mean the picture {one!r} or {other!r}"
                    )
        raise InputError(f"there is no JPEG, PNG, WebP or BMP picture for {spellings[0]!r}")

    @cached_property
    def _pictures(self) -> dict[tuple[str | None, str], list[str]]:
        """By folder (None for any) and by stem; a.jpg is also the stem of a.jpg.pts."""
        index = defaultdict(list)
        for name in self.names:
            if (path := _folded(name)).suffix in picture.SUFFIXES:
                for key in product((path.folder, None), (path.stem, path.stem + path.suffix)):
                    index[key].append(name)
        return index


def _likeness(wanted: _Folded, found: _Folded) -> tuple[int, bool]:
    shared_folders = {*wanted.folder.split("/")} & {*found.folder.split("/")} - {""}
    return len(shared_folders), wanted.suffix == found.suffix


class Folder(Bundle):
    def __init__(self, top: Path) -> None:
        self._top = top

    def _list(self) -> Iterator[str]:
        for parent, folders, files in os.walk(self._top):
            folders[:] = (name for name in folders if not _is_litter(name))
            names = (Path(parent, name).relative_to(self._top).as_posix() for name in files)
            yield from filter(self._holds, names)

    def _holds(self, name: str) -> bool:
        return (self._top / name).is_file()

    def read(self, name: str, max_bytes: int) -> bytes:
        with (self._top / name).open("rb") as file:
            return file.read(max_bytes)


class _Zip(Bundle):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        entries = [entry for entry in archive.infolist() if entry.filename[-1:] not in "/\\"]
        self._archive, self._unpacked_bytes = archive, 0
        self._entries = {_entry_name(entry): entry for entry in entries}
        if len(self._entries) < len(entries):
            raise InputError("the zip holds two files of the same name")

    def _list(self) -> Iterable[str]:
        return self._entries

    def _holds(self, name: str) -> bool:
        return name in self._entries

    def read(self, name: str, max_bytes: int) -> bytes:
        entry = self._entries[name]
        self._unpacked_bytes += min(entry.file_size, max_bytes)  # unlabelled pictures cost nothing
        if self._unpacked_bytes > MAX_UNPACKED_BYTES:
            raise TooLargeError(f"the zip unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB")
        # zipfile bounds the output of no other method.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("packed by an unusual method; make the zip with deflate")
        if entry.flag_bits & 1:
            raise InputError("locked with a password; make the zip without one")
        try:
            with self._archive.open(entry) as file:
                return file.read(max_bytes)
        except (*_ZIP_ERRORS, OSError):
            raise InputError("damaged in the zip") from None


def _entry_name(entry: zipfile.ZipInfo) -> str:
    path = PurePosixPath(mend_utf8(entry.filename, "cp437").replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise InputError(f"the zip's entry {entry.filename!r} leads outside the zip")
    if len(path.parts) > MAX_DEPTH + 1:
        raise TooLargeError(f"the zip has folders more than {MAX_DEPTH} deep")
    return str(path)


class _ZipSource(BufferedReader):
    """zipfile parses its whole index before it can be counted, so refuse to read a huge one."""

    indexing = True

    def read(self, size: int | None = -1) -> bytes:
        if self.indexing and (size or 0) > _MAX_ZIP_INDEX_BYTES:
            raise TooLargeError(f"the zip lists more than {MAX_FILES:,} files")
        return super().read(size)


@contextmanager
def open_zip(path: Path) -> Iterator[Bundle]:
    with _ZipSource(FileIO(path)) as source:
        try:
            archive = zipfile.ZipFile(source)
        except InputError:
            raise
        except (*_ZIP_ERRORS, OSError):
            raise InputError("expected a zip of labels; this is not one, or is cut short") from None
        source.indexing = False
        yield _Zip(archive)
