"""Model files: a zip of JSON and raw arrays. Nothing in one is ever run.

`header.json` has the version and the card. `parts.json` has the locator and the method, which are
all that a model's points depend on. The bundled `generic` also holds the rest of the core.
"""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, get_type_hints
from weakref import WeakValueDictionary

import orjson

from facewire.assets import MODELS_FOLDER
from facewire.checks import require
from facewire.core.locator import Locator
from facewire.core.model import Core
from facewire.errors import InputError
from facewire.formats.model_migrations import method_from_1
from facewire.formats.model_parts import Decoder, encode, field_names
from facewire.methods.asm import ActiveShape
from facewire.methods.base import Method
from facewire.methods.personal import Personal
from facewire.methods.predictors import Predictors
from facewire.shapes.scheme import PointScheme
from facewire.tracking.model import Model

VERSION = 2
SUFFIX = ".fwm"
BUNDLED = ("generic", "asm")
MAX_MODEL_BYTES = 128 << 20  # packed, and unpacked
_MAX_JSON_BYTES = 4 << 20
_METHODS = Method | Personal | Predictors | ActiveShape  # every kind that a file may hold
_GENERIC = MODELS_FOLDER / f"generic{SUFFIX}"
_FORMAT_1 = MODELS_FOLDER / f"format-1{SUFFIX}"  # the locator that those files stand on, but lack
_CORE_PARTS = [name for name in field_names(Core) if name != "locator"]
_locators: WeakValueDictionary[bytes, Locator] = WeakValueDictionary()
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
    path = locate_model(name)
    stat = path.stat()
    return _load(path.resolve(), stat.st_mtime_ns, stat.st_size, stat.st_ino)


def read_card(name: str | Path) -> dict[str, Any]:
    with _opened(locate_model(name)) as archive:
        return _header(archive)[1]


def read_model(data: bytes, with_core: bool = False) -> Model:
    return _read(io.BytesIO(data), with_core)


def model_bytes(model: Model, with_core: bool = False) -> bytes:
    """The same model always gives the same bytes."""
    members: dict[str, bytes] = {}
    parts = {"locator": encode(model.locator, members), "method": encode(model.method, members)}
    if with_core:
        parts["core"] = {name: encode(getattr(model.core, name), members) for name in _CORE_PARTS}
    card = model.card | {"points": model.scheme.names, "outlines": model.scheme.outlines}
    header = orjson.dumps({"version": VERSION, "card": card}, option=orjson.OPT_SERIALIZE_NUMPY)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in (
            {"header.json": header, "parts.json": orjson.dumps(parts)} | members
        ).items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def locate_model(name: str | Path) -> Path:
    path = MODELS_FOLDER / f"{name}{SUFFIX}" if name in BUNDLED else Path(name)
    if not path.is_file():
        raise InputError(f"no model {str(name)!r}: give {' or '.join(BUNDLED)}, or a model file")
    return path


@lru_cache(maxsize=32)
def _load(path: Path, *_version: int) -> Model:
    return _read(path, with_core=path == _GENERIC.resolve())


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


def _header(archive: zipfile.ZipFile) -> tuple[int, dict[str, Any]]:
    """The version and the card."""
    header = _json(archive, "header.json")
    if header["version"] not in range(1, VERSION + 1):
        raise InputError(
            f"the model has format {header['version']!r:.20}; upgrade facewire to read it"
        )
    require(isinstance(header["card"], dict), "it has no card")
    return header["version"], dict(header["card"])


def _read(source: Path | io.BytesIO, with_core: bool) -> Model:
    with _opened(source) as archive:
        (version, card), parts = _header(archive), _json(archive, "parts.json")
        decoder = Decoder(partial(_member, archive))
        names = decoder.decode(card["points"], tuple[str, ...])
        scheme = PointScheme(names, decoder.decode(card["outlines"], tuple[tuple[int, ...], ...]))
        if version == 1:
            locator, method = load_model(_FORMAT_1).locator, method_from_1(parts["method"], decoder)
        else:
            locator, method = _shared(decoder.decode(parts["locator"], Locator)), parts["method"]
        if with_core:
            hints = get_type_hints(Core)
            core = Core(
                locator, *(decoder.decode(parts["core"][it], hints[it]) for it in _CORE_PARTS)
            )
        else:
            core = load_model("generic").core
        return Model(scheme, card, core, locator, decoder.decode(method, _METHODS))


def _shared(locator: Locator) -> Locator:
    """Models with equal locators get one object, and so share it with the core where they can."""
    members: dict[str, bytes] = {}
    digest = hashlib.sha256(orjson.dumps(encode(locator, members)))
    for data in members.values():
        digest.update(data)
    return _locators.setdefault(digest.digest(), locator)
