"""What the routes for models, datasets and jobs share."""

from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Annotated, Any, cast
from urllib.parse import unquote

import anyio
from fastapi import APIRouter, Depends, Header, HTTPException, Request
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect
from starlette.routing import Match
from starlette.types import Scope

from facewire.jobs.client import Jobs
from facewire.store.expectation import Expectation
from facewire.store.folder import DataFolder

MAX_VIDEO_BYTES = 2 * 2**30
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_BODY = {"requestBody": {"required": True, "content": _BYTES}}
FILE_ANSWER: dict[int | str, dict[str, Any]] = {200: {"content": {"*/*": {}}}}


class _NamedRoute(APIRoute):
    """Splits the path before decoding it, so that a name may hold a slash."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        match, found = super().matches({**scope, "path": scope["raw_path"].decode("latin-1")})
        if match != Match.NONE:
            found["path_params"] = {key: unquote(v) for key, v in found["path_params"].items()}
        return match, found


def data_router(name: str) -> APIRouter:
    return APIRouter(prefix=f"/v1/{name}", tags=[name], route_class=_NamedRoute)


async def _jobs(request: Request) -> Jobs:
    return cast(Jobs, request.app.state.jobs)


CurrentJobs = Annotated[Jobs, Depends(_jobs)]


async def _folder(jobs: CurrentJobs) -> DataFolder:
    return jobs.folder


Folder = Annotated[DataFolder, Depends(_folder)]


async def _expected(
    if_match: Annotated[str | None, Header()] = None,
    if_none_match: Annotated[str | None, Header()] = None,
) -> Expectation:
    return Expectation(if_match, if_none_match)


Expected = Annotated[Expectation, Depends(_expected)]


def _scratch(folder: Folder) -> Iterator[Path]:
    with folder.disk.scratch() as scratch:
        yield scratch


Scratch = Annotated[Path, Depends(_scratch)]  # lasts until the answer has been sent


async def _upload(
    request: Request, scratch: Annotated[Path, Depends(_scratch, scope="function")]
) -> Path:
    path = scratch / "upload"
    async with await anyio.open_file(path, "wb") as file:
        async for chunk in _chunks(request):
            await file.write(chunk)
    return path


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    stream = request.stream()
    try:
        while True:
            with anyio.fail_after(request.app.state.settings.idle_s):
                chunk = await anext(stream, None)
            if chunk is None:
                return
            yield chunk
    except (ClientDisconnect, TimeoutError):
        raise HTTPException(408, "the upload stopped before its end") from None


Upload = Annotated[Path, Depends(_upload)]  # the request's body, never held in memory
