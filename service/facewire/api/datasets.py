"""/v1/datasets."""

from enum import StrEnum
from mimetypes import guess_type
from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from facewire.api.depends import (
    FILE_ANSWER,
    FILE_BODY,
    MAX_VIDEO_BYTES,
    CurrentJobs,
    Expected,
    Folder,
    Scratch,
    Upload,
    data_router,
)
from facewire.formats.label_sets import FORMATS
from facewire.formats.label_sets.label_file import MAX_FRAMES
from facewire.formats.media.video import usual_suffix
from facewire.jobs.requests import SUGGESTED_FRAMES, Job, SuggestRequest
from facewire.store.datasets import snapshot
from facewire.store.manifest import (
    FrameEdit,
    FrameLabels,
    Manifest,
    PointsEdit,
    StoredFrame,
    Summary,
    with_frames,
)

MAX_ZIP_BYTES = 2**30
_NOT_KEPT = {"Cache-Control": "no-store"}

router = data_router("datasets")

LabelFormat = StrEnum("LabelFormat", list(FORMATS))  # type: ignore[misc]


class FrameAnswer(FrameLabels, frozen=True):
    etag: str


class DatasetAnswer(BaseModel):
    name: str
    id: str
    revision: int
    etag: str
    points: tuple[str, ...]
    outlines: tuple[tuple[int, ...], ...]
    has_video: bool
    frames: tuple[FrameAnswer, ...]


# Answers are encoded here, in the route's thread; FastAPI would do it on the streams' event loop.
def _answer(data: bytes, etag: str, status: int = 200) -> Response:
    return Response(data, status, {"ETag": etag}, "application/json")


def _frame_json(manifest: Manifest, frame: StoredFrame) -> bytes:
    return frame.json_with(etag=manifest.frame_etag(frame))


def _frames_json(manifest: Manifest) -> bytes:
    return b",".join(_frame_json(manifest, frame) for frame in manifest.frames)


def _dataset(name: str, manifest: Manifest, status: int = 200) -> Response:
    head = manifest.model_dump(include={"id", "revision", "points", "outlines"})
    head = {"name": name, "etag": manifest.etag, "has_video": bool(manifest.video)} | head
    return _answer(with_frames(head, _frames_json(manifest)), manifest.etag, status)


def _frame(manifest: Manifest, frame_id: int) -> Response:
    frame = manifest.frame(frame_id)
    return _answer(_frame_json(manifest, frame), manifest.frame_etag(frame))


@router.get("")
def list_datasets(folder: Folder) -> list[Summary]:
    return list(folder.datasets.summaries())


@router.put(
    "/{name}",
    status_code=201,
    response_model=DatasetAnswer,
    openapi_extra=FILE_BODY,
    max_body_size=MAX_ZIP_BYTES,
)
def upload_dataset(
    name: str, archive: Upload, folder: Folder, expect: Expected, keep_video: bool = True
) -> Response:
    """The body is a zip of pictures and their labels. A video stays, with its unchecked frames."""
    return _dataset(name, folder.datasets.upload(name, archive, expect, keep_video), 201)


@router.get("/{name}", response_model=DatasetAnswer)
def get_dataset(name: str, folder: Folder) -> Response:
    return _dataset(name, folder.datasets.read(name).manifest)


@router.delete("/{name}", status_code=204)
def delete_dataset(name: str, jobs: CurrentJobs, expect: Expected, force: bool = False) -> None:
    """Its unfinished jobs are cancelled, and its results removed. An unreadable one needs force."""
    jobs.delete_dataset(name, expect, force)


@router.put(
    "/{name}/video",
    status_code=201,
    response_model=DatasetAnswer,
    openapi_extra=FILE_BODY,
    max_body_size=MAX_VIDEO_BYTES,
)
def upload_video(name: str, video: Upload, folder: Folder, expect: Expected) -> Response:
    """Creates the dataset if it is new."""
    return _dataset(name, folder.datasets.set_video(name, video, expect), 201)


