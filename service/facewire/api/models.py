"""/v1/models."""

from typing import Any

from fastapi import Response

from facewire.api.depends import FILE_ANSWER, FILE_BODY, Folder, Upload, data_router
from facewire.formats.model import MAX_MODEL_BYTES

router = data_router("models")


@router.get("")
def list_models(folder: Folder) -> list[dict[str, Any]]:
    return folder.models.describe_all()


@router.get("/{name}")
def get_model(name: str, folder: Folder) -> dict[str, Any]:
    return folder.models.describe(name)


@router.delete("/{name}", status_code=204)
def delete_model(name: str, folder: Folder) -> None:
    folder.models.delete(name)


@router.get("/{name}/file", response_class=Response, responses=FILE_ANSWER)
def download_model(name: str, folder: Folder) -> Response:
    return Response(folder.models.export(name), media_type="application/octet-stream")


@router.put("/{name}", status_code=201, openapi_extra=FILE_BODY, max_body_size=MAX_MODEL_BYTES)
@router.put("/{name}/file", status_code=201, openapi_extra=FILE_BODY, max_body_size=MAX_MODEL_BYTES)
def upload_model(name: str, file: Upload, folder: Folder) -> dict[str, Any]:
    folder.models.upload(name, file.read_bytes())
    return folder.models.describe(name)
