"""Datasets by name: a folder each, of files that never change and a manifest that lists them.

Files go in first and the manifest is replaced last, so a crash leaves the old dataset or the new.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from uuid import uuid4

from facewire.errors import ChangedError, ConflictError, InputError, NotFoundError
from facewire.formats.label_sets import read_bundle
from facewire.formats.label_sets.bundle import open_zip
from facewire.formats.label_sets.label_file import Annotation
from facewire.formats.media.video import read_frames
from facewire.shapes.scheme import IBUG68
from facewire.store.dataset import (
    Dataset,
    UnreadableError,
    read_dataset,
    read_summary,
    write_manifest,
)
from facewire.store.disk import Disk
from facewire.store.expectation import ANYTHING, Expectation, unless_forced
from facewire.store.files import (
    discard,
    discard_drafts,
    draft_beside,
    flush,
    link,
    publish,
    remove,
)
from facewire.store.manifest import FrameEdit, Manifest, Summary
from facewire.store.names import exists_as_spelled, file_name, names_in, refuse_namesake

_OWN_FILE = re.compile(r"[0-9a-f]{32}(\.[^.]*)?|video-[0-9a-f]{16}")

Edit = Callable[[Manifest], Manifest]
Pictures = Iterable[tuple[Annotation, bytes]]


class DatasetStore:
    def __init__(self, disk: Disk) -> None:
        self._disk, self._top = disk, disk.folder("datasets")

    def summaries(self) -> Iterator[Summary]:
        for name in names_in(self._top):
            try:
                if self.folder(name).is_dir():
                    yield read_summary(self.folder(name))
            except UnreadableError as error:
                yield Summary(name=name, unreadable=str(error))
            except InputError:  # just deleted, or not a name that a dataset can have
                pass

    def read(self, name: str) -> Dataset:
        return read_dataset(self.folder(name))

    def folder(self, name: str) -> Path:
        return self._top / file_name(name, "dataset")

    def to_replace(self, name: str, expect: Expectation = ANYTHING) -> Manifest | None:
        """What a write would replace. Raises if there may be no such write."""
        try:
            manifest: Manifest | None = self.read(name).manifest
        except NotFoundError:
            manifest = None
        except UnreadableError as error:
            raise ConflictError(f"{error}; it is left as it is") from None
        expect.check(f"the dataset {name!r}", manifest.etag if manifest else None)
        return manifest

    def check_room(self, name: str, expect: Expectation = ANYTHING) -> Manifest | None:
        refuse_namesake(self.folder(name), name)
        return self.to_replace(name, expect)

    @contextmanager
    def held(self, name: str, expect: Expectation = ANYTHING) -> Iterator[Dataset]:
        """The dataset, with no change to its files until the block ends; keep that short."""
        with self._disk.lock("datasets"):
            manifest = self.to_replace(name, expect)
            yield Dataset(self.folder(name), manifest) if manifest else self.read(name)

    def upload(
        self, name: str, archive: Path, expect: Expectation = ANYTHING, keep_video: bool = True
    ) -> Manifest:
        self.check_room(name, expect)  # before the slow part
        with self._disk.scratch() as staged, open_zip(archive) as bundle:
            scheme, pictures = read_bundle(bundle)
            new = stage(staged, ((picture.annotation, picture.data) for picture in pictures))
            manifest = Manifest.empty(scheme).adding(new)
            with self._disk.lock("datasets"):
                if (old := self.check_room(name, expect)) and keep_video:
                    manifest = manifest.keeping_video_of(old)
                return self.commit(name, manifest, staged.iterdir())

    def set_video(self, name: str, video: Path, expect: Expectation = ANYTHING) -> Manifest:
        """Takes the file away from where it is, which must be scratch space."""
        video = stage_video(video)
        with self._disk.lock("datasets"):
            manifest = self.check_room(name, expect) or Manifest.empty(IBUG68)
            return self.commit(name, manifest.with_video(video.name), [video])

    def add_guesses(
        self,
        name: str,
        video: Path,
        staged: Path,
        new: dict[str, Annotation],
        over: Iterable[str | None],
    ) -> Manifest:
        """Add frames of `video`, which may take the place of a video in `over`, in one change.

        A frame that is already there stays as it is.
        """
        with self.held(name) as dataset:
            if dataset.manifest.video not in (video.name, *over):
                raise ChangedError("the dataset's video changed while frames were being chosen")
            if dataset.manifest.video != video.name:
                link(video, staged / video.name)
            manifest = dataset.manifest.with_video(video.name)
            there = {frame.name for frame in manifest.frames}
            new = {file: one for file, one in new.items() if one.picture not in there}
            return self.commit(name, manifest.adding(new, video.name), staged.iterdir())

    def change(self, name: str, edit: Edit, expect: Expectation = ANYTHING) -> Manifest:
        with self.held(name, expect) as dataset:
            return self.commit(name, edit(dataset.manifest))

    def edit_frame(
        self, name: str, frame_id: int, edit: FrameEdit, expect: Expectation = ANYTHING
    ) -> Manifest:
        with self._holding_frame(name, frame_id, expect) as old:
            new = old.editing(frame_id, edit)
            if new is old:  # so an edit whose answer was lost can be sent again
                return old
            old.check_frame(frame_id, expect)
            return self.commit(name, new)

    def picture(self, name: str, frame_id: int, expect: Expectation) -> tuple[str, bytes]:
        """Its file's name and contents. They never change, so any of the frame's ETags matches."""
        with self._holding_frame(name, frame_id, expect) as manifest:
            file = Dataset(self.folder(name), manifest).picture(manifest.frame(frame_id))
            return file.name, file.read_bytes()

    def delete_frame(self, name: str, frame_id: int, expect: Expectation = ANYTHING) -> None:
        with self._holding_frame(name, frame_id, expect) as old:
            old.check_frame(frame_id, expect)
            self._disk.deleting(lambda: self.commit(name, old.without(frame_id)))

    def delete_video(self, name: str, expect: Expectation = ANYTHING) -> None:
        with self.held(name, expect) as dataset:
            self._disk.deleting(lambda: self.commit(name, dataset.manifest.with_video(None)))

    def delete(self, name: str, expect: Expectation = ANYTHING, force: bool = False) -> None:
        with self._disk.lock("datasets"):
            with unless_forced(force):
                self.to_replace(name, expect)
            if not exists_as_spelled(self.folder(name)):
                raise NotFoundError(f"there is no dataset named {name!r}")
            remove(self.folder(name))

    def sweep(self) -> None:
        """Remove the files that a crash left unlisted."""
        with self._disk.lock("datasets"):
            discard_drafts(self._top)
        for name in names_in(self._top):
            with self._disk.lock("datasets"), suppress(InputError):
                _prune(self.folder(name))

    def commit(self, name: str, manifest: Manifest, files: Iterable[Path] = ()) -> Manifest:
        """Only while the dataset is held."""
        folder = self.folder(name)
        if folder.exists():
            try:
                self._fill(folder, manifest, files)
            finally:
                _prune(folder)
        else:  # a dataset's folder is never without its manifest
            with draft_beside(folder) as draft:
                draft.mkdir()
                self._fill(draft, manifest, files)
                publish(draft, folder)
        return manifest

    def _fill(self, folder: Path, manifest: Manifest, files: Iterable[Path]) -> None:
        for file in files:
            publish(file, folder / file.name)
        self._disk.keep_spare(write_manifest(folder, manifest))

    @contextmanager
    def _holding_frame(self, name: str, frame_id: int, expect: Expectation) -> Iterator[Manifest]:
        with self._disk.lock("datasets"):
            if manifest := self.to_replace(name):
                manifest.check_frame(frame_id, expect.at_any_revision())
            else:
                expect.check(f"the dataset {name!r}", None)
            yield manifest or self.read(name).manifest


def snapshot(source: Path, manifest: Manifest, folder: Path) -> Dataset:
    """Copy a held dataset into `folder`, out of reach of edits; links make it nearly free."""
    for file in manifest.files:
        if (source / file).exists():  # whatever needs a missing file will say so
            link(source / file, folder / file)
    write_manifest(folder, manifest)
    return Dataset(folder, manifest)


def stage(folder: Path, pictures: Pictures) -> dict[str, Annotation]:
    """The slow part of adding pictures, done before the lock is taken. The keys are their files."""
    staged = {}
    for annotation, data in pictures:
        file = folder / f"{uuid4().hex}{PurePosixPath(annotation.picture).suffix.lower()}"
        file.write_bytes(data)
        flush(file)
        staged[file.name] = annotation
    return staged


def stage_video(video: Path) -> Path:
    """Check an upload, and name it after its contents."""
    next(read_frames(video))
    with video.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    video = video.rename(video.with_name(f"video-{digest[:16]}"))
    flush(video)
    return video


def _prune(folder: Path) -> None:
    listed = read_dataset(folder).manifest.files
    discard_drafts(folder)
    for file in folder.iterdir():
        if file.name not in listed and _OWN_FILE.fullmatch(file.name):
            discard(file)
