"""Label Studio's JSON and JSON-MIN exports: tasks with keypoints in percent of the picture."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from pydantic import Field

from facewire.errors import InputError
from facewire.formats.label_sets import label_file as shared
from facewire.formats.label_sets.label_file import Annotation, Entry, LabelFile, Mark

SUFFIX = ".json"
CLUE = re.compile(rb'"keypointlabels"')

_PICTURE = re.compile(r"(?:^|[?&]d=)([^?&]*\.(?:jpe?g|png|webp|bmp))(?:$|[?&])", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


class _Keypoint(Entry):
    x: float
    y: float
    keypointlabels: tuple[str]
    original_width: int = Field(gt=0, le=shared.MAX_COORDINATE_PX)
    original_height: int = Field(gt=0, le=shared.MAX_COORDINATE_PX)


class _Region(Entry, extra="allow"):
    value: dict[str, Any] = Field(default_factory=dict)


class _Answer(Entry):
    result: tuple[_Region, ...] = ()
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(Entry):
    data: dict[str, Any]
    annotations: list[_Answer]


def read(data: bytes, file_name: str) -> LabelFile | None:
    document = shared.parse_json(data)
    tasks = document if isinstance(document, list) else [document]
    answers = (answer for task in tasks if isinstance(task, dict) for answer in _answers(task))
    annotations = []
    for fields, regions in answers:
        if keypoints := [shared.validated(_Keypoint, it) for it in regions if _is_keypoint(it)]:
            annotations.append(_annotation(fields, keypoints))
    return shared.of_used_points(annotations)


def _answers(task: dict[str, Any]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """The task's own fields, and the regions of each answer that counts."""
    if "annotations" not in task:  # JSON-MIN is flat
        yield task, [it for value in task.values() if isinstance(value, list) for it in value]
        return
    full = shared.validated(_Task, task)
    answers = [answer for answer in full.annotations if not answer.was_cancelled]
    for answer in [answer for answer in answers if answer.ground_truth] or answers:
        yield full.data, [(it.model_extra or {}) | it.value for it in answer.result]


def _is_keypoint(region: Any) -> bool:
    return isinstance(region, dict) and "keypointlabels" in region


def _annotation(fields: dict[str, Any], keypoints: list[_Keypoint]) -> Annotation:
    found = (_PICTURE.search(value) for value in fields.values() if isinstance(value, str))
    if not (address := next(filter(None, found), None)):
        raise InputError("a task with keypoints names no JPEG, PNG, WebP or BMP picture")
    picture = unquote(address[1]).lstrip("/")
    width, height = keypoints[0].original_width, keypoints[0].original_height
    marks = [
        (it.keypointlabels[0], Mark(it.x * width / 100, it.y * height / 100)) for it in keypoints
    ]
    before_upload = _UPLOAD_PREFIX.sub("", picture.rpartition("/")[2])
    return Annotation(picture, shared.by_name(marks, picture), (width, height), (before_upload,))
