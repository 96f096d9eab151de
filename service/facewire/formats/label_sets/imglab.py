"""dlib's imglab XML: a box for each face, holding named parts at whole pixels."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from facewire.formats.label_sets import label_file as shared
from facewire.formats.label_sets.bundle import mend_utf8
from facewire.formats.label_sets.label_file import Annotation, LabelFile
from facewire.shapes.scheme import IBUG68, PointScheme

SUFFIX = ".xml"
CLUE = re.compile(rb"<dataset")

_BARE_AMPERSAND = re.compile(rb"&(?!\0|#?\w+;)")  # dlib does not escape what it writes
# It starts the file's comment, since dlib knows only the parts that are placed.
_ALL_PARTS = "All parts, one a line:\n"
_ORDER_PREFIX = re.compile(r"^[0-9]{3}:")


def read(data: bytes, file_name: str) -> LabelFile | None:
    root = shared.parse_xml(_BARE_AMPERSAND.sub(b"&amp;", data))
    if root.tag != "dataset":
        return None
    boxes = [
        (image, box)
        for image in root.iter("image")
        for box in image.iterfind("box[part]")
        if box.get("ignore") != "1"
    ]
    if not boxes:
        return None
    placed = [part.get("name", "") for _, box in boxes for part in box.iter("part")]
    listed = root.findtext("comment", "").partition(_ALL_PARTS)[2].splitlines()
    parts = shared.in_natural_order(placed + (listed if {*listed} >= {*placed} else []))
    return LabelFile(PointScheme(tuple(map(_point_name, parts))), [_read_box(*b) for b in boxes])


def _point_name(part_name: str) -> str:
    return _ORDER_PREFIX.sub("", mend_utf8(part_name, "latin-1"))


def _read_box(image: Element, box: Element) -> Annotation:
    picture = mend_utf8(image.get("file", ""), "latin-1")
    marks = []
    for part in box.iter("part"):
        name, fields = _point_name(part.get("name", "")), (part.get("x", ""), part.get("y", ""))
        marks.append((name, shared.parse_mark(fields, f"{picture!r}, part {name!r}")))
    return Annotation(picture, shared.by_name(marks, picture), shared.stated_size(image))


def write(labels: LabelFile) -> Iterator[tuple[str, bytes]]:
    # dlib numbers parts by sorting their names as text, so each name starts with its place.
    parts = {
        name: f"{place:02}" if labels.scheme == IBUG68 else f"{place:03}:{name}"
        for place, name in enumerate(labels.scheme.names)
    }
    root = Element("dataset")
    SubElement(root, "comment").text = _ALL_PARTS + "\n".join(parts.values())
    images = SubElement(root, "images")
    for annotation in labels.annotations:
        size = shared.size_attributes(annotation.size)
        image = SubElement(images, "image", size, file=annotation.picture)
        left, top, width, height = map(round, shared.bounding_box(annotation))
        edges = {"left": left, "top": top, "width": width + 1, "height": height + 1}
        box = SubElement(image, "box", {key: str(value) for key, value in edges.items()})
        for name, mark in annotation.marks.items():
            SubElement(box, "part", name=parts[name], x=str(round(mark.x)), y=str(round(mark.y)))
    yield "labels.xml", shared.xml_bytes(root)
