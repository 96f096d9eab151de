"""The files of a whole study, made from its videos' details alone."""

import csv
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from facewire.formats.outputs.openface import as_text
from facewire.study.details import FIGURES, Findings, VideoEntry


class StudyFile(NamedTuple):
    make: Callable[[Sequence[VideoEntry]], str]
    start: bytes  # by which one that facewire wrote is known


def _summary(entries: Sequence[VideoEntry]) -> str:
    rows = ([name, one.person, *map(one.summary.get, FIGURES)] for name, one in _people(entries))
    return _csv(["video", "person", *FIGURES], rows)


def _events(entries: Sequence[VideoEntry]) -> str:
    rows = ([name, one.person, *event] for name, one in _people(entries) for event in one.events)
    return _csv(["video", "person", "event", "start_s", "end_s"], rows)


def _report(entries: Sequence[VideoEntry]) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    pages.filters["shown"] = lambda value, form: "" if value is None else format(value, form)
    return pages.get_template("report.html").render(entries=entries)


STUDY_FILES = {
    "summary.csv": StudyFile(_summary, b"video,person,in_view_s,"),
    "events.csv": StudyFile(_events, b"video,person,event,start_s,end_s\n"),
    "report.html": StudyFile(_report, b"<!doctype html>\n<!-- facewire study -->"),
}


def _people(entries: Sequence[VideoEntry]) -> list[tuple[str, Findings]]:
    return [(as_text(it.name), one) for it in entries if it.details for one in it.details.people]


def _csv(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    text = StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()
