"""/v1/datasets."""

from enum import StrEnum
from pathlib import Path

from fastapi.responses import FileResponse
from pydantic import BaseModel

from facewire.api.depends import (
    FILE_ANSWER,
    FILE_BODY,
    CurrentJobs,
    Folder,
    Scratch,
    Upload,
    data_router,
)
from facewire.formats.label_sets import FORMATS
from facewire.store.disk import link
from facewire.store.manifest import FrameEdit, FrameLabels, Manifest, PointsEdit

MAX_ZIP_BYTES = 2**30
MAX_VIDEO_BYTES = 2 * 2**30

router = data_router("datasets")

LabelFormat = StrEnum("LabelFormat", list(FORMATS))  # type: ignore[misc]


class Summary(BaseModel):
    name: str
    point_count: int
    frame_count: int
    confirmed_count: int
    has_video: bool


class Dataset(BaseModel):
    name: str
    points: tuple[str, ...]
    outlines: tuple[tuple[int, ...], ...]
    has_video: bool
    frames: tuple[FrameLabels, ...]


def _shown(name: str, manifest: Manifest) -> Dataset:
    return Dataset(name=name, has_video=bool(manifest.video), **dict(manifest))


def _sent(file: Path, scratch: Path) -> FileResponse:
    """From a link of its own, since the dataset may change while the file is being sent."""
    link(file, scratch / file.name)
    return FileResponse(scratch / file.name, headers={"Cache-Control": "no-store"})


@router.get("")
def list_datasets(folder: Folder) -> list[Summary]:
    return [
        Summary(
            name=name,
            point_count=len(manifest.points),
            frame_count=len(manifest.frames),
            confirmed_count=sum(frame.confirmed for frame in manifest.frames),
            has_video=bool(manifest.video),
        )
        for name, manifest in folder.datasets.read_all()
    ]


@router.put("/{name}", status_code=201, openapi_extra=FILE_BODY, max_body_size=MAX_ZIP_BYTES)
def upload_dataset(name: str, archive: Upload, folder: Folder) -> Dataset:
    """The body is a zip of pictures and their labels."""
    return _shown(name, folder.datasets.upload(name, archive))


@router.get("/{name}")
def get_dataset(name: str, folder: Folder) -> Dataset:
    return _shown(name, folder.datasets.read(name).manifest)


@router.delete("/{name}", status_code=204)
def delete_dataset(name: str, jobs: CurrentJobs) -> None:
    """Its unfinished jobs are cancelled."""
    jobs.delete_dataset(name)


@router.put(
    "/{name}/video", status_code=201, openapi_extra=FILE_BODY, max_body_size=MAX_VIDEO_BYTES
)
def upload_video(name: str, video: Upload, folder: Folder) -> Dataset:
    """Creates the dataset if it is new."""
    return _shown(name, folder.datasets.set_video(name, video))


@router.get("/{name}/video", response_class=FileResponse, responses=FILE_ANSWER)
def download_video(name: str, folder: Folder, scratch: Scratch) -> FileResponse:
    with folder.datasets.held(name) as dataset:
        return _sent(dataset.video, scratch)


@router.delete("/{name}/video", status_code=204)
def delete_video(name: str, folder: Folder) -> None:
    folder.datasets.change(name, lambda manifest: manifest.with_video(None))


@router.get("/{name}/frames")
def list_frames(name: str, folder: Folder) -> list[FrameLabels]:
    return list(folder.datasets.read(name).manifest.frames)


@router.get("/{name}/frames/{frame_id}")
def get_frame(name: str, frame_id: int, folder: Folder) -> FrameLabels:
    return folder.datasets.read(name).manifest.frame(frame_id)


@router.get("/{name}/frames/{frame_id}/picture", response_class=FileResponse, responses=FILE_ANSWER)
def download_picture(name: str, frame_id: int, folder: Folder, scratch: Scratch) -> FileResponse:
    with folder.datasets.held(name) as dataset:
        return _sent(dataset.folder / dataset.manifest.frame(frame_id).file, scratch)


@router.patch("/{name}/frames/{frame_id}")
def edit_frame(name: str, frame_id: int, edit: FrameEdit, folder: Folder) -> FrameLabels:
    """Points that the edit does not name stay as they are."""
    return folder.datasets.change(name, lambda old: old.editing(frame_id, edit)).frame(frame_id)


@router.delete("/{name}/frames/{frame_id}", status_code=204)
def delete_frame(name: str, frame_id: int, folder: Folder) -> None:
    folder.datasets.change(name, lambda old: old.without(frame_id))


@router.post("/{name}/confirm")
def confirm_frames(name: str, folder: Folder) -> Dataset:
    """Accept every suggested frame as it is."""
    return _shown(name, folder.datasets.change(name, Manifest.confirming_all))


@router.patch("/{name}/points")
def edit_points(name: str, edit: PointsEdit, folder: Folder) -> Dataset:
    return _shown(name, folder.datasets.change(name, lambda old: old.editing_points(edit)))


@router.get("/{name}/export", response_class=FileResponse, responses=FILE_ANSWER)
def export_dataset(
    name: str, folder: Folder, scratch: Scratch, format: LabelFormat = LabelFormat["coco"]
) -> FileResponse:
    """A zip of the confirmed frames."""
    folder.datasets.snapshot(name, scratch).export(format, scratch / "export.zip")
    return FileResponse(scratch / "export.zip", filename=f"{name}-{format}.zip")
