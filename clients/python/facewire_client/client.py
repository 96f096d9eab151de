"""The server's routes, as methods."""

import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from shutil import make_archive
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Literal, Self, Unpack
from urllib.parse import quote

import httpx

from facewire_client.messages import FacewireError, Job, Options, Result
from facewire_client.stream import AsyncStream
from facewire_client.study import RemoteStudy
from facewire_client.wires import AsyncioWire, Wire

POLL_S = 0.25
FINISHED = ("done", "failed", "cancelled")


class AsyncClient:
    """A connection to the server at `url`. `tls` can trust a certificate of your own."""

    _WIRE: type[Wire] = AsyncioWire

    def __init__(
        self,
        url: str,
        token: str | None = None,
        timeout_s: float = 120,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._url = f"{url.rstrip('/')}/v1"
        self._wire = self._WIRE(headers, timeout_s, tls or ssl.create_default_context())

    @asynccontextmanager
    async def stream(
        self, crops: bool = True, quality: int = 80, **options: Unpack[Options]
    ) -> AsyncIterator[AsyncStream]:
        stream = await self.open_stream(crops, quality, **options)
        try:
            yield stream
        finally:
            await stream.close()

    async def open_stream(
        self, crops: bool = True, quality: int = 80, **options: Unpack[Options]
    ) -> AsyncStream:
        """A stream that is yours to close."""
        query = str(httpx.QueryParams({"mode": "every", **options}))  # type: ignore[dict-item]
        socket = await self._wire.dial(f"ws{self._url.removeprefix('http')}/track?{query}")
        try:
            return await AsyncStream.on(socket, crops, quality)
        except BaseException:
            await socket.close()
            raise

    async def landmarks(self, picture: bytes, **options: Unpack[Options]) -> Result:
        """The faces in one JPEG, PNG or WebP."""
        result: Result = await self.request("POST", "landmarks", content=picture, params=options)
        return result

    async def upload_labels(self, dataset: str, labels: str | Path) -> None:
        """Store a zip, or a folder, of labels and their pictures."""
        with TemporaryDirectory() as scratch:
            if Path(labels).is_dir():
                pack = partial(make_archive, f"{scratch}/labels", "zip", labels)
                labels = await self._wire.work(pack)
            await self._upload(labels, "datasets", dataset)

    async def upload_video(self, dataset: str, video: str | Path) -> None:
        await self._upload(video, "datasets", dataset, "video")

    async def upload_model(self, model: str, file: str | Path) -> None:
        await self._upload(file, "models", model, "file")

    async def download_video(self, dataset: str, file: str | Path) -> None:
        await self._download(file, "datasets", dataset, "video")

    async def download_model(self, model: str, file: str | Path) -> None:
        await self._download(file, "models", model, "file")

    async def download_results(self, job_id: str, file: str | Path) -> None:
        """Save a `track` job's results, in the format that `file` ends in: .jsonl, .csv, .json."""
        await self._download(file, "jobs", job_id, f"results{Path(file).suffix.lower()}")

    async def start_job(
        self,
        /,
        kind: Literal["suggest", "train", "optimise", "track"],
        dataset: str,
        **fields: object,
    ) -> str:
        """Returns the job's id."""
        body = {"kind": kind, "dataset": dataset, **fields}
        job: Job = await self.request("POST", "jobs", json=body)
        return job["id"]

    async def track_video(self, video: str | Path, /, **options: object) -> str:
        """Start a `track` job on a video, with no dataset. Returns the job's id."""
        query = {"name": Path(video).name} | {k: v for k, v in options.items() if v is not None}
        job: Job = await self._upload(video, "jobs", "track", method="POST", params=query)
        return job["id"]

    async def study(
        self,
        folder: str | Path,
        out: str | Path,
        model: str = "generic",
        max_faces: int = 4,
        focal_px: float | None = None,
        at_once: int = 16,
        on_video: Callable[[str, str | None], object] = lambda name, error: None,
    ) -> dict[str, str]:
        """As `facewire study`, on the server's workers. Returns why each failed video failed.

        `at_once` is how many videos the server is given at a time.
        """
        settings = {"model": model, "max_faces": max_faces, "focal_px": focal_px}
        study = RemoteStudy(self, self._wire, Path(folder), Path(out), settings)
        return await study.run(at_once, on_video)

    async def jobs(self, limit: int = 200, before: Job | None = None) -> list[Job]:
        """A page of jobs, newest first. For the next page, pass its last job as `before`."""
        query = {"limit": limit} | ({"before": before["id"]} if before else {})
        jobs: list[Job] = await self.request("GET", "jobs", params=query)
        return jobs

    async def job(self, job_id: str) -> Job:
        job: Job = await self.request("GET", "jobs", job_id)
        return job

    async def cancel(self, job_id: str) -> Job:
        """The job's state says whether that was in time."""
        job: Job = await self.request("POST", "jobs", job_id, "cancel")
        return job

    async def wait(
        self,
        job_id: str,
        timeout_s: float = float("inf"),
        on_progress: Callable[[Job], object] = lambda job: None,
    ) -> Job:
        """Returns the job once it is done, and raises if it fails or is cancelled."""
        deadline = time.monotonic() + timeout_s
        while (job := await self.job(job_id))["state"] not in FINISHED:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the job is still {job['state']} after {timeout_s} s")
            on_progress(job)
            await self._wire.sleep(POLL_S)
        if job["state"] != "done":
            raise FacewireError(job["state"], job["error"] or f"the job was {job['state']}")
        return job

    async def request(self, /, method: str, *path: str | int, **arguments: Any) -> Any:
        """The JSON from any route, as in `request("DELETE", "models", name)`."""
        answer = await self._call(method, path, None, **arguments)
        return answer.json() if answer.content else None

    async def close(self) -> None:
        await self._wire.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _upload(self, file: str | Path, *path: str, method: str = "PUT", **more: Any) -> Any:
        length = {"Content-Length": str(Path(file).stat().st_size)}  # too long is refused at once
        with Path(file).open("rb") as content:
            body = self._wire.body(content)
            return await self.request(method, *path, content=body, headers=length, **more)

    async def _download(self, file: str | Path, *path: str) -> None:
        """Aside, so that a download that breaks off leaves no part of a file."""
        with TemporaryDirectory(prefix=".", dir=Path(file).parent) as scratch:
            with (draft := Path(scratch) / "part").open("wb") as output:
                await self._call("GET", path, output)
            draft.replace(file)

    async def _call(
        self, method: str, path: tuple[str | int, ...], into: BinaryIO | None, **arguments: Any
    ) -> httpx.Response:
        if {"", ".", ".."} & set(path):  # these would lead to another route
            raise ValueError("a name cannot be empty, or only dots")
        url = "/".join([self._url, *(quote(str(part), safe="") for part in path)])
        answer = await self._wire.call(method, url, into, **arguments)
        if not answer.is_success:
            raise _refusal(answer)
        return answer


def _refusal(response: httpx.Response) -> FacewireError:
    try:
        return FacewireError(response.json()["code"], response.json()["message"])
    except (ValueError, KeyError):  # from a proxy, perhaps
        return FacewireError("http", f"the server answered {response.status_code}")
