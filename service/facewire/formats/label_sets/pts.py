"""iBUG .pts: one file for each picture, a point a line, with the first pixel at (1, 1)."""

import math
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from facewire.errors import InputError, TooLargeError
from facewire.formats.label_sets.label_file import (
    Annotation,
    LabelFile,
    Mark,
    numbered,
    parse_mark,
    text_of,
)

SUFFIX = ".pts"
CLUE = re.compile(rb"[!-~]")  # an empty file is a picture that nobody labelled

_MAX_BYTES = 64 * 1024
_FRAMING = re.compile(r"|[{}]|version\s*:.*|#.*", re.IGNORECASE)
_COUNT = re.compile(r"n_points\s*:\s*([0-9]{1,9})", re.IGNORECASE)


def read(data: bytes, file_name: str) -> LabelFile | None:
    if len(data) > _MAX_BYTES:
        raise TooLargeError(f"larger than the limit of {_MAX_BYTES // 1024} KiB for a .pts file")
    text = text_of(data)
    promised, marks = None, []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if count := _COUNT.fullmatch(line):
            promised = int(count[1])
        elif not _FRAMING.fullmatch(line):
            marks.append(parse_mark(line.split(), f"line {number}"))
    if promised not in (None, len(marks)):
        raise InputError(f"n_points is {promised}, but {len(marks)} points follow")
    if text.count("{") != text.count("}"):
        raise InputError("a brace is missing; the file may be cut short")
    if not marks:
        return None
    scheme = numbered(len(marks))
    placed = {str(n): Mark(mark.x - 1, mark.y - 1) for n, mark in enumerate(marks) if _placed(mark)}
    return LabelFile(scheme, [Annotation(file_name, placed)])


def _placed(mark: Mark) -> bool:
    # The format has no marker for a missing point; these are the ones that people use.
    return mark[:2] not in ((0, 0), (-1, -1)) and not (math.isnan(mark.x) and math.isnan(mark.y))


def write(labels: LabelFile) -> Iterator[tuple[str, bytes]]:
    for annotation in labels.annotations:
        marks = map(annotation.marks.get, labels.scheme.names)
        rows = "".join(f"{m.x + 1:.3f} {m.y + 1:.3f}\n" if m else "nan nan\n" for m in marks)
        text = f"version: 1\nn_points: {len(labels.scheme)}\n{{\n{rows}}}\n"
        yield str(PurePosixPath(annotation.picture).with_suffix(SUFFIX)), text.encode()
