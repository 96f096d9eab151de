"""Labels with their pictures, from a folder, a zip or a label file, in any format we know."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facewire.errors import InputError, TooLargeError
from facewire.formats.label_sets.bundle import Bundle, Folder, open_zip
from facewire.formats.label_sets.frames import Labels, labelled_frame
from facewire.formats.label_sets.known import READERS
from facewire.formats.label_sets.label_file import (
    MAX_COORDINATE_PX,
    Annotation,
    LabelFile,
    check_limits,
    in_natural_order,
    is_printable,
    recognise,
)
from facewire.formats.media.picture import decode_picture
from facewire.shapes.scheme import PointScheme
from facewire.types import Gray

MAX_LABEL_BYTES = 32 * 2**20
MAX_PICTURE_BYTES = 64 * 2**20
_MAX_MESSAGE_LENGTH = 500  # messages quote the file, which may hold a name of any length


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


def read_bundle(
    bundle: Bundle, label_files: Sequence[str] = ()
) -> tuple[PointScheme, Iterator[LabelledPicture]]:
    """The pictures come in name order, and are read one at a time as they are asked for."""
    scheme, first_file = None, ""
    found: dict[str, tuple[str, Annotation]] = {}
    for file, labels in _with_schemes(list(_read_label_files(bundle, label_files or bundle.names))):
        scheme, first_file = scheme or labels.scheme, first_file or file
        with _blaming(file):
            if labels.scheme.names != scheme.names:
                counts = f"{len(labels.scheme)} here, {len(scheme)} there"
                raise InputError(f"its points differ from those of {first_file!r} ({counts})")
            for annotation in (one for one in labels.annotations if one.marks):
                name = bundle.find_picture((annotation.picture, *annotation.aliases), file)
                if name in found:
                    raise InputError(
                        f"{name!r} already has a face in {found[name][0]!r}; "
                        "keep one face a picture, in one format"
                    )
                found[name] = file, annotation
    if scheme is None or not found:
        raise InputError(f"found no labelled points, in any of these formats: {', '.join(READERS)}")
    return scheme, _read_pictures(bundle, found)


def _read_label_files(bundle: Bundle, names: Iterable[str]) -> Iterator[tuple[str, LabelFile]]:
    count = 0
    for name in names:
        with _blaming(name):
            if labels := _read_label_file(bundle, name):
                count += len([one for one in labels.annotations if one.marks])
                check_limits(count)
                yield name, labels


def _read_label_file(bundle: Bundle, name: str) -> LabelFile | None:
    suffix = posixpath.splitext(name)[1].lower()
    if not (readers := [reader for reader in READERS.values() if suffix == reader.SUFFIX]):
        return None
    data = bundle.read(name, MAX_LABEL_BYTES + 1)
    as_ascii = data.replace(b"\0", b"")  # which UTF-16 is, but for its zeros
    for reader in readers:
        if reader.CLUE.search(as_ascii):
            _check_bytes(data, MAX_LABEL_BYTES)
            labels = reader.read(data, posixpath.basename(name))
            if labels and any(annotation.marks for annotation in labels.annotations):
                return labels
    return None


def _with_schemes(files: list[tuple[str, LabelFile]]) -> Iterator[tuple[str, LabelFile]]:
    """Files that name only the points that they place get all the points of their kind."""
    partial = [labels for _, labels in files if not labels.lists_every_point]
    names = in_natural_order(name for labels in partial for name in labels.scheme.names)
    for file, labels in files:
        with _blaming(file):
            scheme = labels.scheme if labels.lists_every_point else PointScheme(names)
            yield file, recognise(replace(labels, scheme=scheme))


def _check_bytes(data: bytes, max_bytes: int) -> None:
    if len(data) > max_bytes:
        raise TooLargeError(f"larger than the limit of {max_bytes // 2**20} MiB")


def _read_pictures(
    bundle: Bundle, found: dict[str, tuple[str, Annotation]]
) -> Iterator[LabelledPicture]:
    common = posixpath.commonprefix(list(found)).rfind("/") + 1
    total_pixels = 0
    for name, (file, annotation) in sorted(found.items()):
        with _blaming(name):
            if not is_printable(name):
                raise InputError("a picture's name must be printable text")
            data = bundle.read(name, MAX_PICTURE_BYTES + 1)
            _check_bytes(data, MAX_PICTURE_BYTES)
            image = decode_picture(data)
        total_pixels += image.size
        check_limits(len(found), total_pixels)
        height, width = image.shape
        with _blaming(file):
            _check_fit(annotation, name, width, height)
        yield LabelledPicture(
            replace(annotation, picture=name[common:], size=(width, height), aliases=()),
            data,
            image,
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
