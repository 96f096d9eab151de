"""Results as JSON Lines."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from facewire.formats.media.frame import DecodedFrame
from facewire.tracking.model import Model
from facewire.tracking.result import Result

Write = Callable[[DecodedFrame, Result], None]


@contextmanager
def jsonl_writer(path: Path, _: Model) -> Iterator[Write]:
    def write(frame: DecodedFrame, result: Result) -> None:
        line = result.to_json(source=frame.source) if frame.source else result.to_json()
        file.write(line + b"\n")

    with path.open("wb") as file:
        yield write
