import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest
import trustme
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed

from harness.serving import free_port, serving, wait_until
from harness.sockets import ask, encoded, receive, stream


def metric(server, name, **labels):
    text = httpx.get(f"{server.url}/metrics", trust_env=False, timeout=60).text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return next(s.value for s in samples if s.name == name and s.labels == labels)


def is_healthy(port):
    """As the image's health check sees it."""
    nowhere = f"http://127.0.0.1:{free_port()}"
    variables = {"FACEWIRE_HOST": "0.0.0.0", "FACEWIRE_PORT": str(port), "HTTP_PROXY": nowhere}
    check = Path(__file__).parents[2] / "docker" / "healthy"
    return subprocess.call([sys.executable, check], env=variables | {"http_proxy": nowhere}) == 0


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def holders(server):
    """The processes that have a stream open."""
    children = psutil.Process(server.process.pid).children()
    return [c for c in children if any(each.raddr for each in c.net_connections("tcp"))]


def test_workers_share_their_metrics_and_die_with_the_server(tmp_path, portrait):
    with serving(tmp_path / "data", "--workers", 2) as server, ExitStack() as streams:
        wait_until(lambda: server.log.read_text().count('"ready"') == 2)
        assert ask(streams.enter_context(stream(server)), encoded(portrait))["faces"]
        (first,) = wait_until(lambda: len(found := holders(server)) == 1 and found)
        first.suspend()  # so that the other one takes the next stream
        assert ask(streams.enter_context(stream(server)), encoded(portrait))["faces"]
        first.resume()
        assert metric(server, "facewire_streams") == 2
        assert metric(server, "facewire_frames_total", outcome="tracked") == 2
        assert metric(server, "facewire_frame_delay_seconds_count") == 2
        assert metric(server, "facewire_jobs", state="queued") == 0
        first.kill()
        wait_until(lambda: not first.is_running())
        assert metric(server, "facewire_streams") == 1
        family = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        wait_until(lambda: all(map(has_ended, family)))


def test_sigterm_closes_streams_and_stops_the_worker(tmp_path):
    with serving(tmp_path / "data") as server, stream(server) as client:
        family = wait_until(psutil.Process(server.process.pid).children)
        server.process.terminate()
        with pytest.raises(ConnectionClosed):
            receive(client)
        assert (client.close_code, server.process.wait(60)) == (1012, 0)
        assert all(map(has_ended, family)) and "Traceback" not in server.log.read_text()


def test_tls(tmp_path, portrait):
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert")
    issued.private_key_pem.write_to_path(tmp_path / "key")
    flags = "--tls-cert", tmp_path / "cert", "--tls-key", tmp_path / "key", "--no-job-worker"
    with serving(tmp_path / "data", *flags) as server, stream(server, ssl=context) as client:
        assert ask(client, encoded(portrait))["faces"]
        assert is_healthy(httpx.URL(server.url).port)


def test_the_images_health_check_ignores_proxies(server):
    assert is_healthy(httpx.URL(server.url).port) and not is_healthy(free_port())


def test_a_request_that_stalls_is_hung_up_on(tmp_path):
    upload = b"POST /v1/landmarks HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n1"
    with serving(tmp_path / "data", idle_s=1, job_worker=False) as server, ExitStack() as stack:
        address = "127.0.0.1", httpx.URL(server.url).port
        peers = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(3)]
        for peer, start in zip(peers, (b"", b"GET / HT", upload), strict=True):
            peer.sendall(start)
        assert {peer.recv(12) for peer in peers} <= {b"", b"HTTP/1.1 408"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--host", "0.0.0.0"), "set FACEWIRE_TOKEN"),
        (("--workers", "0"), "workers"),
        (("--tls-cert", __file__), "PEM"),
        ((), "in use"),
    ],
    ids=range(4),
)
def test_bad_settings_stop_it_with_one_line(run_facewire, tmp_path, flags, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = run_facewire("serve", "--data", tmp_path, "--port", taken.getsockname()[1], *flags)
    assert run.returncode != 0 and cause in run.stderr and run.stderr.count("\n") == 1


@pytest.mark.parametrize("command", [("serve", "--port", 0, "--workers", 2), ("worker",)], ids=str)
@pytest.mark.parametrize(("name", "cause"), [("DATABASE_URL", "URL"), ("LOG_LEVEL", "log_level")])
def test_a_bad_variable_is_named(run_facewire, monkeypatch, tmp_path, command, name, cause):
    monkeypatch.setenv(f"FACEWIRE_{name}", "nonsense")
    run = run_facewire(*command, "--data", tmp_path)
    assert run.returncode != 0 and cause in run.stderr and run.stderr.count("\n") == 1
