"""The server's routes, as methods."""

import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import make_archive
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self, Unpack
from urllib.parse import quote

import httpx
import websocket

from facewire_client.messages import FacewireError, Job, Options, Result
from facewire_client.stream import Stream, connection_errors

POLL_S = 0.25
FINISHED = ("done", "failed", "cancelled")


class Client:
    """A connection to the server at `url`. `tls` can trust a certificate of your own."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        timeout_s: float = 120,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._tls = tls or ssl.create_default_context()
        self._http = httpx.Client(
            base_url=f"{url.rstrip('/')}/v1/",
            headers=self._headers,
            timeout=timeout_s,
            verify=self._tls,
        )

    def stream(self, crops: bool = True, quality: int = 80, **options: Unpack[Options]) -> Stream:
        query = str(httpx.QueryParams({"mode": "every", **options}))  # type: ignore[dict-item]
        with connection_errors():
            socket = websocket.create_connection(
                f"ws{str(self._http.base_url).removeprefix('http')}track?{query}",
                timeout=self._http.timeout.read,
                header=self._headers,
                sslopt={"context": self._tls},
                suppress_origin=True,
                redirect_limit=0,  # a redirect would be handed the token
                skip_utf8_validation=True,  # decoding checks it, and far faster
            )
        try:
            return Stream(socket, crops, quality)
        except FacewireError:
            socket.close()
            raise

    def landmarks(self, picture: bytes, **options: Unpack[Options]) -> Result:
        """The faces in one JPEG, PNG or WebP."""
        result: Result = self.request("POST", "landmarks", content=picture, params=options)
        return result

    def upload_labels(self, dataset: str, labels: str | Path) -> None:
        """Store a zip, or a folder, of labels and their pictures."""
        with TemporaryDirectory() as scratch:
            if Path(labels).is_dir():
                labels = make_archive(f"{scratch}/labels", "zip", labels)
            self._upload(labels, "datasets", dataset)

    def upload_video(self, dataset: str, video: str | Path) -> None:
        self._upload(video, "datasets", dataset, "video")

    def upload_model(self, model: str, file: str | Path) -> None:
        self._upload(file, "models", model, "file")

    def download_model(self, model: str, file: str | Path) -> None:
        self._download(file, "models", model, "file")

    def download_results(self, job_id: str, file: str | Path) -> None:
        """Save a `track` job's results, in the format that `file` ends in: .jsonl or .csv."""
        self._download(file, "jobs", job_id, f"results{Path(file).suffix.lower()}")

    def start_job(
        self, kind: Literal["suggest", "train", "optimise", "track"], dataset: str, **fields: object
    ) -> str:
        """Returns the job's id."""
        job: Job = self.request("POST", "jobs", json={"kind": kind, "dataset": dataset, **fields})
        return job["id"]

    def job(self, job_id: str) -> Job:
        job: Job = self.request("GET", "jobs", job_id)
        return job

    def cancel(self, job_id: str) -> None:
        self.request("POST", "jobs", job_id, "cancel")

    def wait(
        self,
        job_id: str,
        timeout_s: float = float("inf"),
        on_progress: Callable[[Job], object] = lambda job: None,
    ) -> Job:
        """Returns the job once it is done, and raises if it fails or is cancelled."""
        deadline = time.monotonic() + timeout_s
        while (job := self.job(job_id))["state"] not in FINISHED:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the job is still {job['state']} after {timeout_s} s")
            on_progress(job)
            time.sleep(POLL_S)
        if job["state"] != "done":
            raise FacewireError(job["state"], job["error"] or f"the job was {job['state']}")
        return job

    def request(self, method: str, *path: str | int, **arguments: Any) -> Any:
        """The JSON from any route, as in `request("DELETE", "models", name)`."""
        with self._open(method, *path, **arguments) as response:
            return response.json() if response.read() else None

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _upload(self, file: str | Path, *path: str) -> None:
        with Path(file).open("rb") as content:
            self.request("PUT", *path, content=content)

    def _download(self, file: str | Path, *path: str) -> None:
        with self._open("GET", *path) as response, Path(file).open("wb") as output:
            output.writelines(response.iter_bytes())

    @contextmanager
    def _open(self, method: str, *path: str | int, **arguments: Any) -> Iterator[httpx.Response]:
        if {"", ".", ".."} & set(path):  # these would lead to another route
            raise ValueError("a name cannot be empty, or only dots")
        url = "/".join(quote(str(part), safe="") for part in path)
        try:
            with self._http.stream(method, url, **arguments) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TransportError as error:
            raise FacewireError("connection", f"cannot reach the server: {error}") from error


def _refusal(response: httpx.Response) -> FacewireError:
    response.read()
    try:
        return FacewireError(response.json()["code"], response.json()["message"])
    except (ValueError, KeyError):  # from a proxy, perhaps
        return FacewireError("http", f"the server answered {response.status_code}")
