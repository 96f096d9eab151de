"""Track frames into result files; the command line and the track job both run this."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from io import BufferedWriter, FileIO
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO

from facewire.errors import InputError
from facewire.formats.aside import written_aside
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.outputs import Writer
from facewire.formats.outputs.jsonl import jsonl_writer
from facewire.formats.outputs.openface import openface_writer
from facewire.formats.outputs.overlay import overlay_writer
from facewire.tracker import Tracker
from facewire.tracking.model import Model
from facewire.tracking.result import Result

WRITERS: dict[str, Writer] = {
    ".jsonl": jsonl_writer,
    ".csv": openface_writer,
    ".mp4": overlay_writer,
}
STANDARD_OUTPUT = Path("-")


@dataclass(frozen=True)
class TrackSettings:
    model: Model
    max_faces: int = 1
    smoothing: bool = True
    focal_px: float | None = None

    def tracker(self, pixel_aspect: float = 1.0) -> Tracker:
        return Tracker(self.model, self.max_faces, self.smoothing, self.focal_px, pixel_aspect)


@dataclass
class Counts:
    frames: int = 0
    frames_with_face: int = 0


Tracked = Iterator[tuple[DecodedFrame, Result]]


def needs_colour(outs: Iterable[Path]) -> bool:
    """Also refuses a format that has no writer."""
    return overlay_writer in list(map(_writer_for, outs))


def tracked(frames: Iterable[DecodedFrame], settings: TrackSettings) -> Tracked:
    """Each frame with its result. Each file of a folder starts afresh."""
    for _, of_one_file in groupby(frames, key=lambda frame: frame.source):
        tracker = None
        for frame in of_one_file:
            tracker = tracker or settings.tracker(frame.pixel_aspect)
            result = tracker.update(
                frame.image if frame.grey is None else frame.grey, frame.time_ms
            )
            result.frame = frame.index
            yield frame, result


def write_results(results: Tracked, outs: Sequence[Path], settings: TrackSettings) -> Counts:
    """The files appear only at the end. A source that fails midway still gives them, and raises."""
    counts, fault = Counts(), None
    if (first := next(results, None)) is None:  # no frame must not wipe an earlier result
        return counts
    with ExitStack() as renaming, ExitStack() as finishing:
        files = [renaming.enter_context(_opened(out)) for out in outs]
        writes = [
            finishing.enter_context(_writer_for(out)(file, settings.model, settings.max_faces))
            for out, file in zip(outs, files, strict=True)
        ]
        try:
            for frame, result in chain([first], results):
                for write, out, file in zip(writes, outs, files, strict=True):
                    write(frame, result)
                    if out == STANDARD_OUTPUT:
                        file.flush()
                counts.frames += 1
                counts.frames_with_face += bool(result.faces)
        except InputError as error:
            fault = error
    if fault:
        raise fault
    return counts


def _writer_for(out: Path) -> Writer:
    suffix = ".jsonl" if out == STANDARD_OUTPUT else out.suffix.lower()
    if suffix not in WRITERS:
        raise InputError(f"expected an output that ends in {', '.join(WRITERS)}; got {out.name}")
    return WRITERS[suffix]


def _opened(out: Path) -> AbstractContextManager[BinaryIO]:
    if out == STANDARD_OUTPUT:
        return BufferedWriter(FileIO(1, "w", closefd=False))
    return written_aside(out)
