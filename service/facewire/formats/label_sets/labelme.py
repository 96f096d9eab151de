"""labelme: a JSON file for each picture, with a `point` shape for each landmark."""

import re
from typing import Literal

from pydantic import Field

from facewire.formats.label_sets import label_file as shared
from facewire.formats.label_sets.label_file import Annotation, Entry, LabelFile, Mark

SUFFIX = ".json"
CLUE = re.compile(rb'"shape_type"')

_Lines = Literal["points", "line", "linestrip"]
_Areas = Literal["polygon", "rectangle", "oriented_rectangle", "rotation", "circle", "mask"]


class _Shape(Entry):
    label: str
    points: list[tuple[float, float]]
    shape_type: Literal["point"] | _Lines | _Areas | None = None


class _File(Entry):
    shapes: list[_Shape]
    width: int | None = Field(None, alias="imageWidth")
    height: int | None = Field(None, alias="imageHeight")
    picture: str = Field(alias="imagePath")


def read(data: bytes, file_name: str) -> LabelFile | None:
    document = shared.parse_json(data)
    if not isinstance(document, dict) or "shapes" not in document:
        return None
    file = shared.validated(_File, document)
    marks = [
        (shape.label, Mark(*point))
        for shape in file.shapes
        if shape.shape_type == "point"
        for point in shape.points
    ]
    size = (file.width, file.height) if file.width and file.height else None
    # People rename a picture and its file together, which leaves the old name inside.
    namesake = file_name.rpartition(".")[0] + ".png"
    annotation = Annotation(file.picture, shared.by_name(marks, file.picture), size, (namesake,))
    return shared.of_used_points([annotation])
