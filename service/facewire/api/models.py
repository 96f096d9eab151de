"""/v1/models."""

from functools import cache
from typing import Any

from fastapi import Response

from facewire.api.depends import FILE_ANSWER, FILE_BODY, Expected, Folder, Upload, data_router
from facewire.formats import gltf
from facewire.formats.model import MAX_MODEL_BYTES
from facewire.mask.mesh_file import load_mesh

router = data_router("models")


@router.get("")
def list_models(folder: Folder) -> list[dict[str, Any]]:
    return folder.models.describe_all()


@router.get("/{name}")
def get_model(name: str, folder: Folder, response: Response) -> dict[str, Any]:
    model = folder.models.describe(name)
    response.headers["ETag"] = model["etag"]
    return model


@router.delete("/{name}", status_code=204)
def delete_model(name: str, folder: Folder, expect: Expected, force: bool = False) -> None:
    """An unreadable one needs force."""
    folder.models.delete(name, expect, force)


@router.get("/{name}/file", response_class=Response, responses=FILE_ANSWER)
def download_model(name: str, folder: Folder) -> Response:
    return Response(folder.models.export(name), media_type="application/octet-stream")


@router.get(
    "/{name}/head.glb", response_class=Response, responses={200: {"content": {gltf.MEDIA_TYPE: {}}}}
)
def download_head(name: str, folder: Folder) -> Response:
    """The dense mesh, with a morph target for each channel."""
    folder.models.describe(name)  # every model has the core's head, but this one must exist
    return Response(_head_glb(), media_type=gltf.MEDIA_TYPE)


@cache
def _head_glb() -> bytes:
    return gltf.head_glb(load_mesh())


@router.put("/{name}", status_code=201, openapi_extra=FILE_BODY, max_body_size=MAX_MODEL_BYTES)
@router.put("/{name}/file", status_code=201, openapi_extra=FILE_BODY, max_body_size=MAX_MODEL_BYTES)
def upload_model(
    name: str, file: Upload, folder: Folder, expect: Expected, response: Response
) -> dict[str, Any]:
    folder.models.upload(name, file.read_bytes(), expect)
    return get_model(name, folder, response)
