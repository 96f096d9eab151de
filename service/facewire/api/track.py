"""The /v1/track socket: admit a stream, run it, and close it with the reason."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from pydantic import ValidationError

from facewire.api import metrics
from facewire.api.messages import (
    MAX_FRAME_PIXELS,
    MAX_MESSAGE_BYTES,
    Auth,
    StreamOptions,
    read_command,
)
from facewire.api.service import Service
from facewire.api.settings import Settings
from facewire.api.stream import SocketStream, error_text
from facewire.api.tokens import Access, bearer_token, may_stream
from facewire.errors import BusyError, InputError, NotFoundError, first_cause
from facewire.tracking.model import Model
from facewire.tracking.tracker import MAX_FACES

log = logging.getLogger(__name__)
router = APIRouter()

_AUTH_WAIT_S = 5
_CLOSE_WAIT_S = 1
_CLOSE_CODES = {"busy": status.WS_1013_TRY_AGAIN_LATER, "idle": status.WS_1000_NORMAL_CLOSURE}


@router.websocket("/v1/track")
async def track(socket: WebSocket) -> None:
    settings: Settings = socket.app.state.settings
    service: Service = socket.app.state.service
    access: Access = socket.app.state.access
    with suppress(WebSocketDisconnect):
        await socket.accept()
        if not await _may_enter(socket, access):
            cause = "the token is missing, wrong or expired"
            if access.admits_guests:
                cause += "; only the bundled models need none"
            await _close(socket, "unauthorized", cause)
            return
        try:
            options = StreamOptions.model_validate(dict(socket.query_params))
            with service.streams.place(), metrics.STREAMS.track_inprogress():
                await _run(socket, service, options, settings.idle_s)
        except ValidationError as error:
            await _close(socket, "bad_option", first_cause(error.errors()))
        except InputError as error:
            codes: dict[type, str] = {BusyError: "busy", NotFoundError: "not_found"}
            await _close(socket, codes.get(type(error), "bad_option"), str(error))


async def _may_enter(socket: WebSocket, access: Access) -> bool:
    if access.lets_guest_track(socket.scope):
        return True
    token = bearer_token(socket.headers)
    if token is None:
        with suppress(TimeoutError, InputError):
            message = await asyncio.wait_for(socket.receive(), _AUTH_WAIT_S)
            if message["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            if isinstance(command := read_command(message.get("text") or ""), Auth):
                token = command.token
    return token is not None and may_stream(token, access.secret)


async def _run(socket: WebSocket, service: Service, options: StreamOptions, idle_s: float) -> None:
    tracker = await service.new_tracker(options, options.smoothing)
    await socket.send_json(_ready(tracker.model, options, idle_s))
    stream = SocketStream(socket, tracker, options)
    try:
        await stream.run(idle_s)
    except* TimeoutError:
        await _close(socket, "idle", f"nothing was sent, or nothing was read, for {idle_s:g} s")
    except* WebSocketDisconnect:
        pass
    finally:
        counts = {"frames": stream.frames, "dropped": stream.drops}
        log.info("stream ended", extra={"model": options.model, "mode": options.mode, **counts})


def _ready(model: Model, options: StreamOptions, idle_s: float) -> dict[str, Any]:
    return {
        "type": "ready",
        "model": options.model,
        "mode": options.mode,
        "points": model.scheme.names,
        "outlines": model.scheme.outlines,
        "mask_triangles": model.mask_triangles.tolist(),
        "expressions": model.expression_names,
        "limits": {
            "message_bytes": MAX_MESSAGE_BYTES,
            "pixels": MAX_FRAME_PIXELS,
            "max_faces": MAX_FACES,
            "idle_s": idle_s,
        },
    }


async def _close(socket: WebSocket, code: str, message: str) -> None:
    """A browser cannot read why a handshake failed, so the reason comes as a message."""
    metrics.CLOSED.labels(code).inc()
    log.info("stream closed by the server", extra={"code": code})
    with suppress(TimeoutError, WebSocketDisconnect):
        async with asyncio.timeout(_CLOSE_WAIT_S):
            await socket.send_text(error_text(code, message))
            await socket.close(_CLOSE_CODES.get(code, status.WS_1008_POLICY_VIOLATION), code)
