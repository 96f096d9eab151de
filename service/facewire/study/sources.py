"""Which videos a study has, what each is called in it, and whether one has changed."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from facewire.errors import InputError
from facewire.formats.aside import written_aside
from facewire.formats.media.video import is_video
from facewire.study.details import sha256_of
from facewire.types import Progress

OVERLAY_SUFFIX = ".overlay.mp4"


def find_videos(inputs: Sequence[Path]) -> dict[str, Path]:
    """By their paths below their inputs; or, if two of those are alike, below all the inputs."""
    found: dict[Path, Path] = {}
    for given in inputs:
        if not given.exists():
            raise InputError(f"there is no file or folder {given}")
        source = Path(os.path.abspath(given))  # noqa: PTH100, as `resolve` would rename a link
        videos = list(_below(source, ())) if source.is_dir() else [source]
        if not videos:
            raise InputError(f"there are no videos in {given}")
        for video in videos:
            found.setdefault(video, source if source.is_dir() else source.parent)
    if len({video.relative_to(root) for video, root in found.items()}) < len(found):
        try:
            found = dict.fromkeys(found, Path(os.path.commonpath(list(found.values()))))
        except ValueError:
            raise InputError("videos on two drives have the same name; rename one") from None
    return dict(
        sorted((video.relative_to(root).as_posix(), video) for video, root in found.items())
    )


def _below(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if any(it.is_relative_to(real) for it in above):  # a link that leads back up
        return
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name.endswith(OVERLAY_SUFFIX):
            continue
        if path.is_dir():
            yield from _below(path, (*above, real))
        elif is_video(path):
            yield path


def hash_videos(
    videos: dict[str, Path], cache: Path, progress: Progress
) -> dict[str, str | OSError]:
    """A file is read again only if the system says that it was touched."""
    known: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        known = json.loads(cache.read_bytes())

    def hashed(name: str) -> str | OSError:
        try:
            stat = videos[name].stat()
            if not videos[name].is_file():
                return OSError(0, "not a regular file")
            stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
            if known.get(name, [""])[0] != stamp:
                known[name] = [stamp, sha256_of(videos[name])]
        except OSError as error:
            return error
        return known[name][1]

    hashes = {}
    with ThreadPoolExecutor(4) as threads:
        for name, answer in zip(videos, threads.map(hashed, videos), strict=True):
            hashes[name] = answer
            progress(0, f"checking video {len(hashes)} of {len(videos)}")
    with written_aside(cache) as file:
        file.write(json.dumps(known, sort_keys=True).encode())
    return hashes
