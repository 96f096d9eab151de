"""One dataset's folder, as it was when it was read."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.parse import unquote

from cachetools import LRUCache

from facewire.errors import ConflictError, InputError, NotFoundError
from facewire.formats.label_sets import write_zip
from facewire.formats.label_sets.frames import Labels, labelled_frame
from facewire.formats.label_sets.label_file import LabelFile
from facewire.formats.media.picture import decode_picture
from facewire.store.files import write
from facewire.store.manifest import MANIFEST_FILE, Manifest, StoredFrame, Summary, with_frames
from facewire.store.names import exists_as_spelled

# By the hash of the file, so another process's change is never missed. Every picture that an editor
# fetches needs the manifest, and a list needs only the summaries, which are small.
_manifests: LRUCache[bytes, Manifest] = LRUCache(4)
_summaries: LRUCache[bytes, Summary] = LRUCache(4096)
_parsing = Lock()  # more threads at it would only take more turns from the streams


class UnreadableError(InputError):
    """A dataset's folder is there, but its manifest cannot be used."""


@dataclass(frozen=True)
class Dataset:
    folder: Path
    manifest: Manifest

    @property
    def video(self) -> Path:
        if self.manifest.video is None:
            raise NotFoundError("the dataset has no video; upload one first")
        if not (self.folder / self.manifest.video).is_file():
            raise ConflictError("the file of the dataset's video is missing; upload it again")
        return self.folder / self.manifest.video

    def picture(self, frame: StoredFrame) -> Path:
        if not (self.folder / frame.file).is_file():
            raise ConflictError(
                f"the picture of frame {frame.id} ({frame.name}) is missing from the data folder; "
                f"restore {frame.file}, or delete the frame"
            )
        return self.folder / frame.file

    def labels(self) -> Labels:
        scheme, frames = self.manifest.scheme, []
        for frame in self.manifest.labelled:
            image = decode_picture(self.picture(frame).read_bytes())
            frames.append(labelled_frame(scheme, frame.annotation(scheme.names), image))
        return Labels(scheme, tuple(frames))

    def export(self, format_name: str, path: Path) -> None:
        scheme, frames = self.manifest.scheme, self.manifest.labelled
        labels = LabelFile(scheme, [frame.annotation(scheme.names) for frame in frames])
        write_zip(path, format_name, labels, list(map(self.picture, frames)))


def first_id(name: str) -> str:
    """For a dataset of version 0.1, which stored none. Any later one of its name gets a new id."""
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def read_dataset(folder: Path) -> Dataset:
    data, key = _read(folder)
    with _parsing:
        if key not in _manifests:
            _manifests[key] = _parse(data, unquote(folder.name))
        return Dataset(folder, _manifests[key])


def read_summary(folder: Path) -> Summary:
    data, key = _read(folder)
    name = unquote(folder.name)
    with _parsing:
        if key not in _summaries:
            _summaries[key] = (_manifests.get(key) or _parse(data, name)).summary(name)
        return _summaries[key]


def write_manifest(folder: Path, manifest: Manifest) -> int:
    """Returns the file's size."""
    frames = b",".join(frame.stored_json() for frame in manifest.frames)
    data = with_frames(manifest.model_dump(exclude={"frames"}), frames)
    write(folder / MANIFEST_FILE, data)
    key = _key(folder, data)
    with _parsing:
        _manifests[key] = manifest
    return len(data)


def _read(folder: Path) -> tuple[bytes, bytes]:
    name = unquote(folder.name)
    try:
        if exists_as_spelled(folder):
            data = (folder / MANIFEST_FILE).read_bytes()
            return data, _key(folder, data)
    except OSError as error:
        if folder.exists():
            cause = f"the dataset {name!r} cannot be read: {MANIFEST_FILE}: {error.strerror}"
            raise UnreadableError(cause) from None
    raise NotFoundError(f"there is no dataset named {name!r}")


def _key(folder: Path, data: bytes) -> bytes:
    return hashlib.sha256(data).digest() + folder.name.encode()


def _parse(data: bytes, name: str) -> Manifest:
    def frame_by_frame(fields: dict[str, Any]) -> object:  # other threads get turns in between
        return StoredFrame.model_validate(fields) if "file" in fields else fields

    try:
        fields = json.loads(data, object_hook=frame_by_frame)
        return Manifest.model_validate({"id": first_id(name)} | fields)
    except (ValueError, TypeError, RecursionError):
        raise UnreadableError(
            f"the dataset {name!r} is damaged, or is from a newer facewire"
        ) from None
