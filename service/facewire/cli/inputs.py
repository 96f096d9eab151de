"""What an INPUT names: a path, an address or standard input."""

import os
import re
from collections.abc import Iterator
from io import FileIO
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from facewire.cli.progress import tell
from facewire.errors import InputError
from facewire.types import Progress

if TYPE_CHECKING:
    from facewire.formats.media.frame import DecodedFrame

RECONNECT_S = 120  # time for a camera to restart
ReconnectS = Annotated[
    float, Option(min=0, help="How long to wait for a stream that has stopped; 0 ends with it.")
]


class Input(NamedTuple):
    frames: Iterator["DecodedFrame"]
    is_live: bool = False  # it has no known end


def path_of(source: str) -> Path | None:
    """None for an address or standard input."""
    if source == "-" or re.match(r"\w\w+://", source):
        return None
    if not Path(source).exists():
        raise InputError(f"there is no file or folder {source}")
    return Path(source)


def open_input(
    source: str,
    colour: bool,
    reconnect_s: float,
    progress: Progress | None = None,
    outputs: list[Path] | None = None,
) -> Input:
    """`outputs` are left out of a folder."""
    from facewire.formats.media.folder import has_media_below, read_path
    from facewire.formats.media.stream import Stream
    from facewire.formats.media.video import read_open_file

    if path := path_of(source):
        frames = read_path(path, colour, progress, but=outputs or ())
        if has_media_below(path):
            tell(f"The subfolders of {path} are left out.")
        return Input(frames)
    if source != "-":
        stream = Stream(source, reconnect_s, tell)
    elif os.isatty(0):
        raise InputError("expected a video on standard input, but that is a terminal")
    elif S_ISREG(os.fstat(0).st_mode):
        return Input(read_open_file(FileIO(0, closefd=False), colour, progress))
    else:
        stream = Stream(_Pipe(0, closefd=False))
    return Input(stream.frames(colour), stream.is_live)


class _Pipe(FileIO):
    def seekable(self) -> bool:
        return False  # Windows says that a pipe can seek
