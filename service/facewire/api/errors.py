"""Every refusal as JSON: a code for programs, and a message that names the cause."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from facewire.errors import (
    BusyError,
    ChangedError,
    ConflictError,
    InputError,
    NotFoundError,
    TooLargeError,
    UnavailableError,
    first_cause,
)
from facewire.store.disk import FULL

log = logging.getLogger(__name__)

_STATUSES: dict[type, int] = {
    NotFoundError: 404,
    ConflictError: 409,
    ChangedError: 412,
    TooLargeError: 413,
    BusyError: 429,
}
# Python renames some statuses from one version to the next; our codes must not change with it.
_CODES = {412: "changed", 413: "too_large", 416: "bad_range", 422: "bad_input", 429: "busy"}


class Problem(BaseModel):
    code: str
    message: str


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    code = _CODES.get(status) or HTTPStatus(status).name.lower()
    return JSONResponse({"code": code, "message": message}, status, headers)


def body_too_large(scope: Scope) -> JSONResponse:
    return refusal(413, f"the body is over the limit of {scope[MAX_BODY_SIZE_SCOPE_KEY]:,} bytes")


async def answer_error(request: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException(status_code=413):
            return body_too_large(request.scope)
        case ClientDisconnect():
            return refusal(400, "the request was broken off")
        case HTTPException():
            return refusal(error.status_code, error.detail, error.headers)
        case RequestValidationError(body=bytes()):  # FastAPI has left it unparsed
            return refusal(422, "send JSON, with the header Content-Type: application/json")
        case RequestValidationError():
            return refusal(422, first_cause(error.errors()))
        case InputError():
            return refusal(_STATUSES.get(type(error), 422), str(error))
        case OSError() if error.errno in FULL:
            return refusal(507, "the server's disk is full")
        case UnavailableError():
            return refusal(503, str(error))
        case OSError():
            log.error("the data folder cannot be used: %s", error)
            return refusal(503, f"the server cannot use its data folder: {error.strerror}")
    raise error


HANDLED = (HTTPException, ClientDisconnect, RequestValidationError, InputError, OSError)
