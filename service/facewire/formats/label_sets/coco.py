"""COCO keypoints: one JSON file of images, annotations and a category that names the points."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import orjson
from pydantic import BaseModel, ValidationError

from facewire.errors import InputError, first_cause
from facewire.formats.label_sets.label_file import (
    Annotation,
    LabelFile,
    Mark,
    bounding_box,
    numbered,
)
from facewire.shapes.scheme import PointScheme

SUFFIX = ".json"

_UNPLACED, _HIDDEN, _SEEN = 0, 1, 2


class _Entry(BaseModel, coerce_numbers_to_str=True):
    """Tools write ids and names as numbers or as text."""


class _Image(_Entry):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Category(_Entry):
    id: str
    keypoints: tuple[str, ...] | None = None
    skeleton: list[tuple[int, int]] | None = None  # counted from 1


class _Face(_Entry):
    image_id: str
    category_id: str = ""
    keypoints: list[float] | None = None
    iscrowd: bool = False


class _File(_Entry):
    images: list[_Image]
    annotations: list[_Face]
    categories: list[_Category] = []


def read(data: bytes, file_name: str) -> LabelFile | None:
    try:
        document = json.loads(data)
        if not isinstance(document, dict) or "annotations" not in document:
            return None
        file = _File.model_validate(document)
    except ValidationError as error:
        raise InputError(first_cause(error.errors())) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not readable as JSON: {error}") from None
    images = {image.id: image for image in file.images}
    if len(images) < len(file.images):
        raise InputError("two images have the same id")
    faces = [face for face in file.annotations if face.keypoints and not face.iscrowd]
    scheme = _read_scheme(file.categories, faces)
    return LabelFile(scheme, [_read_face(face, images, scheme) for face in faces])


def _read_scheme(categories: list[_Category], faces: list[_Face]) -> PointScheme:
    used = {face.category_id for face in faces}
    if len(used) != 1:
        raise InputError(f"expected keypoints in one category, found them in {len(used)}")
    category = next((one for one in categories if one.id in used), None)
    if category is None or not category.keypoints:
        return numbered(len(faces[0].keypoints or ()) // 3)
    edges = dict.fromkeys(category.skeleton or ())
    first = 0 if any(0 in edge for edge in edges) else 1  # some tools count from 0
    return PointScheme(category.keypoints, tuple((a - first, b - first) for a, b in edges))


def _read_face(face: _Face, images: dict[str, _Image], scheme: PointScheme) -> Annotation:
    image, values = images.get(face.image_id), face.keypoints or []
    if image is None:
        raise InputError(f"an annotation belongs to image {face.image_id!r}, which is not listed")
    if len(values) != 3 * len(scheme) or not {_UNPLACED, _HIDDEN, _SEEN} >= set(values[2::3]):
        raise InputError(
            f"{image.file_name!r}: expected x, y and a flag of 0, 1 or 2 for each of "
            f"{len(scheme)} keypoints, got {len(values)} numbers starting {values[:3]}"
        )
    rows = zip(scheme.names, values[0::3], values[1::3], values[2::3], strict=True)
    marks = {name: Mark(x, y, flag == _HIDDEN) for name, x, y, flag in rows if flag != _UNPLACED}
    size = (image.width, image.height) if image.width and image.height else None
    return Annotation(image.file_name, marks, size)


def write(labels: LabelFile) -> Iterator[tuple[str, bytes]]:
    scheme, images, faces = labels.scheme, [], []
    for number, annotation in enumerate(labels.annotations, 1):
        width, height = annotation.size or (None, None)
        images.append(
            {"id": number, "file_name": annotation.picture, "width": width, "height": height}
        )
        faces.append({"id": number, "image_id": number, **_face_fields(annotation, scheme)})
    skeleton = [(a + 1, b + 1) for line in scheme.outlines for a, b in pairwise(line)]
    category = {"id": 1, "name": "face", "keypoints": scheme.names, "skeleton": skeleton}
    document = {"images": images, "annotations": faces, "categories": [category]}
    yield "labels.json", orjson.dumps(document)


def _face_fields(annotation: Annotation, scheme: PointScheme) -> dict[str, Any]:
    keypoints: list[float] = []
    for mark in map(annotation.marks.get, scheme.names):
        keypoints += (mark.x, mark.y, _HIDDEN if mark.hidden else _SEEN) if mark else (0, 0, 0)
    box = bounding_box(annotation)
    return {
        "category_id": 1,
        "keypoints": keypoints,
        "num_keypoints": len(annotation.marks),
        "bbox": box,
        "area": box[2] * box[3],
        "iscrowd": 0,
    }
