"""CVAT for images 1.1: faces as skeletons, or as plain `points` shapes."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from facewire.errors import InputError
from facewire.formats.label_sets import label_file as shared
from facewire.formats.label_sets.label_file import Annotation, LabelFile, Mark
from facewire.shapes.scheme import PointScheme

SUFFIX = ".xml"
CLUE = re.compile(rb"<annotations")


def read(data: bytes, file_name: str) -> LabelFile | None:
    root = shared.parse_xml(data)
    if root.tag != "annotations":
        return None
    if root.find("track") is not None:
        raise InputError('this is CVAT\'s video format; export "CVAT for images 1.1" instead')
    _check_counts(root)
    annotations = [_read_image(image) for image in root.iter("image") if len(image)]
    used = {name for shape in root.iterfind("image//points") for name in _point_names(shape)}
    declared = [label.findtext("name", "") for label in root.iterfind("meta//label[parent]")]
    names = (*(name for name in declared if name in used), *shared.in_natural_order(used))
    return LabelFile(PointScheme(tuple(dict.fromkeys(names))), annotations) if names else None


def _point_names(shape: Element) -> list[str]:
    label, count = shape.get("label", ""), shape.get("points", "").count(";") + 1
    return [label] if count == 1 else [f"{label}_{n}" for n in shared.numbered(count).names]


def _check_counts(root: Element) -> None:
    """A plain shape's points are known only by their order, so one left out shifts the rest."""
    counts: dict[str, int] = {}
    for image in root.iter("image"):
        for shape in image.iter("points"):
            label, count = shape.get("label", ""), len(_point_names(shape))
            if counts.setdefault(label, count) != count:
                raise InputError(
                    f"{label!r} has {count} points in {image.get('name')!r}, "
                    f"but {counts[label]} in an earlier picture"
                )


def _read_image(image: Element) -> Annotation:
    picture = image.get("name", "")
    marks = [
        (name, shared.parse_mark(pair.split(","), repr(picture), shape.get("occluded") == "1"))
        for shape in image.iter("points")
        if shape.get("outside") != "1"
        for name, pair in zip(_point_names(shape), shape.get("points", "").split(";"), strict=True)
    ]
    in_subset = f"images/{image.get('subset', '')}/{picture}"
    size = shared.stated_size(image)
    return Annotation(picture, shared.by_name(marks, picture), size, (in_subset,))


def write(labels: LabelFile) -> Iterator[tuple[str, bytes]]:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    declared = SubElement(SubElement(SubElement(root, "meta"), "task"), "labels")
    _declare(declared, name="face", type="skeleton")
    for name in labels.scheme.names:
        _declare(declared, name=name, type="points", parent="face")
    for number, annotation in enumerate(labels.annotations):
        size = shared.size_attributes(annotation.size)
        image = SubElement(root, "image", size, id=str(number), name=annotation.picture)
        skeleton = SubElement(image, "skeleton", label="face")
        for name in labels.scheme.names:
            x, y, hidden = annotation.marks.get(name, Mark(0, 0))
            flags = {"outside": f"{name not in annotation.marks:d}", "occluded": f"{hidden:d}"}
            SubElement(skeleton, "points", flags, label=name, points=f"{x:.2f},{y:.2f}")
    yield "annotations.xml", shared.xml_bytes(root)


def _declare(labels: Element, **fields: str) -> None:
    label = SubElement(labels, "label")
    for tag, text in fields.items():
        SubElement(label, tag).text = text