@router.post(
    "/{name}/video", status_code=202, openapi_extra=FILE_BODY, max_body_size=MAX_VIDEO_BYTES
)
def offer_video(
    name: str,
    video: Upload,
    jobs: CurrentJobs,
    expect: Expected,
    count: Annotated[int, Query(ge=1, le=MAX_FRAMES)] = SUGGESTED_FRAMES,
) -> Job:
    """Suggest frames of this video. It replaces the dataset's only if that job succeeds."""
    request = SuggestRequest(kind="suggest", dataset=name, count=count, dataset_etag=expect.one_of)
    return jobs.submit(request, video)


@router.get("/{name}/video", response_class=FileResponse, responses=FILE_ANSWER)
def download_video(name: str, folder: Folder) -> FileResponse:
    with folder.datasets.held(name) as dataset:
        file, stat = dataset.video, dataset.video.stat()
    filename = f"{name}{usual_suffix(file)}"
    return FileResponse(file, headers=_NOT_KEPT, filename=filename, stat_result=stat)


@router.delete("/{name}/video", status_code=204)
def delete_video(name: str, folder: Folder, expect: Expected) -> None:
    folder.datasets.delete_video(name, expect)


@router.get("/{name}/frames", response_model=list[FrameAnswer])
def list_frames(name: str, folder: Folder) -> Response:
    manifest = folder.datasets.read(name).manifest
    return _answer(b"[%s]" % _frames_json(manifest), manifest.etag)


@router.get("/{name}/frames/{frame_id}", response_model=FrameAnswer)
def get_frame(name: str, frame_id: int, folder: Folder) -> Response:
    return _frame(folder.datasets.read(name).manifest, frame_id)


@router.get("/{name}/frames/{frame_id}/picture", response_class=Response, responses=FILE_ANSWER)
def download_picture(name: str, frame_id: int, folder: Folder, expect: Expected) -> Response:
    file, data = folder.datasets.picture(name, frame_id, expect)
    media_type = guess_type(file)[0] or "application/octet-stream"
    return Response(data, headers=_NOT_KEPT, media_type=media_type)


@router.patch("/{name}/frames/{frame_id}", response_model=FrameAnswer)
def edit_frame(
    name: str, frame_id: int, edit: FrameEdit, folder: Folder, expect: Expected
) -> Response:
    """Points that the edit does not name stay as they are."""
    return _frame(folder.datasets.edit_frame(name, frame_id, edit, expect), frame_id)


@router.delete("/{name}/frames/{frame_id}", status_code=204)
def delete_frame(name: str, frame_id: int, folder: Folder, expect: Expected) -> None:
    folder.datasets.delete_frame(name, frame_id, expect)


@router.post("/{name}/confirm", response_model=DatasetAnswer)
def confirm_frames(name: str, folder: Folder, expect: Expected) -> Response:
    """Accept every suggested frame as it is."""
    return _dataset(name, folder.datasets.change(name, Manifest.confirming_all, expect))


@router.patch("/{name}/points", response_model=DatasetAnswer)
def edit_points(name: str, edit: PointsEdit, folder: Folder, expect: Expected) -> Response:
    return _dataset(name, folder.datasets.change(name, lambda m: m.editing_points(edit), expect))


@router.get("/{name}/export", response_class=FileResponse, responses=FILE_ANSWER)
def export_dataset(
    name: str, folder: Folder, scratch: Scratch, format: LabelFormat = LabelFormat["coco"]
) -> FileResponse:
    """A zip of the confirmed frames."""
    with folder.datasets.held(name) as dataset:
        copy = snapshot(dataset.folder, dataset.manifest.with_video(None), scratch)
    copy.export(format, scratch / "export.zip")
    return FileResponse(scratch / "export.zip", headers=_NOT_KEPT, filename=f"{name}-{format}.zip")
