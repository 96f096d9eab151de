"""A real `facewire serve` on loopback."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

FACEWIRE = (sys.executable, "-m", "facewire")


@dataclass
class Server:
    url: str  # http://127.0.0.1:PORT
    data: Path
    log: Path
    process: subprocess.Popen
    token: str = ""  # the one that was set, or that it made

    @property
    def socket_url(self):
        return f"ws{self.url.removeprefix('http')}/v1/track"

    @property
    def studio_url(self):
        return f"{self.url}/#token={self.token}"

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"}

    def client(self, **options):
        """An HTTP client that is signed in."""
        defaults = {"base_url": self.url, "headers": self.headers, "timeout": 60}
        return httpx.Client(trust_env=False, **defaults | options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, timeout_s=180):
    """Poll until `condition()` is true, and return what it gave."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout_s} s"
        time.sleep(0.05)
    return value


@contextmanager
def serving(data, *flags, port=None, **settings):
    """Run a server on the folder `data`; `token="x"` sets FACEWIRE_TOKEN, and so on."""
    port = port or free_port()
    scheme = "https" if "--tls-cert" in flags else "http"
    settings = {"nice": 0} | settings  # or jobs starve on a busy machine
    variables = {f"FACEWIRE_{name.upper()}": str(value) for name, value in settings.items()}
    command = [*FACEWIRE, "serve", "--port", str(port), "--data", str(data), *map(str, flags)]
    log = data.with_name(f"{data.name}-{port}.log")
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, env=os.environ | variables, stdout=output, stderr=output
        )
    server = Server(f"{scheme}://127.0.0.1:{port}", data, log, process)
    try:
        with httpx.Client(base_url=server.url, verify=False, trust_env=False) as client:
            wait_until(lambda: _is_healthy(server, client))
        server.token = settings.get("token") or (data / "token").read_text().strip()
        yield server
    finally:
        process.terminate()
        process.wait(60)


def _is_healthy(server, client):
    assert server.process.poll() is None, server.log.read_text()
    try:
        return client.get("/healthz").is_success
    except httpx.TransportError:
        return False
