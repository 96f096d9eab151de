"""The files that a command is to write, checked before its work and not after it."""

from collections.abc import Iterable
from pathlib import Path

from facewire.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = set(map(_identity, filter(None, inputs)))
    for path in filter(None, outputs):
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent} to write {path.name} in")
        if _identity(path) in taken:
            raise InputError(f"{path} is given twice, and would be overwritten")
        taken.add(_identity(path))


def _identity(path: Path) -> tuple[int, int] | Path:
    """Two names can be one file: by a link, or on a volume that ignores case."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
