"""Track a whole file into result files; the command line and the track job both run this."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from contextvars import copy_context
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from facewire.errors import InputError
from facewire.formats.media.folder import is_picture, read_pictures
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.video import read_frames
from facewire.formats.outputs.jsonl import Write, jsonl_writer
from facewire.formats.outputs.openface import openface_writer
from facewire.formats.outputs.overlay import overlay_writer
from facewire.tracker import Tracker
from facewire.tracking.model import Model
from facewire.types import Progress

Writer = Callable[[Path, Model], AbstractContextManager[Write]]
WRITERS = {".jsonl": jsonl_writer, ".csv": openface_writer, ".mp4": overlay_writer}
_FRAMES_AHEAD = 6


class Counts(NamedTuple):
    frames: int
    frames_with_face: int


def track_file(
    source: Path, outs: Sequence[Path], tracker: Tracker, progress: Progress | None = None
) -> Counts:
    """`source` is a video, a picture or a folder of pictures; each out's suffix picks its format.

    If the source turns out to be damaged, the results so far are kept, and InputError is raised.
    """
    writers = [(_writer_for(out), out) for out in outs]
    colour = any(writer is overlay_writer for writer, _ in writers)
    read = read_pictures if source.is_dir() or is_picture(source) else read_frames
    frames = _read_ahead(read(source, colour, progress))
    first = next(frames)  # a source that cannot be read must not wipe an earlier result
    count = with_face = 0
    with ExitStack() as stack:
        writes = [stack.enter_context(writer(out, tracker.model)) for writer, out in writers]
        for frame in chain([first], frames):
            if frame.source:
                tracker.reset()
            result = tracker.update(frame.image, frame.time_ms)
            result.frame = frame.index
            for write in writes:
                write(frame, result)
            count += 1
            with_face += bool(result.faces)
    return Counts(count, with_face)


def _writer_for(out: Path) -> Writer:
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"expected an output that ends in {', '.join(WRITERS)}; got {out.name}")
    return WRITERS[out.suffix.lower()]


def _read_ahead(frames: Iterator[DecodedFrame]) -> Iterator[DecodedFrame]:
    """The same frames, read on another core while these are tracked."""
    context = copy_context()  # a job reports its progress through it

    def read_next() -> DecodedFrame | None:
        return context.run(lambda: next(frames, None))

    with ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(read_next) for _ in range(_FRAMES_AHEAD))
        while frame := coming.popleft().result():
            coming.append(reader.submit(read_next))
            yield frame
