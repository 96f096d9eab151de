"""Run the service: its socket, its processes and their clean stop."""

import logging
import multiprocessing
import os
import signal
import socket
import ssl
import sys
import threading
from contextlib import ExitStack
from functools import partial
from ipaddress import ip_address
from tempfile import TemporaryDirectory

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from facewire.api.messages import MAX_MESSAGE_BYTES
from facewire.api.protocols import Http, WebSocket
from facewire.api.settings import Settings
from facewire.errors import InputError
from facewire.jobs.client import Jobs
from facewire.jobs.process import supervised_worker
from facewire.logs import log_as_json
from facewire.store.folder import DataFolder

log = logging.getLogger(__name__)


def run_server(settings: Settings) -> None:
    """Until SIGTERM or Ctrl+C. What can be wrong with the settings is found before the start."""
    _check(settings)
    folder = DataFolder(settings.data)
    Jobs(folder, settings.database_url, may_move=True).close()
    log_as_json(settings.log_level)
    # uvicorn raises the signal again once it has stopped; the cleaning up below must still happen.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        metrics_folder = stack.enter_context(
            TemporaryDirectory(prefix="facewire-metrics-", ignore_cleanup_errors=True)
        )
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_folder
        if settings.job_worker:
            stack.enter_context(supervised_worker(settings.data, settings.database_url))
        log.info("the studio is at %s", _url(settings, listener))
        if not settings.token:  # for the person at the terminal; logs are often kept and shared
            print(
                f"Open the studio at {_url(settings, listener)}#token={folder.token()}", flush=True
            )
        if settings.workers == 1:
            uvicorn.Server(_config(settings)).run([listener])
        else:
            Multiprocess(_config(settings), [listener]).run()


def _config(settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        partial(_start_process, settings),
        factory=True,
        lifespan="on",
        workers=settings.workers,
        http=Http,
        ws=WebSocket,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,  # pictures are compressed already
        ws_ping_interval=None,  # a pong waits behind a slowed sender's frames; idle_s does this job
        timeout_keep_alive=max(1, round(settings.idle_s)),
        timeout_graceful_shutdown=5,
        timeout_worker_healthcheck=60,  # a process is slow to answer while it starts
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        log_config=None,
        server_header=False,
    )


def _start_process(settings: Settings) -> ASGIApp:
    import cv2

    from facewire.api.app import create_app  # its metrics need their folder first

    cv2.setNumThreads(1)  # more cores are used by more processes
    sys.setswitchinterval(0.0005)  # a frame asks for the GIL again after every kernel
    log_as_json(settings.log_level)
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[parent], daemon=True).start()
    return create_app(settings)


def _stop_after(parent: multiprocessing.process.BaseProcess) -> None:
    parent.join()
    signal.raise_signal(signal.SIGTERM)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    listener = socket.create_server((settings.host, settings.port), family=family)
    if sys.platform == "linux":  # or a peer that never reads would hold its closed socket for good
        timeout_ms = round(2000 * settings.idle_s)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, timeout_ms)
    return listener


def _url(settings: Settings, listener: socket.socket) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    return f"{'https' if settings.tls_cert else 'http'}://{host}:{listener.getsockname()[1]}/"


def _check(settings: Settings) -> None:
    if not settings.token and not _is_loopback(settings.host):
        raise InputError(f"set FACEWIRE_TOKEN to listen on {settings.host}, beyond loopback")
    if settings.tls_cert or settings.tls_key:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(settings.tls_cert or "", settings.tls_key)
        except OSError:
            raise InputError("--tls-cert and --tls-key must be a pair of PEM files") from None


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
