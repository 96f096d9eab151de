"""The files in a folder or a zip, behind one interface. A zip is read in place, never unpacked."""

import os
import posixpath
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BufferedReader, FileIO
from itertools import islice, product
from pathlib import Path, PurePosixPath

from facewire.errors import InputError, TooLargeError
from facewire.formats.media import picture

MAX_FILES = 10_000
MAX_DEPTH = 16
MAX_UNPACKED_BYTES = 2 * 2**30
_MAX_ZIP_INDEX_BYTES = 400 * MAX_FILES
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


def _folded(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold())


class Bundle(ABC):
    """Files are named by their paths from the top, with forward slashes."""

    @abstractmethod
    def _list(self) -> Iterable[str]: ...

    @abstractmethod
    def _holds(self, name: str) -> bool: ...

    @abstractmethod
    def _read(self, name: str, max_bytes: int) -> bytes: ...

    @cached_property
    def names(self) -> list[str]:
        names = sorted(islice(self._list(), MAX_FILES + 1))
        if len(names) > MAX_FILES:
            raise TooLargeError(f"the labels come with more than {MAX_FILES:,} files")
        return [name for name in names if not _is_litter(name)]

    def read(self, name: str, max_bytes: int) -> bytes:
        data = self._read(name, max_bytes + 1)
        if len(data) > max_bytes:
            raise TooLargeError(f"larger than the limit of {max_bytes // 2**20} MiB")
        return data

    def find_picture(self, spelt: str, label_file: str) -> str:
        """The picture that a label file means, though it has been moved, converted or recased."""
        exact = posixpath.join(posixpath.dirname(label_file), spelt.replace("\\", "/"))
        exact = posixpath.normpath(exact)
        wanted = _folded(exact)
        if wanted.suffix in picture.SUFFIXES and self._holds(exact):
            return exact
        found = self._pictures[wanted.parent, wanted.stem] or self._pictures[None, wanted.stem]
        likeness = {name: _likeness(wanted, _folded(name)) for name in found}
        best = max(likeness.values(), default=None)
        match [name for name in likeness if likeness[name] == best]:
            case [name]:
                return name
            case [one, other, *_]:
                raise InputError(f"{spelt!r} could mean the picture {one!r} or {other!r}")
        raise InputError(f"there is no JPEG, PNG, WebP or BMP picture for {spelt!r}")

    @cached_property
    def _pictures(self) -> dict[tuple[PurePosixPath | None, str], list[str]]:
        """By folder (None for any) and by stem; a.jpg is also the stem of a.jpg.pts."""
        index = defaultdict(list)
        for name in self.names:
            if (path := _folded(name)).suffix in picture.SUFFIXES:
                for key in product((path.parent, None), (path.stem, path.name)):
                    index[key].append(name)
        return index


def _likeness(wanted: PurePosixPath, found: PurePosixPath) -> tuple[int, bool]:
    shared_folders = len({*wanted.parent.parts} & {*found.parent.parts})
    return shared_folders, wanted.suffix == found.suffix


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

    def _read(self, name: str, max_bytes: int) -> bytes:
        with (self._top / name).open("rb") as file:
            return file.read(max_bytes)


class _Zip(Bundle):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        entries = [entry for entry in archive.infolist() if entry.filename[-1:] not in "/\\"]
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
            raise TooLargeError(f"the zip unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB")
        self._archive = archive
        self._entries = {_entry_name(entry): entry for entry in entries}
        if len(self._entries) < len(entries):
            raise InputError("the zip holds two files of the same name")

    def _list(self) -> Iterable[str]:
        return self._entries

    def _holds(self, name: str) -> bool:
        return name in self._entries

    def _read(self, name: str, max_bytes: int) -> bytes:
        entry = self._entries[name]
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
