"""Labels with their pictures, from a folder, a zip or a label file, in any format we know."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Protocol
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from facewire.errors import InputError, TooLargeError
from facewire.formats.label_sets import coco, cvat, imglab, pts
from facewire.formats.label_sets.bundle import Bundle, Folder, open_zip
from facewire.formats.label_sets.frames import LabelledFrame, Labels
from facewire.formats.label_sets.label_file import (
    MAX_COORDINATE_PX,
    Annotation,
    LabelFile,
    Mark,
    is_printable,
    recognise,
)
from facewire.formats.media.picture import decode_picture
from facewire.shapes.scheme import PointScheme
from facewire.types import Gray

MAX_FRAMES = 1000
MAX_TOTAL_PIXELS = 2_000_000_000  # training holds them all in memory, a byte each
MAX_LABEL_BYTES = 32 * 2**20
MAX_PICTURE_BYTES = 64 * 2**20
_MAX_MESSAGE_LENGTH = 500  # messages quote the file, which may hold a name of any length


class LabelFormat(Protocol):
    SUFFIX: str

    def read(self, data: bytes, file_name: str) -> LabelFile | None:
        """None for a file that only shares the suffix."""

    def write(self, labels: LabelFile) -> Iterable[tuple[str, bytes]]:
        """Each file's name and contents."""


# imglab comes before cvat because it mends the XML that dlib writes.
FORMATS: dict[str, LabelFormat] = {"pts": pts, "imglab": imglab, "cvat": cvat, "coco": coco}


@dataclass(frozen=True)
class LabelledPicture:
    annotation: Annotation  # checked against the picture, and named as it is
    data: bytes
    image: Gray


def read_labels(path: Path) -> Labels:
    if path.suffix.lower() == ".zip":
        with open_zip(path) as bundle:
            return _as_labels(*read_bundle(bundle))
    if path.is_dir():
        return _as_labels(*read_bundle(Folder(path)))
    file = path.absolute()
    # COCO keeps its pictures beside the folder of annotations.
    top = file.parent.parent if file.parent.name == "annotations" else file.parent
    return _as_labels(*read_bundle(Folder(top), [file.relative_to(top).as_posix()]))


def _as_labels(scheme: PointScheme, pictures: Iterable[LabelledPicture]) -> Labels:
    return Labels(scheme, tuple(labelled_frame(scheme, p.annotation, p.image) for p in pictures))


def labelled_frame(scheme: PointScheme, annotation: Annotation, image: Gray) -> LabelledFrame:
    rows = np.array([annotation.marks.get(name, Mark(np.nan, np.nan)) for name in scheme.names])
    points_px, hidden, name = rows[:, :2].astype(np.float32), rows[:, 2] > 0, annotation.picture
    return LabelledFrame(name, image, points_px, hidden, video_frame_of(name))


def video_frame_of(picture_name: str) -> int | None:
    match = re.fullmatch(r"frame[_-]?([0-9]{1,9})", PurePosixPath(picture_name).stem, re.IGNORECASE)
    return int(match[1]) if match else None


def check_limits(frame_count: int, total_pixels: int = 0) -> None:
    if frame_count > MAX_FRAMES:
        raise TooLargeError(f"more than the limit of {MAX_FRAMES:,} labelled frames")
    if total_pixels > MAX_TOTAL_PIXELS:
        raise TooLargeError(f"the pictures have more than {MAX_TOTAL_PIXELS:,} pixels in all")


def read_bundle(
    bundle: Bundle, label_files: Sequence[str] = ()
) -> tuple[PointScheme, Iterator[LabelledPicture]]:
    """The pictures come in name order, and are read one at a time as they are asked for."""
    scheme, first_file = None, ""
    found: dict[str, tuple[str, Annotation]] = {}
    for file, labels in _read_label_files(bundle, label_files or bundle.names):
        scheme, first_file = scheme or labels.scheme, first_file or file
        with _blaming(file):
            if labels.scheme.names != scheme.names:
                counts = f"{len(labels.scheme)} here, {len(scheme)} there"
                raise InputError(f"its points differ from those of {first_file!r} ({counts})")
            for annotation in (one for one in labels.annotations if one.marks):
                name = bundle.find_picture(annotation.picture, file)
                if name in found:
                    raise InputError(
                        f"{name!r} already has a face in {found[name][0]!r}; "
                        "keep one face a picture, in one format"
                    )
                found[name] = file, annotation
                check_limits(len(found))
    if scheme is None or not found:
        raise InputError(f"found no labelled points, in any of these formats: {', '.join(FORMATS)}")
    return scheme, _read_pictures(bundle, found)


def _read_label_files(bundle: Bundle, names: Iterable[str]) -> Iterator[tuple[str, LabelFile]]:
    for name in names:
        path = PurePosixPath(name)
        with _blaming(name):
            for reader in (one for one in FORMATS.values() if path.suffix.lower() == one.SUFFIX):
                if labels := reader.read(bundle.read(name, MAX_LABEL_BYTES), path.name):
                    yield name, recognise(labels)
                    break


def _read_pictures(
    bundle: Bundle, found: dict[str, tuple[str, Annotation]]
) -> Iterator[LabelledPicture]:
    common = posixpath.commonprefix(list(found)).rfind("/") + 1
    total_pixels = 0
    for name, (file, annotation) in sorted(found.items()):
        with _blaming(name):
            if not is_printable(name):
                raise InputError("a picture's name must be printable text")
            data = bundle.read(name, MAX_PICTURE_BYTES)
            image = decode_picture(data)
        total_pixels += image.size
        check_limits(len(found), total_pixels)
        height, width = image.shape
        with _blaming(file):
            _check_fit(annotation, name, width, height)
        yield LabelledPicture(
            replace(annotation, picture=name[common:], size=(width, height)), data, image
        )


def _check_fit(annotation: Annotation, name: str, width: int, height: int) -> None:
    if annotation.size and annotation.size != (width, height):
        raise InputError(
            f"{name!r} was labelled at {annotation.size[0]} × {annotation.size[1]}, "
            f"but is {width} × {height} when upright"
        )
    points_px = np.array(list(annotation.marks.values()))[:, :2]
    if not (abs(points_px) <= MAX_COORDINATE_PX).all():
        raise InputError(f"a point of {name!r} is not a number, or is far outside any picture")
    if (abs(points_px) <= 1).all():
        raise InputError(f"the points of {name!r} look like fractions of its size; give pixels")
    if not ((points_px > -1) & (points_px < (width, height))).all(axis=1).any():
        raise InputError(f"every point of {name!r} lies outside its {width} × {height} pixels")


@contextmanager
def _blaming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = f"{file if is_printable(file) else repr(file)}: {error}"
        raise type(error)(message[:_MAX_MESSAGE_LENGTH]) from None


def write_zip(path: Path, format_name: str, labels: LabelFile, pictures: Iterable[Path]) -> None:
    """`pictures` holds a file for each annotation."""
    with ZipFile(path, "w") as archive:
        for name, data in FORMATS[format_name].write(labels):
            if name in archive.NameToInfo:
                raise InputError(f"two pictures would share {name!r}; choose another format")
            archive.writestr(name, data, ZIP_DEFLATED)
        for annotation, file in zip(labels.annotations, pictures, strict=True):
            archive.write(file, annotation.picture)
