"""What every HTTP response gets on its way out: safe headers and a line in the log."""

import logging
import time

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facewire.api.errors import body_too_large

log = logging.getLogger(__name__)

_HEADERS = {
    "Cache-Control": "no-cache",  # or a page's modules would outlive an upgrade
    "Content-Security-Policy": "frame-ancestors 'none'; base-uri 'none'; object-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_POLLED_PATHS = ("/healthz", "/metrics")


class Finisher:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start_s = time.perf_counter()
        replaced = False

        async def finish(message: Message) -> None:
            nonlocal replaced
            if message["type"] == "http.response.start":
                _log_request(scope, message["status"], time.perf_counter() - start_s)
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                # Starlette's body limit answers in plain text, and does not say what the limit is.
                replaced = message["status"] == 413 and "text/plain" in headers["content-type"]
                if replaced:
                    await body_too_large(scope)(scope, receive, send)
            if not replaced:
                await send(message)

        await self._app(scope, receive, finish if scope["type"] == "http" else send)


def _log_request(scope: Scope, status: int, elapsed_s: float) -> None:
    """Without the query string, where a careless client might put its token."""
    fields = {"method": scope["method"], "path": scope["path"], "status": status}
    level = logging.DEBUG if scope["path"] in _POLLED_PATHS else logging.INFO
    log.log(level, "request", extra=fields | {"elapsed_ms": round(1000 * elapsed_s, 1)})
