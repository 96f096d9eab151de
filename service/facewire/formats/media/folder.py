"""A picture, a video, or a folder of unrelated ones, read as frames."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from facewire.core.frame import FRAME_MS
from facewire.errors import InputError
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.picture import SUFFIXES, decode_picture
from facewire.formats.media.video import is_video, read_frames
from facewire.types import Progress

# Pictures that cannot be decoded are listed too, so that they are reported and not passed over.
_PICTURE_SUFFIXES = (*SUFFIXES, ".jfif", ".avif", ".heic", ".tif", ".tiff")
_MOST_FAULTS_NAMED = 5


def read_path(
    path: Path, colour: bool, progress: Progress | None = None, but: Collection[Path] = ()
) -> Iterator[DecodedFrame]:
    """A folder is read in name order, `but` for those files."""
    if path.is_dir():
        return _read_files(_listed(path, but), colour, progress)
    if _is_picture(path):
        return _read_files([path], colour, progress)
    return read_frames(path, colour, progress)


def has_media_below(folder: Path) -> bool:
    """Whether a subfolder holds pictures or videos, which `read_path` leaves out."""
    return any(map(_is_media, folder.glob("[!.]*/*")))


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in _PICTURE_SUFFIXES


def _is_media(path: Path) -> bool:
    return path.name[0] != "." and (_is_picture(path) or is_video(path)) and not path.is_dir()


def _listed(folder: Path, but: Collection[Path]) -> list[Path]:
    left_out = {path.name for path in but if path.exists() and path.parent.samefile(folder)}
    files = [file for file in folder.iterdir() if _is_media(file) and file.name not in left_out]
    if not files:
        raise InputError(f"there are no pictures or videos in {folder}")
    return sorted(files, key=lambda file: file.name)


def _read_files(
    files: list[Path], colour: bool, progress: Progress | None
) -> Iterator[DecodedFrame]:
    """A bad file does not stop the others; it is raised after them."""
    faults, picture_numbers = [], count()
    for place, file in enumerate(files):
        name = os.fsencode(file.name).decode(errors="replace")

        def report(share: float, _: str, place: int = place, name: str = name) -> None:
            if progress:
                progress((place + share) / len(files), name)

        report(0, name)
        try:
            if is_video(file):
                yield from (replace(it, source=name) for it in read_frames(file, colour, report))
            else:
                index, data = next(picture_numbers), file.read_bytes()
                image, grey = decode_picture(data, colour), decode_picture(data) if colour else None
                yield DecodedFrame(index, round(index * FRAME_MS, 3), image, name, grey=grey)
        except InputError as error:
            faults.append(f"{name}: {error}")
        except OSError as error:
            faults.append(f"{name}: {error.strerror}")
    if more := len(faults[_MOST_FAULTS_NAMED:]):
        faults[_MOST_FAULTS_NAMED:] = [f"{more} more could not be read"]
    if faults:
        raise InputError("; ".join(faults))
