"""Who may come in: known Host names, allowed origins and, over HTTP, the token."""

import re

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from facewire.api.errors import refusal
from facewire.api.settings import Settings
from facewire.api.tokens import Access, bearer_token, is_operator
from facewire.formats.model import BUNDLED

# An address is always welcome: only a name can be rebound to this machine by another site.
_ADDRESS = re.compile(r"\d+(\.\d+){3}|\[[0-9a-f:.]+\]")
_PUBLIC_PATH = re.compile(r"/|/healthz|/static/.*")
_GUEST_PATH = re.compile(
    rf"/docs|/openapi\.json|/static-offline-docs/.*|/metrics|/v1/models/({'|'.join(BUNDLED)})(/.*)?"
)


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, access: Access) -> None:
        self._app = app
        self._access = access
        self._hosts = {"localhost", settings.host.lower(), *settings.allowed_hosts}
        self._origins = set(settings.allowed_origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refused or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        name = re.sub(r":\d+$", "", host)
        if not (_ADDRESS.fullmatch(name) or self._hosts & {name, "*"}):
            return refusal(403, f"the host name {name!r} is not in --allowed-hosts")
        if origin and origin.partition("://")[2] != host and not self._origins & {origin, "*"}:
            return refusal(403, f"the origin {origin!r} is not in --allowed-origins")
        # A socket may bring its token in a message, so the stream checks that one.
        if scope["type"] == "http" and not self._may_enter(scope, headers):
            message = "send the server's token in the header Authorization: Bearer TOKEN"
            if self._access.admits_guests:
                message += "; it is in the file `token` of the server's data folder"
            return refusal(401, message, {"WWW-Authenticate": "Bearer"})
        return None

    def _may_enter(self, scope: Scope, headers: Headers) -> bool:
        path = scope["raw_path"].decode("latin-1")  # as routes see it: generic%2Fx is another name
        if _PUBLIC_PATH.fullmatch(path) or is_operator(bearer_token(headers), self._access.secret):
            return True
        if path == "/v1/landmarks":
            return self._access.lets_guest_track(scope)
        return self._access.admits_guests and bool(_GUEST_PATH.fullmatch(path))
