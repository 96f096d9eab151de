"""The files that a command is to write, checked before its work and not after it."""

import os
from collections.abc import Iterable
from pathlib import Path

from facewire.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = set(map(_identity, filter(None, inputs)))
    for path in filter(None, outputs):
        if _identity(path) in taken:
            raise InputError(f"{path} is given twice, and would be overwritten")
        taken.add(_identity(path))
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file to write")
        if path.is_file():
            _check_replaceable(path)


def _check_replaceable(path: Path) -> None:
    from facewire.formats.media.video import is_video
    from facewire.formats.outputs.overlay import is_overlay

    if not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only")
    if is_video(path) and path.stat().st_size and not is_overlay(path):
        raise InputError(f"{path} is a video that facewire did not write; choose another name")


def _identity(path: Path) -> tuple[int, int] | str:
    """Two names can be one file: by a link, or on a volume that ignores case."""
    if path.exists():
        return path.stat().st_dev, path.stat().st_ino
    return os.path.normcase(os.path.realpath(path))
