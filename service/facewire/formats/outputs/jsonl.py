"""Results as JSON Lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from facewire.formats.media.frame import DecodedFrame
from facewire.formats.outputs import Write
from facewire.tracking.model import Model
from facewire.tracking.result import Result


@contextmanager
def jsonl_writer(file: BinaryIO, model: Model, max_faces: int) -> Iterator[Write]:
    def write(frame: DecodedFrame, result: Result) -> None:
        line = result.to_json(source=frame.source) if frame.source else result.to_json()
        file.write(line + b"\n")

    yield write
