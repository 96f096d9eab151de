"""A folder of videos, sent to a server as `track` jobs and gathered into a study's files."""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facewire_client.messages import FacewireError
from facewire_client.wires import Wire

if TYPE_CHECKING:
    from facewire_client.client import AsyncClient

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob", ".mxf", ".dv", ".gif", ".y4m"),
    *(".mjpeg", ".mjpg", ".h264", ".264", ".hevc", ".h265", ".265"),
)
_POLL_S = 0.5
_BAD_VIDEO = ("bad_input", "too_large")
# What the start of a file holds, if facewire wrote it.
_VIDEO_MARKS = {".json": b'"core_sha256"', ".csv": b"frame,face_id,timestamp"}
_STUDY_MARKS = {
    "summary.csv": b"video,person,in_view_s,",
    "events.csv": b"video,person,event,",
    "report.html": b"<!-- facewire study -->",
}


class RemoteStudy:
    def __init__(
        self,
        client: "AsyncClient",
        wire: Wire,
        folder: Path,
        out: Path,
        settings: dict[str, Any],
    ) -> None:
        self._client, self._wire, self._out, self._settings = client, wire, out, settings
        videos = sorted((it.relative_to(folder).as_posix(), it) for it in _videos_below(folder))
        if not videos:
            raise ValueError(f"there are no videos in {folder}")
        self._videos = dict(videos)
        self._errors: dict[str, str] = {}

    async def run(
        self, at_once: int, on_video: Callable[[str, str | None], object]
    ) -> dict[str, str]:
        if at_once < 1:
            raise ValueError("at_once must be 1 or more")
        for name, mark in _STUDY_MARKS.items():
            _check_ours(self._out / name, mark)
        model_id = (await self._client.request("GET", "models", self._settings["model"]))["id"]
        core_id = (await self._client.request("GET", "models", "generic"))["id"]
        due = [
            name
            for name in self._videos
            if not await self._wire.work(partial(self._is_done, name, model_id, core_id))
        ]
        for name in _STUDY_MARKS if due else ():
            (self._out / name).unlink(missing_ok=True)
        await self._track(deque(due), at_once, on_video)
        body = await self._wire.work(self._entries)
        for name, text in (await self._client.request("POST", "studies", content=body)).items():
            if name in _STUDY_MARKS:
                (draft := self._out / f".{name}.part").write_bytes(text.encode())
                draft.replace(self._out / name)
        return self._errors

    def _is_done(self, name: str, model_id: str, core_id: str) -> bool:
        for suffix, mark in _VIDEO_MARKS.items():
            _check_ours(self._file(name, suffix), mark)
        with suppress(OSError, ValueError, KeyError), self._videos[name].open("rb") as video:
            details = json.loads(self._file(name, ".json").read_bytes())
            return bool(
                details["settings"].items() >= self._settings.items()
                and details["model_sha256"].startswith(model_id)
                and details["core_sha256"].startswith(core_id)
                and details["table_bytes"] == self._file(name, ".csv").stat().st_size
                and details["video"]["sha256"] == hashlib.file_digest(video, "sha256").hexdigest()
            )
        return False

    async def _track(
        self, waiting: deque[str], at_once: int, on_video: Callable[[str, str | None], object]
    ) -> None:
        running: dict[str, str] = {}  # the names of videos, by their jobs' ids
        try:
            while waiting or running:
                while waiting and len(running) < at_once:
                    name = waiting[0]
                    try:
                        running[await self._start(name)] = name
                    except (OSError, FacewireError) as error:
                        if isinstance(error, FacewireError) and error.code not in _BAD_VIDEO:
                            if error.code == "busy":
                                break
                            raise
                        self._errors[name] = str(error)
                        on_video(name, str(error))
                    waiting.popleft()
                await self._wire.sleep(_POLL_S)
                for job_id, name in list(running.items()):
                    if await self._collect(job_id, name):
                        del running[job_id]
                        on_video(name, self._errors.get(name))
        finally:
            for job_id in running:  # nobody would fetch their results
                with suppress(FacewireError):
                    await self._client.request("DELETE", "jobs", job_id)

    async def _start(self, name: str) -> str:
        self._file(name, "").parent.mkdir(parents=True, exist_ok=True)
        for suffix in _VIDEO_MARKS:  # the details go first and come last: they vouch for the table
            self._file(name, suffix).unlink(missing_ok=True)
        video = self._videos[name]
        return await self._client.track_video(video, name=_readable(name), **self._settings)

    async def _collect(self, job_id: str, name: str) -> bool:
        """Whether the job has ended."""
        job = await self._client.job(job_id)
        if job["state"] in ("queued", "running"):
            return False
        if job["state"] == "done":
            for suffix in reversed(_VIDEO_MARKS):
                await self._client.download_results(job_id, self._file(name, suffix))
        else:
            self._errors[name] = job["error"] or f"its job was {job['state']}"
        return True

    def _entries(self) -> bytes:
        entries = [{"name": _readable(name)} | self._outcome(name) for name in self._videos]
        return json.dumps(entries).encode()

    def _outcome(self, name: str) -> dict[str, Any]:
        if name in self._errors:
            return {"error": _readable(self._errors[name])}
        return {"details": json.loads(self._file(name, ".json").read_bytes())}

    def _file(self, name: str, suffix: str) -> Path:
        return self._out / f"{name}{suffix}"


def _videos_below(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    real = folder.resolve()
    if any(it.is_relative_to(real) for it in above):  # a link that leads back up
        return
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name.endswith(".overlay.mp4"):
            continue
        if path.is_dir():
            yield from _videos_below(path, (*above, real))
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            yield path


def _check_ours(path: Path, mark: bytes) -> None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        if (head := file.read(512)) and mark not in head:
            raise FileExistsError(
                f"facewire did not write {path}; move it, or choose another folder"
            )


def _readable(text: str) -> str:
    """A file's name need not be UTF-8."""
    return text.encode(errors="backslashreplace").decode()
