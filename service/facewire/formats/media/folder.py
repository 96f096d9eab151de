"""A picture, or a folder of unrelated pictures, read as frames."""

import os
from collections.abc import Iterator
from pathlib import Path

from facewire.errors import InputError
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.picture import SUFFIXES, decode_picture
from facewire.tracking.tracker import FRAME_MS
from facewire.types import Progress

# Pictures that cannot be decoded are listed too, so that they are reported and not passed over.
_PICTURE_SUFFIXES = (*SUFFIXES, ".jfif", ".avif", ".gif", ".heic", ".tif", ".tiff")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in _PICTURE_SUFFIXES


def read_pictures(
    path: Path, colour: bool, progress: Progress | None = None
) -> Iterator[DecodedFrame]:
    """In name order. A bad file does not stop the others; it is raised after them."""
    files = _listed(path) if path.is_dir() else [path]
    faults = []
    for index, file in enumerate(files):
        name = os.fsencode(file.name).decode(errors="replace")
        if progress:
            progress(index / len(files), f"picture {index}")
        try:
            image = decode_picture(file.read_bytes(), colour)
        except InputError as error:
            faults.append(f"{name}: {error}")
        else:
            yield DecodedFrame(index, round(index * FRAME_MS, 3), image, name)
    if faults:
        more = f"; {len(faults) - 1} more could not be read" if faults[1:] else ""
        raise InputError(faults[0] + more)


def _listed(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if is_picture(file) and file.name[0] != "."]
    if not files:
        raise InputError(f"there are no pictures in {folder}")
    return sorted(files, key=lambda file: file.name)
