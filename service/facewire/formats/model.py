"""Model files: a zip of JSON and raw little-endian arrays. Nothing in one is ever run.

`header.json` has the version and the card. `parts.json` mirrors the model's dataclasses, each as
its class name and fields, so renaming one of those needs a new version and a migration here.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import lru_cache
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import orjson

from facewire.assets import MODELS_FOLDER
from facewire.checks import require
from facewire.core.model import Core
from facewire.errors import InputError
from facewire.methods.asm import ActiveShape
from facewire.methods.base import Method
from facewire.methods.personal import Personal
from facewire.methods.predictors import Predictors
from facewire.shapes.scheme import PointScheme
from facewire.tracking.model import Model

VERSION = 1
SUFFIX = ".fwm"
BUNDLED = ("generic", "asm")
MAX_MODEL_BYTES = 128 << 20  # packed, and unpacked
_MAX_JSON_BYTES = 4 << 20
_METHODS = Method | Personal | Predictors | ActiveShape | None  # every kind that a file may hold
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
    OverflowError,
)


def load_model(name: str | Path) -> Model:
    """A bundled model, or the one in a file. Streams that ask for the same file share it."""
    path = _locate(name)
    stat = path.stat()
    return _load(path.resolve(), stat.st_mtime_ns, stat.st_size, stat.st_ino)


def read_card(name: str | Path) -> dict[str, Any]:
    with _opened(_locate(name)) as archive:
        return _card(archive)


def read_model(data: bytes) -> Model:
    return _read(io.BytesIO(data))


def model_bytes(model: Model) -> bytes:
    """The same model always gives the same bytes. Only a model with no other method has a core."""
    members: dict[str, bytes] = {}
    core = model.core if type(model.method) is Method else None
    parts = {"core": _encode(core, members), "method": _encode(model.method, members)}
    card = model.card | {"points": model.scheme.names, "outlines": model.scheme.outlines}
    header = orjson.dumps({"version": VERSION, "card": card}, option=orjson.OPT_SERIALIZE_NUMPY)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in (
            {"header.json": header, "parts.json": orjson.dumps(parts)} | members
        ).items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _locate(name: str | Path) -> Path:
    path = MODELS_FOLDER / f"{name}{SUFFIX}" if name in BUNDLED else Path(name)
    if not path.is_file():
        raise InputError(f"no model {str(name)!r}: give {' or '.join(BUNDLED)}, or a model file")
    return path


@lru_cache(maxsize=32)
def _load(path: Path, *_version: int) -> Model:
    return _read(path)


@contextmanager
def _opened(source: Path | io.BytesIO) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source) as archive:
            entries = archive.infolist()
            if sum(entry.file_size for entry in entries) > MAX_MODEL_BYTES:
                raise InputError(f"a model may hold at most {MAX_MODEL_BYTES >> 20} MiB")
            require(all(e.compress_type == zipfile.ZIP_DEFLATED for e in entries), "wrong packing")
            yield archive
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError("not a facewire model file, or a damaged one") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)  # never more than it declares


def _json(archive: zipfile.ZipFile, name: str) -> Any:
    require(archive.getinfo(name).file_size <= _MAX_JSON_BYTES, f"{name} is too long")
    return orjson.loads(_member(archive, name))


def _card(archive: zipfile.ZipFile) -> dict[str, Any]:
    header = _json(archive, "header.json")
    if header["version"] != VERSION:
        raise InputError(
            f"the model has format {header['version']!r:.20}; upgrade facewire to read it"
        )
    require(isinstance(header["card"], dict), "it has no card")
    return dict(header["card"])


def _read(source: Path | io.BytesIO) -> Model:
    with _opened(source) as archive:
        card, parts, reader = _card(archive), _json(archive, "parts.json"), _Reader(archive)
        names = reader.decode(card["points"], tuple[str, ...])
        scheme = PointScheme(names, reader.decode(card["outlines"], tuple[tuple[int, ...], ...]))
        core = reader.decode(parts["core"], Core | None) or load_model("generic").core
        return Model(scheme, card, core, reader.decode(parts["method"], _METHODS) or Method())


def _encode(value: Any, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray):
        name = f"arrays/{len(members)}"
        members[name] = value.astype(value.dtype.newbyteorder("<")).tobytes()
        return {"array": name, "dtype": value.dtype.name, "shape": value.shape}
    if is_dataclass(value):
        own = {field.name: _encode(getattr(value, field.name), members) for field in fields(value)}
        return {"kind": type(value).__name__} | own
    return [_encode(item, members) for item in value] if isinstance(value, tuple) else value


class _Reader:
    """Builds only what the type hints allow; each part then checks its own sizes and indices."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._unread = archive, set(archive.namelist())

    def decode(self, stored: Any, hint: Any) -> Any:
        options = get_args(hint) if isinstance(hint, UnionType) else (hint,)
        if stored is None and type(None) in options:
            return None
        if hasattr(options[0], "__dataclass_fields__"):
            name = stored["kind"].replace("Compass", "PoseEstimator")
            stored = {key.replace("compass", "estimator"): it for key, it in stored.items()}
            kind = {option.__name__: option for option in options}[name]
            hints = get_type_hints(kind)
            return kind(*(self.decode(stored[f.name], hints[f.name]) for f in fields(kind)))
        if get_origin(hint) is tuple:
            return tuple(self.decode(item, get_args(hint)[0]) for item in stored)
        if hint in (int, float, str, bool):
            require(
                type(stored) is hint or (hint, type(stored)) == (float, int),
                f"expected {hint.__name__}",
            )
            return hint(stored)
        return self._array(stored, np.dtype(_scalar_type(hint)))

    def _array(self, stored: Any, dtype: np.dtype[Any]) -> Any:
        require(stored["dtype"] == dtype.name, f"expected an array of {dtype.name}")
        self._unread.remove(stored["array"])  # naming one array many times would multiply its size
        array = np.frombuffer(_member(self._archive, stored["array"]), dtype.newbyteorder("<"))
        require(dtype.kind != "f" or (np.abs(array) < 1e9).all(), "a number is out of range")
        return array.view(dtype).reshape(stored["shape"])


def _scalar_type(hint: Any) -> Any:
    """The np.float32 in NDArray[np.float32], however this NumPy spells that alias."""
    return _scalar_type(get_args(hint)[-1]) if get_args(hint) else hint
