"""POST /v1/landmarks: the faces in one picture."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from facewire.api.messages import PictureOptions
from facewire.api.service import Service
from facewire.formats.media.picture import decode_picture
from facewire.tracking.result import choose_fields

MAX_PICTURE_BYTES = 32 * 2**20

router = APIRouter(tags=["streaming"])
# One at a time: that bounds the decoded pixels in memory, and the CPU taken from the streams.
_lane = ThreadPoolExecutor(1, "pictures")
_BODY = {"content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}}


@router.post("/v1/landmarks", max_body_size=MAX_PICTURE_BYTES, openapi_extra={"requestBody": _BODY})
async def find_landmarks(request: Request, options: Annotated[PictureOptions, Query()]) -> Response:
    """The body is one JPEG, PNG or WebP; the answer is a result, as on the socket."""
    service: Service = request.app.state.service
    with service.pictures.place():
        try:
            data = await asyncio.wait_for(request.body(), request.app.state.settings.idle_s)
        except TimeoutError:
            raise HTTPException(408, "the picture took too long to arrive") from None
        tracker = await service.new_tracker(options, smoothing=False)
        work = _lane.submit(lambda: tracker.update(decode_picture(data)))
        result = await asyncio.wrap_future(work)
    return Response(
        result.to_json(options.mask, choose_fields(options.fields)), media_type="application/json"
    )
