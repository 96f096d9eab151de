"""Models by name: the bundled ones, and users' own, one file each."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from facewire.assets import MODELS_FOLDER
from facewire.errors import ConflictError, InputError, NotFoundError
from facewire.formats.model import BUNDLED, SUFFIX, load_model, read_card, read_model
from facewire.store.disk import Disk
from facewire.store.expectation import ANYTHING, Expectation, etag, unless_forced
from facewire.store.files import discard_drafts, remove, write
from facewire.store.names import exists_as_spelled, file_name, names_in, refuse_namesake
from facewire.tracking.model import Model


def model_id(data: bytes) -> str:
    """A model never changes, so its file's hash is both its identity and its revision."""
    return hashlib.sha256(data).hexdigest()[:32]


class ModelStore:
    def __init__(self, disk: Disk) -> None:
        self._disk, self._folder = disk, disk.folder("models")

    def describe_all(self) -> list[dict[str, Any]]:
        models = []
        for name in dict.fromkeys((*BUNDLED, *names_in(self._folder, SUFFIX))):
            try:
                models.append(self.describe(name))
            except NotFoundError:  # just deleted
                pass
            except (InputError, OSError) as error:
                facts = {"name": name, "bundled": False, "id": None, "etag": None, "bytes": 0}
                models.append(facts | {"points": [], "outlines": [], "unreadable": str(error)})
        return models

    def describe(self, name: str) -> dict[str, Any]:
        with self._existing(name) as path:
            card, data = read_card(path), path.read_bytes()
        identity = model_id(data)
        facts = {"name": name, "bundled": name in BUNDLED, "bytes": len(data)}
        return card | facts | {"id": identity, "etag": etag(identity)}

    def load(self, name: str) -> Model:
        with self._existing(name) as path:
            return load_model(name if name in BUNDLED else path)

    def export(self, name: str) -> bytes:
        with self._existing(name) as path:
            return path.read_bytes()

    def to_replace(self, name: str, expect: Expectation = ANYTHING) -> str | None:
        """The id of the model that a write would replace. Raises if there may be no such write."""
        self._own_path(name)
        try:
            present: str | None = self.describe(name)["id"]
        except NotFoundError:
            present = None
        except InputError as error:
            raise ConflictError(
                f"the model {name!r} cannot be read ({error}); it is left as it is"
            ) from None
        expect.check(f"the model {name!r}", present and etag(present))
        return present

    def check_room(self, name: str, expect: Expectation = ANYTHING) -> str | None:
        refuse_namesake(self._own_path(name), name)
        return self.to_replace(name, expect)

    def save(self, name: str, data: bytes, expect: Expectation = ANYTHING) -> None:
        with self._disk.lock("models"):
            self.check_room(name, expect)
            write(self._own_path(name), data)

    def upload(self, name: str, data: bytes, expect: Expectation = ANYTHING) -> None:
        self.check_room(name, expect)  # before the slow part
        read_model(data)
        self.save(name, data, expect)

    def delete(self, name: str, expect: Expectation = ANYTHING, force: bool = False) -> None:
        with self._disk.lock("models"):
            with unless_forced(force):
                self.to_replace(name, expect)
            with self._existing(name) as path:
                remove(path)

    def sweep(self) -> None:
        with self._disk.lock("models"):
            discard_drafts(self._folder)

    def _own_path(self, name: str) -> Path:
        if name in BUNDLED:
            raise InputError(f"{name!r} is a bundled model, which cannot be replaced or deleted")
        return self._folder / f"{file_name(name, 'model')}{SUFFIX}"

    @contextmanager
    def _existing(self, name: str) -> Iterator[Path]:
        path = MODELS_FOLDER / f"{name}{SUFFIX}" if name in BUNDLED else self._own_path(name)
        with suppress(FileNotFoundError):
            if exists_as_spelled(path):
                yield path
                return
        raise NotFoundError(f"there is no model named {name!r}")
