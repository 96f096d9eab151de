"""A study's folder, brought up to date with its videos."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

import cv2
from filelock import lock_descriptor
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from facewire.errors import InputError
from facewire.formats.aside import written_aside
from facewire.formats.model import load_model
from facewire.formats.outputs.overlay import is_overlay
from facewire.study.details import Details, Setup, VideoEntry
from facewire.study.pool import run_tasks
from facewire.study.sources import OVERLAY_SUFFIX, find_videos, hash_videos
from facewire.study.tables import STUDY_FILES
from facewire.types import Progress

_TABLE, _PARTIAL, _DETAILS = ".csv", ".partial.csv", ".json"
_MARKS = {_DETAILS: b'"core_sha256"'} | dict.fromkeys(
    (_TABLE, _PARTIAL), b"frame,face_id,timestamp"
)
_HEAD_BYTES = 512


@dataclass(frozen=True)
class Study:
    out: Path
    model: str
    setup: Setup
    overlays: bool = False


@dataclass(frozen=True)
class _Video:
    """Called in another process, it writes its files."""

    study: Study
    name: str
    path: Path
    sha256: str
    has_one_core: bool = False

    def file(self, suffix: str) -> Path:
        return self.study.out / f"{self.name}{suffix}"

    def finished(self) -> Details | None:
        with suppress(OSError, ValueError):
            details = Details.model_validate_json(self.file(_DETAILS).read_bytes())
            if (
                details.follows(self.study.setup)
                and details.video.sha256 == self.sha256
                and details.table_bytes == self.file(_TABLE).stat().st_size
                and (self.file(OVERLAY_SUFFIX).exists() or not self.study.overlays)
            ):
                return details
        return None

    def __call__(self, progress: Progress) -> str | None:
        try:
            self._clear()
            self._track(progress)
        except InputError as error:
            return str(error)
        except OSError as error:
            return error.strerror or str(error)
        return None

    def _clear(self) -> None:
        """The details go first and come last: they vouch for the other files."""
        for suffix, mark in _MARKS.items():
            _check_ours(self.file(suffix), mark)
        if (overlay := self.file(OVERLAY_SUFFIX)).exists() and not is_overlay(overlay):
            raise InputError(f"facewire did not write {overlay}; move it away")
        for suffix in (*_MARKS, OVERLAY_SUFFIX):
            self.file(suffix).unlink(missing_ok=True)

    def _track(self, progress: Progress) -> None:
        from facewire.study.recording import Recording  # a run with no work needs none

        cv2.setNumThreads(1)  # each process has one core
        threadpool_limits(1)
        study, model = self.study, load_model(self.study.model)
        with TemporaryFile(dir=study.out) as spool:  # the system's own folder may be in memory
            recording = Recording(self.path, model, study.setup, spool, progress)
            recording.track(self.has_one_core)
            if recording.fault:
                recording.write(partial := self.file(_PARTIAL), self.sha256)
                raise InputError(f"{recording.fault}, and are in {partial.name}")
            overlays = [self.file(OVERLAY_SUFFIX)] if study.overlays else []
            details = recording.write(self.file(_TABLE), self.sha256, overlays)
        with written_aside(self.file(_DETAILS)) as file:
            file.write(details.to_json())


def run_study(
    inputs: Sequence[Path],
    study: Study,
    at_once: int,
    progress: Progress,
    before_tracking: Callable[[], object] = lambda: None,
) -> tuple[list[VideoEntry], int]:
    """Every video's entry, and how many of them were done already."""
    paths = find_videos(inputs)
    for name, kind in STUDY_FILES.items():
        _check_ours(study.out / name, kind.start)
    with _locked(study.out):
        hashes = hash_videos(paths, study.out / ".hashes", progress)
        errors = {name: it.strerror for name, it in hashes.items() if isinstance(it, OSError)}
        videos = [_Video(study, n, paths[n], it) for n, it in hashes.items() if isinstance(it, str)]
        done = {video.name: video.finished() for video in videos}
        if due := [video for video in videos if not done[video.name]]:
            before_tracking()
            for name in STUDY_FILES:  # or a stopped run would leave them beside newer tables
                (study.out / name).unlink(missing_ok=True)
            errors |= _track_all(due, at_once, progress)
            done |= {video.name: video.finished() for video in due}
        entries = [
            VideoEntry(
                name=_readable(name),
                details=done.get(name),
                error=_readable(errors.get(name)) or None,
            )
            for name in paths
        ]
        for name, kind in STUDY_FILES.items():
            with written_aside(study.out / name) as file:
                file.write(kind.make(entries).encode())
    return entries, len(videos) - len(due)


def _track_all(due: list[_Video], at_once: int, progress: Progress) -> dict[str, str | None]:
    sizes = {video.name: video.path.stat().st_size + 1 for video in due}
    total, shares, done_bytes = sum(sizes.values()), dict.fromkeys(sizes, 0.0), 0.0
    errors: dict[str, str | None] = {}

    def on_share(name: str, share: float) -> None:
        nonlocal done_bytes
        done_bytes += (share - shares[name]) * sizes[name]
        shares[name] = share
        progress(done_bytes / total, f"{len(errors)} of {len(due)} videos")

    # The largest first, so that no core is left alone with one at the end.
    due = sorted(due, key=lambda it: -sizes[it.name])
    fills_cores = min(at_once, len(due)) >= cpu_count()
    tasks = {video.name: replace(video, has_one_core=fills_cores) for video in due}
    for name, error in run_tasks(tasks, at_once, on_share):
        errors[name] = error
        on_share(name, 1)
    return errors


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("ab") as file:
        if not lock_descriptor(file.fileno(), blocking=False):
            raise InputError(f"another study is being written to {folder}")
        yield


def _check_ours(path: Path, mark: bytes) -> None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        if (head := file.read(_HEAD_BYTES)) and mark not in head:
            raise InputError(f"facewire did not write {path}; move it, or choose another folder")


def _readable(text: str | None) -> str:
    """A file's name need not be UTF-8."""
    return (text or "").encode(errors="backslashreplace").decode()
