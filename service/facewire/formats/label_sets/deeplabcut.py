"""DeepLabCut's CollectedData CSV: a few header rows, then a row of x and y for each picture."""

import csv
import re
from io import StringIO

from facewire.errors import InputError
from facewire.formats.label_sets import label_file as shared
from facewire.formats.label_sets.label_file import Annotation, LabelFile
from facewire.shapes.scheme import MAX_POINTS, PointScheme

SUFFIX = ".csv"
CLUE = re.compile(rb'bodyparts"? *[,;\t]')

_DELIMITER = re.compile(r'bodyparts"? *([,;\t])')  # a spreadsheet saves its own country's
_MOST_COLUMNS = 32 * MAX_POINTS  # a project may list many individuals


def read(data: bytes, file_name: str) -> LabelFile | None:
    text = shared.text_of(data)
    if not (delimiter := _DELIMITER.search(text)):
        return None
    try:
        lines = csv.reader(StringIO(text, newline=""), delimiter=delimiter[1])
        rows = ([cell.strip() for cell in row] for row in lines if "".join(row).strip())
        parts = next((row for row in rows if row[0] == "bodyparts"), [])
        axes = next(rows, [""])
        if axes[0] != "coords" or "likelihood" in axes:  # those are its network's guesses
            return None
        columns = _x_columns(parts, axes)
        scheme = PointScheme(tuple(dict.fromkeys(columns.values())))
        annotations = []
        for row in rows:
            if any(row[min(columns) :]):
                annotations.append(_read_row(row, columns, f"line {lines.line_num}"))
                shared.check_limits(len(annotations))
    except csv.Error as error:
        raise InputError(f"not readable as CSV: {error}") from None
    return LabelFile(scheme, annotations)


def _x_columns(parts: list[str], axes: list[str]) -> dict[int, str]:
    """Each point's name, by the column of its x."""
    columns = [column for column, axis in enumerate(axes) if axis == "x"]
    if not columns or len(axes) > _MOST_COLUMNS:
        raise InputError(f"expected x and y columns for 1 to {MAX_POINTS} points")
    for column in columns:
        pair = parts[column : column + 2]
        if axes[column + 1 : column + 2] != ["y"] or not pair or {*pair} - {""} != {pair[0]}:
            raise InputError(
                f"expected one bodypart's x and y in columns {column + 1} and the next"
            )
    return {column: parts[column] for column in columns}


def _read_row(row: list[str], columns: dict[int, str], place: str) -> Annotation:
    if len(row) < max(columns) + 2:
        raise InputError(f"{place}: expected {max(columns) + 2} cells, got {len(row)}")
    picture = "/".join(row[: min(columns)])  # in one column, or since version 2.2 in three
    marks = []
    for column, name in columns.items():
        cells = [cell.replace(",", ".") for cell in row[column : column + 2]]
        if any(cell.lower() not in ("", "nan", "na") for cell in cells):
            marks.append((name, shared.parse_mark(cells, f"{place}, {name!r}")))
    return Annotation(picture, shared.by_name(marks, picture))
