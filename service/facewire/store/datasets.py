"""Datasets by name: a folder each, of files that never change and a manifest that lists them.

Files go in first and the manifest is replaced last, so a crash leaves the old dataset or the new.
"""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from uuid import uuid4

from pydantic import ValidationError

from facewire.errors import InputError, NotFoundError
from facewire.formats.label_sets import labelled_frame, read_bundle, write_zip
from facewire.formats.label_sets.bundle import open_zip
from facewire.formats.label_sets.frames import Labels
from facewire.formats.label_sets.label_file import Annotation, LabelFile
from facewire.formats.media.picture import decode_picture
from facewire.formats.media.video import read_frames
from facewire.shapes.scheme import IBUG68
from facewire.store.disk import Disk, file_name, flush, link, publish
from facewire.store.manifest import Manifest

_MANIFEST = "dataset.json"


@dataclass(frozen=True)
class Dataset:
    """A dataset as it was when it was read."""

    folder: Path
    manifest: Manifest

    @property
    def video(self) -> Path:
        if self.manifest.video is None:
            raise NotFoundError("the dataset has no video; upload one first")
        return self.folder / self.manifest.video

    def labels(self) -> Labels:
        scheme, frames = self.manifest.scheme, []
        for frame in self.manifest.labelled:
            image = decode_picture((self.folder / frame.file).read_bytes())
            frames.append(labelled_frame(scheme, frame.annotation(scheme.names), image))
        return Labels(scheme, tuple(frames))

    def export(self, format_name: str, path: Path) -> None:
        scheme, frames = self.manifest.scheme, self.manifest.labelled
        labels = LabelFile(scheme, [frame.annotation(scheme.names) for frame in frames])
        write_zip(path, format_name, labels, [self.folder / frame.file for frame in frames])


def read_dataset(folder: Path) -> Dataset:
    name = unquote(folder.name)
    try:
        return Dataset(folder, _parse((folder / _MANIFEST).read_bytes()))
    except FileNotFoundError:
        raise NotFoundError(f"there is no dataset named {name!r}") from None
    except ValidationError:
        raise InputError(f"the dataset {name!r} is damaged, or is from a newer facewire") from None


@lru_cache(maxsize=4)  # an editor fetches every picture, and each fetch needs the manifest
def _parse(data: bytes) -> Manifest:
    return Manifest.model_validate_json(data)


class DatasetStore:
    def __init__(self, disk: Disk) -> None:
        self._disk, self._top = disk, disk.folder("datasets")

    def read_all(self) -> Iterator[tuple[str, Manifest]]:
        for name in sorted(unquote(folder.name) for folder in self._top.iterdir()):
            with suppress(InputError):  # one that is damaged or just deleted must not hide the rest
                yield name, self.read(name).manifest

    def read(self, name: str) -> Dataset:
        return read_dataset(self.folder(name))

    def folder(self, name: str) -> Path:
        return self._top / file_name(name, "dataset")

    @contextmanager
    def held(self, name: str) -> Iterator[Dataset]:
        """The dataset, with no change to its files until the block ends; keep that short."""
        with self._disk.lock("datasets"):
            yield self.read(name)

    def snapshot(self, name: str, folder: Path) -> Dataset:
        """Fill `folder` with a copy that later edits leave alone; links make it nearly free."""
        with self.held(name) as dataset:
            for file in (_MANIFEST, *dataset.manifest.files):
                link(dataset.folder / file, folder / file)
        flush(folder)
        return Dataset(folder, dataset.manifest)

    def upload(self, name: str, archive: Path) -> Manifest:
        self.folder(name)  # refuses a bad name before the slow part
        with self._disk.scratch() as staged, open_zip(archive) as bundle:
            scheme, pictures = read_bundle(bundle)
            new = _stage(staged, ((picture.annotation, picture.data) for picture in pictures))
            manifest = Manifest.empty(scheme).adding(new)
            with self._disk.lock("datasets"):
                with suppress(InputError):
                    if not (old := self.read(name).manifest).frames:  # its video awaits labels
                        manifest = manifest.with_video(old.video)
                return self._commit(name, manifest, staged.iterdir())

    def set_video(self, name: str, video: Path) -> Manifest:
        """Takes the file away from where it is, which must be scratch space."""
        next(read_frames(video))  # raises for a file that is no video
        with video.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        video = video.rename(video.with_name(f"video-{digest[:16]}"))
        flush(video)  # the slow part, done before the lock is taken
        with self._disk.lock("datasets"):
            try:
                manifest = self.read(name).manifest
            except NotFoundError:
                manifest = Manifest.empty(IBUG68)
            return self._commit(name, manifest.with_video(video.name), [video])

    def add_guesses(
        self, name: str, video: str, pictures: Iterable[tuple[Annotation, bytes]]
    ) -> Manifest:
        """Add frames of `video` with a model's points; one that is already there stays as it is."""
        with self._disk.scratch() as staged:
            new = _stage(staged, pictures)
            with self.held(name) as dataset:
                if dataset.manifest.video != video:
                    raise InputError("the dataset's video changed while frames were being chosen")
                there = {frame.name for frame in dataset.manifest.frames}
                new = {file: one for file, one in new.items() if one.picture not in there}
                return self._commit(name, dataset.manifest.adding(new, video), staged.iterdir())

    def change(self, name: str, edit: Callable[[Manifest], Manifest]) -> Manifest:
        with self.held(name) as dataset:
            return self._commit(name, edit(dataset.manifest))

    def delete(self, name: str) -> None:
        with self._disk.lock("datasets"):
            if not self.folder(name).exists():
                raise NotFoundError(f"there is no dataset named {name!r}")
            self._disk.remove(self.folder(name))

    def sweep(self) -> None:
        """Remove the files that a crash left unlisted."""
        for folder in self._top.iterdir():
            with self._disk.lock("datasets"):
                _prune(folder)

    def _commit(self, name: str, manifest: Manifest, files: Iterable[Path] = ()) -> Manifest:
        folder = self.folder(name)
        try:
            if not folder.exists():
                folder.mkdir()
                flush(self._top)
            for file in files:
                publish(file, folder / file.name)
            self._disk.write(folder / _MANIFEST, manifest.model_dump_json().encode())
        finally:
            _prune(folder)
        return manifest


def _stage(folder: Path, pictures: Iterable[tuple[Annotation, bytes]]) -> dict[str, Annotation]:
    staged = {}
    for annotation, data in pictures:
        file = folder / f"{uuid4().hex}{PurePosixPath(annotation.picture).suffix.lower()}"
        file.write_bytes(data)
        flush(file)  # the slow part, done before the lock is taken
        staged[file.name] = annotation
    return staged


def _prune(folder: Path) -> None:
    try:
        listed = {_MANIFEST, *read_dataset(folder).manifest.files}
    except NotFoundError:
        shutil.rmtree(folder, ignore_errors=True)
    except (InputError, NotADirectoryError):
        pass  # not ours to judge
    else:
        for file in folder.iterdir():
            if file.name not in listed:
                file.unlink()
