"""The operator's token, and the short-lived ones minted from it, which can only stream.

A stream token is its expiry time, signed, so every process that has the operator's token can check
it and none has to store it.
"""

import hmac
import math
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, SecretStr
from starlette.datastructures import Headers, QueryParams
from starlette.types import Scope

from facewire.formats.model import BUNDLED

router = APIRouter(tags=["streaming"])


@dataclass(frozen=True)
class Access:
    secret: SecretStr
    # A token that the server made guards only what is stored; one that was set guards everything.
    admits_guests: bool

    def lets_guest_track(self, scope: Scope) -> bool:
        models = QueryParams(scope["query_string"]).getlist("model")
        return self.admits_guests and set(models) <= set(BUNDLED)


class TokenRequest(BaseModel, extra="forbid"):
    ttl_s: float = Field(default=600, gt=0, le=86_400, strict=True)


class StreamToken(BaseModel):
    token: str
    expires_at: datetime


@router.post("/v1/tokens", status_code=201)
async def mint_token(request: Request, wanted: TokenRequest | None = None) -> StreamToken:
    """A token that can open streams, and do nothing else, for `ttl_s` seconds."""
    secret = request.app.state.access.secret
    expiry = math.ceil(time.time() + (wanted or TokenRequest()).ttl_s)
    expires_at = datetime.fromtimestamp(expiry, UTC)
    return StreamToken(token=_signed(str(expiry), secret), expires_at=expires_at)


def bearer_token(headers: Headers) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def is_operator(token: str | None, secret: SecretStr) -> bool:
    return token is not None and _same(token, secret.get_secret_value())


def may_stream(token: str, secret: SecretStr) -> bool:
    expiry = token.partition(".")[0]
    minted = _same(token, _signed(expiry, secret))
    return time.time() < int(expiry) if minted else is_operator(token, secret)


def _signed(expiry: str, secret: SecretStr) -> str:
    key = secret.get_secret_value().encode()
    return f"{expiry}.{hmac.new(key, f'stream {expiry}'.encode(), 'sha256').hexdigest()}"


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
