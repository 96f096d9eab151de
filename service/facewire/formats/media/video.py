"""Video files, read as upright frames with their real times."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import BinaryIO
from uuid import UUID

import av
from av.container import InputContainer

from facewire.errors import InputError
from facewire.formats.media.container import DECODER_THREADS, Video, open_container
from facewire.formats.media.frame import DecodedFrame
from facewire.types import Progress

# A file is read by its contents; these only tell which of a folder's files to try.
SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob", ".mxf", ".dv", ".gif", ".y4m"),
    *(".mjpeg", ".mjpg", ".h264", ".264", ".hevc", ".h265", ".265"),
)
_WMV_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le


def is_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_frames(
    path: Path,
    colour: bool = False,
    progress: Progress | None = None,
    threads: int = DECODER_THREADS,
) -> Generator[DecodedFrame, None, None]:
    """Full-range grey frames, or BGR with `colour`.

    A file that is damaged or cut short gives all the frames that it can, and then raises.
    """
    with path.open("rb") as file:
        yield from read_open_file(file, colour, progress, threads)


def read_open_file(
    file: BinaryIO, colour: bool, progress: Progress | None, threads: int = DECODER_THREADS
) -> Iterator[DecodedFrame]:
    size = os.fstat(file.fileno()).st_size
    with open_video(file) as container:
        video = Video(container, threads=threads)
        for frame in video.frames(colour):
            if progress and size and frame.index % 16 == 0:
                progress(file.tell() / size, f"frame {frame.index}")
            yield frame
        video.check_whole(lacks_bytes=video.format == "asf" and size < _stated_wmv_bytes(file))


def open_video(file: BinaryIO, **options: str) -> InputContainer:
    try:
        return open_container(file, None, **options)
    except (av.FFmpegError, OSError):
        raise InputError("not a video that can be read, or one that is cut short") from None


def _stated_wmv_bytes(file: BinaryIO) -> int:
    """FFmpeg reads a WMV that is cut short without a word."""
    file.seek(0)
    properties = file.read(2**16).partition(_WMV_PROPERTIES)[2]
    return int.from_bytes(properties[24:32], "little")


def usual_suffix(path: Path) -> str:
    """How the name of a video like this one ends."""
    with path.open("rb") as file, open_video(file) as container:
        video = Video(container)
    name, codec = video.format, video.codec
    if name == "matroska":
        return ".webm" if codec in ("vp8", "vp9", "av1") else ".mkv"
    odd = {"mov": "mp4", "asf": "wmv", "mpegts": "ts", "ogg": "ogv", "yuv4mpegpipe": "y4m"}
    return f".{odd.get(name, name)}"


def codec_of(path: Path) -> str:
    with path.open("rb") as file, open_video(file) as container:
        return Video(container).codec
