"""Models by name: the bundled ones, and users' own, one file each."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from facewire.assets import MODELS_FOLDER
from facewire.errors import InputError, NotFoundError
from facewire.formats.model import BUNDLED, SUFFIX, load_model, model_bytes, read_card, read_model
from facewire.store.disk import Disk, file_name, flush
from facewire.tracking.model import Model


class ModelStore:
    def __init__(self, disk: Disk) -> None:
        self._disk, self._folder = disk, disk.folder("models")

    def describe_all(self) -> list[dict[str, Any]]:
        own = sorted(unquote(path.stem) for path in self._folder.glob(f"*{SUFFIX}"))
        models = []
        for name in (*BUNDLED, *own):
            with suppress(InputError):  # one that is damaged or just deleted must not hide the rest
                models.append(self.describe(name))
        return models

    def describe(self, name: str) -> dict[str, Any]:
        with self._existing(name) as path:
            facts = {"name": name, "bundled": name in BUNDLED, "bytes": path.stat().st_size}
            return read_card(path) | facts

    def load(self, name: str) -> Model:
        with self._existing(name) as path:
            return load_model(name if name in BUNDLED else path)

    def export(self, name: str) -> bytes:
        with self._existing(name) as path:
            return path.read_bytes()

    def save(self, name: str, model: Model) -> None:
        self._disk.write(self.own_path(name), model_bytes(model))

    def upload(self, name: str, data: bytes) -> None:
        path = self.own_path(name)
        read_model(data)
        self._disk.write(path, data)

    def delete(self, name: str) -> None:
        with self._existing(name):
            self.own_path(name).unlink()
        flush(self._folder)

    def own_path(self, name: str) -> Path:
        if name in BUNDLED:
            raise InputError(f"{name!r} is a bundled model, which cannot be replaced or deleted")
        return self._folder / f"{file_name(name, 'model')}{SUFFIX}"

    @contextmanager
    def _existing(self, name: str) -> Iterator[Path]:
        path = MODELS_FOLDER / f"{name}{SUFFIX}" if name in BUNDLED else self.own_path(name)
        try:
            path.stat()
            yield path
        except FileNotFoundError:
            raise NotFoundError(f"there is no model named {name!r}") from None
