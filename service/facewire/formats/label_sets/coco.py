"""COCO keypoints: one JSON file of images, annotations and a category that names the points."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import orjson

from facewire.errors import InputError
from facewire.formats.label_sets import label_file as shared
from facewire.formats.label_sets.label_file import Annotation, Entry, LabelFile, Mark
from facewire.shapes.scheme import PointScheme

SUFFIX = ".json"
CLUE = re.compile(rb'"(keypoints|face_kpts|file_name)"')

_UNPLACED, _HIDDEN, _SEEN = 0, 1, 2
_SUBSET = re.compile(r"(?:person_keypoints_|coco_wholebody_)?(.*)\.json", re.IGNORECASE | re.DOTALL)


class _Image(Entry):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Category(Entry):
    id: str
    keypoints: tuple[str, ...] | None = None
    skeleton: list[tuple[int, int]] | None = None  # counted from 1


class _Face(Entry):
    image_id: str
    category_id: str = ""
    keypoints: list[float] | None = None
    iscrowd: bool = False
    face_kpts: list[float] | None = None  # COCO-WholeBody's, whose `keypoints` are the body's
    face_valid: bool = True


class _File(Entry):
    images: list[_Image]
    annotations: list[_Face]
    categories: tuple[_Category, ...] = ()


def read(data: bytes, file_name: str) -> LabelFile | None:
    document = shared.parse_json(data)
    if not _has_keypoints(document):
        return None
    file = shared.validated(_File, document)
    images = {image.id: image for image in file.images}
    if len(images) < len(file.images):
        raise InputError("two images have the same id")
    faces, categories = file.annotations, file.categories
    if any(face.face_kpts for face in faces):
        faces, categories = [_face_alone(face) for face in faces if face.face_valid], ()
    faces = [face for face in faces if any(face.keypoints or ()) and not face.iscrowd]
    if not faces:
        return None
    scheme = _read_scheme(categories, faces)
    # Many tools know only 0 and 1, and mean by 1 that the point is there.
    tells_hidden = any(_SEEN in (face.keypoints or [])[2::3] for face in faces)
    subset = _SUBSET.sub(r"\1", file_name)
    return LabelFile(scheme, [_read_face(it, images, scheme, tells_hidden, subset) for it in faces])


def _has_keypoints(document: Any) -> bool:
    entries = document.get("annotations") if isinstance(document, dict) else None
    return isinstance(entries, list) and any(
        isinstance(entry, dict) and entry.keys() & {"keypoints", "face_kpts"} for entry in entries
    )


def _face_alone(person: _Face) -> _Face:
    """WholeBody's third number only says, by being above 0, that the point is there."""
    values = list(person.face_kpts or ())
    values[2::3] = [_SEEN if flag > 0 else _UNPLACED for flag in values[2::3]]
    return person.model_copy(update={"keypoints": values})


def _read_scheme(categories: Sequence[_Category], faces: list[_Face]) -> PointScheme:
    used = {face.category_id for face in faces}
    if len(used) != 1:
        raise InputError(f"expected keypoints in one category, found them in {len(used)}")
    category = next((one for one in categories if one.id in used), None)
    if category is None or not category.keypoints:
        return shared.numbered(len(faces[0].keypoints or ()) // 3)
    edges = dict.fromkeys(category.skeleton or ())
    first = 0 if any(0 in edge for edge in edges) else 1  # some tools count from 0
    return PointScheme(category.keypoints, tuple((a - first, b - first) for a, b in edges))


def _read_face(
    face: _Face, images: dict[str, _Image], scheme: PointScheme, tells_hidden: bool, subset: str
) -> Annotation:
    image, values = images.get(face.image_id), face.keypoints or []
    if image is None:
        raise InputError(f"an annotation belongs to image {face.image_id!r}, which is not listed")
    if len(values) != 3 * len(scheme) or not {_UNPLACED, _HIDDEN, _SEEN} >= set(values[2::3]):
        raise InputError(
            f"{image.file_name!r}: expected x, y and a flag of 0, 1 or 2 for each of "
            f"{len(scheme)} keypoints, got {len(values)} numbers starting {values[:3]}"
        )
    rows = zip(scheme.names, values[0::3], values[1::3], values[2::3], strict=True)
    marks = {
        name: Mark(x, y, tells_hidden and flag == _HIDDEN)
        for name, x, y, flag in rows
        if flag != _UNPLACED
    }
    size = (image.width, image.height) if image.width and image.height else None
    in_subset = (f"{folder}/{subset}/{image.file_name}" for folder in ("../images", ".."))
    return Annotation(image.file_name, marks, size, tuple(in_subset))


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
    box = shared.bounding_box(annotation)
    return {
        "category_id": 1,
        "keypoints": keypoints,
        "num_keypoints": len(annotation.marks),
        "bbox": box,
        "area": box[2] * box[3],
        "iscrowd": 0,
    }
