"""Video files, read as upright frames with their real times."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from facewire.errors import InputError
from facewire.types import Image


@dataclass(frozen=True, slots=True)
class Frame:
    index: int  # from 0
    time_ms: float  # since the first frame
    image: Image


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    options = {"protocol_whitelist": "none", "format_whitelist": "mov,matroska,avi,asf"}
    try:
        with path.open("rb") as file, av.open(file, "r", options=options) as container:
            if not container.streams.video:
                raise InputError(f"{path.name} holds no video")
            yield container
    except av.FFmpegError as error:
        raise InputError(f"{path.name} is not a readable video: {error.strerror}") from None


def count_frames(path: Path) -> int | None:
    """What the header promises, for a progress bar; a browser's recording does not say."""
    with _opened(path) as container:
        return container.streams.video[0].frames or None


def read_frames(path: Path, colour: bool = False) -> Iterator[Frame]:
    """Full-range grey frames, or BGR with `colour`; a damaged file raises where the damage is."""
    with _opened(path) as container:
        start_s = None
        for index, frame in enumerate(container.decode(video=0)):
            start_s = frame.time if start_s is None else start_s
            image = np.asarray(frame.to_ndarray(format="bgr24" if colour else "gray"), np.uint8)
            yield Frame(index, 1000 * (frame.time - start_s), np.rot90(image, frame.rotation // 90))
