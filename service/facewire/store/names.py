"""Users' names for models and datasets, as entries of a folder."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import quote, unquote

from facewire.errors import ConflictError, InputError
from facewire.formats.label_sets.label_file import check_name

# Windows takes these for devices, and drops a last dot.
_NOT_ON_WINDOWS = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).|\.$", re.IGNORECASE)


def file_name(name: str, of: str) -> str:
    """A user's name for something, as one harmless part of a path; `unquote` undoes it."""
    if name.startswith("."):
        raise InputError(f"a {of}'s name cannot start with a dot")
    quoted = quote(check_name(name, of), safe="")
    if sys.platform == "win32":
        quoted = _NOT_ON_WINDOWS.sub(lambda found: f"%{ord(found[0]):02X}", quoted)
    return quoted


def names_in(folder: Path, suffix: str = "") -> list[str]:
    entries = (path.name for path in folder.glob(f"[!.]*{suffix}"))
    return sorted({unquote(entry.removesuffix(suffix)) for entry in entries})


def exists_as_spelled(path: Path) -> bool:
    """On a volume that ignores case, `Ann` would open `ann`."""
    return path.exists() and path.name in os.listdir(path.parent)  # noqa: PTH208


def refuse_namesake(path: Path, name: str) -> None:
    if path.exists() and not exists_as_spelled(path):
        raise ConflictError(f"{name!r} differs only in case from a name in use; choose another")
