"""What a label file says, before its pictures are read; and what the label formats share."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar
from xml.etree.ElementTree import Element, ParseError, indent, tostring

from defusedxml.ElementTree import fromstring
from pydantic import BaseModel, ValidationError

from facewire.errors import InputError, TooLargeError, first_cause
from facewire.shapes.scheme import IBUG68, MAX_POINTS, PointScheme

MAX_FRAMES = 1000
MAX_TOTAL_PIXELS = 2_000_000_000  # training holds them all in memory, a byte each
MAX_COORDINATE_PX = 1_000_000
MAX_NAME_BYTES = 80
_CONTROLS = {"Cc", "Cs", "Zl", "Zp"}  # with lone surrogates, and line and paragraph breaks
_REORDERS = {"LRO", "RLO", "LRE", "RLE", "PDF", "LRI", "RLI", "FSI", "PDI"}  # could disguise a name


class Mark(NamedTuple):
    x: float
    y: float
    hidden: bool = False


@dataclass(frozen=True)
class Annotation:
    picture: str  # a path, as the label file spells it
    marks: Mapping[str, Mark]  # by point name; a point that nobody placed is absent
    size: tuple[int, int] | None = None  # the picture's width and height, if the file says
    aliases: tuple[str, ...] = ()  # other paths that the format's tool keeps that picture at


@dataclass(frozen=True)
class LabelFile:
    scheme: PointScheme
    annotations: Sequence[Annotation]
    lists_every_point: bool = True  # or only those that it places


class Entry(BaseModel, coerce_numbers_to_str=True):
    """A part of a JSON file. Tools write ids and names as numbers or as text."""


_EntryType = TypeVar("_EntryType", bound=Entry)


def check_limits(frame_count: int, total_pixels: int = 0) -> None:
    if frame_count > MAX_FRAMES:
        raise TooLargeError(f"more than the limit of {MAX_FRAMES:,} labelled frames")
    if total_pixels > MAX_TOTAL_PIXELS:
        raise TooLargeError(f"the pictures have more than {MAX_TOTAL_PIXELS:,} pixels in all")


def is_printable(text: str) -> bool:
    """Unlike `str.isprintable`, takes every kind of space, and emoji however new or joined."""
    return text.isprintable() or not any(
        unicodedata.category(letter) in _CONTROLS
        or unicodedata.bidirectional(letter) in _REORDERS
        or letter in "\ufffe\uffff"
        for letter in text
    )


def check_name(name: str, of: str) -> str:
    is_visible = any(unicodedata.category(letter) not in ("Zs", "Cf") for letter in name)
    if not (is_printable(name) and is_visible and len(name.encode()) <= MAX_NAME_BYTES):
        raise InputError(
            f"a {of}'s name is 1 to {MAX_NAME_BYTES} bytes of printable text, not {name[:99]!r}"
        )
    return name


def numbered(count: int) -> PointScheme:
    if count > MAX_POINTS:  # before a name is made for each
        raise InputError(f"expected 1 to {MAX_POINTS} points, got {count}")
    return PointScheme(tuple(map(str, range(count))))


def in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """Each name once, with 2 before 10."""
    padded = {name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name) for name in names}
    return tuple(sorted(padded, key=padded.__getitem__))


def of_used_points(annotations: Sequence[Annotation]) -> LabelFile | None:
    """For a format that declares no points."""
    names = in_natural_order(name for annotation in annotations for name in annotation.marks)
    return LabelFile(PointScheme(names), annotations, lists_every_point=False) if names else None


def recognise(labels: LabelFile) -> LabelFile:
    """Give the iBUG scheme to 68 points that have its names, or that have only numbers."""
    names = in_natural_order(check_name(name, "point") for name in labels.scheme.names)
    if set(names) == set(IBUG68.names):
        return LabelFile(IBUG68, labels.annotations)
    if len(names) != len(IBUG68) or len({re.sub(r"\d+$", "", name) for name in names}) > 1:
        return labels
    new = dict(zip(names, IBUG68.names, strict=True))
    renamed = [
        replace(one, marks={new[name]: mark for name, mark in one.marks.items()})
        for one in labels.annotations
    ]
    return LabelFile(IBUG68, renamed)


def by_name(marks: Iterable[tuple[str, Mark]], picture: str) -> dict[str, Mark]:
    named: dict[str, Mark] = {}
    for name, mark in marks:
        if name in named:
            raise InputError(f"{picture!r} has two points named {name!r}; label one face a picture")
        named[name] = mark
    return named


def parse_mark(fields: Sequence[str], place: str, hidden: bool = False) -> Mark:
    try:
        x, y = map(float, fields)
    except ValueError:
        found = " ".join(fields)[:40]
        raise InputError(f"{place}: expected two numbers like 31.5, got {found!r}") from None
    return Mark(x, y, hidden)


def text_of(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace")


def parse_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not readable as JSON: {error}") from None


def validated(kind: type[_EntryType], parsed: Any) -> _EntryType:
    try:
        return kind.model_validate(parsed)
    except ValidationError as error:
        raise InputError(first_cause(error.errors())) from None


def parse_xml(data: bytes) -> Element:
    try:
        return fromstring(data)
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"not readable as XML: {error}") from None


def stated_size(image: Element) -> tuple[int, int] | None:
    try:
        return int(image.attrib["width"]), int(image.attrib["height"])
    except (KeyError, ValueError):
        return None


def size_attributes(size: tuple[int, int] | None) -> dict[str, str]:
    return {"width": str(size[0]), "height": str(size[1])} if size else {}


def xml_bytes(root: Element) -> bytes:
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def bounding_box(annotation: Annotation) -> tuple[float, float, float, float]:
    """Left, top, width and height."""
    xs, ys, _ = zip(*annotation.marks.values(), strict=True)
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
