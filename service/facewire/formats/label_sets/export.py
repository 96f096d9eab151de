"""Labels and their pictures as a zip, for other tools."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile

from facewire.errors import InputError
from facewire.formats.label_sets.known import FORMATS
from facewire.formats.label_sets.label_file import LabelFile
from facewire.formats.media.picture import stored_upright


def write_zip(path: Path, format_name: str, labels: LabelFile, pictures: Iterable[Path]) -> None:
    """`pictures` holds a file for each annotation."""
    with ZipFile(path, "w") as archive:
        for name, data in FORMATS[format_name].write(labels):
            if name in archive.NameToInfo:
                raise InputError(f"two pictures would share {name!r}; choose another format")
            archive.writestr(name, data, ZIP_DEFLATED)
        for annotation, file in zip(labels.annotations, pictures, strict=True):
            data = file.read_bytes()
            if format_name == "imglab":  # dlib ignores EXIF, so the points would miss the face
                data = stored_upright(data, PurePosixPath(annotation.picture).suffix)
            archive.writestr(annotation.picture, data)
