import json
import signal
import ssl
import subprocess
import time
from contextlib import ExitStack
from itertools import islice

import cv2
import numpy as np
import pytest
import trustme

from facewire.errors import InputError
from facewire.formats.media.stream import Stream
from harness.serving import FACEWIRE, free_port
from tests.cli.cameras import PASSWORD, http_server, rtsp_camera
from tests.videos import write_video

NOISE = np.random.default_rng(0).integers(0, 256, (30, 128, 128, 3), np.uint8)
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture(scope="module")
def face(portrait):
    return portrait[:256, 96:352]


def serving_bytes(data, tls=None):
    """As a plain file server does: with the length, and with no ranges."""

    def answer(request):
        request.send_response(200)
        request.send_header("Content-Length", len(data))
        request.end_headers()
        request.wfile.write(data)

    return http_server(answer, tls)


def test_an_rtsp_camera_that_restarts_is_recorded_until_ctrl_c(tmp_path, face):
    port, out = free_port(), tmp_path / "a.jsonl"
    with ExitStack() as stack:
        with rtsp_camera(tmp_path, port, face) as address:
            command = *FACEWIRE, "track", address, "--out", "-", "--out", out
            process = stack.enter_context(subprocess.Popen(command, **PIPES))
            stack.callback(process.kill)
            results = map(json.loads, process.stdout)
            assert next(results)["faces"]
        next(line for line in process.stderr if b"reconnecting" in line)
        with rtsp_camera(tmp_path, port, 0 * face):
            next(result for result in results if not result["faces"])
            process.send_signal(signal.SIGINT)
            _, messages = process.communicate(timeout=60)
    assert process.returncode == 130 and not messages
    kept = [json.loads(line) for line in out.read_text().splitlines()]
    assert [result["frame"] for result in kept] == list(range(len(kept)))
    assert not kept[-1]["faces"] and (np.diff([it["time_ms"] for it in kept]) > 0).all()


def test_no_message_shows_a_password(run_facewire, tmp_path, face):
    with rtsp_camera(tmp_path, free_port(), face) as address:
        wrong = address.replace(PASSWORD, f"{PASSWORD}2") + f"?password={PASSWORD}"
        for words, cause in (
            ([wrong, "--out", "-"], "401"),
            ([address, address, "--out", "-"], "extra argument"),
            ([address.replace("rtsp", "ftp"), "--out", "-"], "starts with http"),
        ):
            run = run_facewire("track", *words)
            assert run.returncode == 1 and cause in run.stderr and PASSWORD not in run.stderr


def test_an_mjpeg_camera_keeps_real_time_and_is_given_up_at_last(face):
    jpeg, visits = cv2.imencode(".jpg", face)[1].tobytes(), iter([8, 8])
    part = b"--b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (
        len(jpeg),
        jpeg,
    )

    def answer(request):
        count = next(visits, 0)
        request.send_response(200 if count else 503)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=b")
        request.end_headers()
        for _ in range(count):
            request.wfile.write(part)
            time.sleep(0.1)

    frames, notes = [], []
    with http_server(answer) as address, pytest.raises(InputError, match=r"gone for 2 s: .*5XX"):
        frames.extend(Stream(address, 2, notes.append).frames(colour=False))
    assert [frame.index for frame in frames] == list(range(16)) and len(notes) == 2
    assert frames[-1].time_ms > 1000  # FFmpeg would take them for 25 a second


@pytest.mark.parametrize("name", ["a.ts", "a.mkv"])
def test_a_served_file_is_read_once(tmp_path, name):
    with serving_bytes(write_video(tmp_path / name, NOISE).read_bytes()) as address:
        stream = Stream(address, 60)
        assert not stream.is_live and len(list(islice(stream.frames(False), 99))) == 30


def test_an_mp4_that_needs_ranges_says_so(tmp_path):
    with serving_bytes(write_video(tmp_path / "a.mp4", NOISE).read_bytes()) as address:
        frames = Stream(address).frames(False)
        with pytest.raises(InputError, match="faststart"):
            next(frames)


def test_a_served_playlist_cannot_name_another_address():
    asked = []
    with http_server(lambda request: asked.append(request.path)) as other:
        for playlist in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other}/a.ts\n#EXT-X-ENDLIST\n",
            f"ffconcat version 1.0\nfile {other}/a.ts\n",
        ):
            with serving_bytes(playlist.encode()) as address, pytest.raises(InputError):
                Stream(f"{address}/a.m3u8")
    assert not asked


def test_https_needs_a_certificate_that_is_trusted(tmp_path, face, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serving_bytes(write_video(tmp_path / "a.mkv", [face]).read_bytes(), tls) as address:
        with pytest.raises(InputError, match="cannot open"):
            Stream(address)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert len(list(Stream(address).frames(False))) == 1


def test_a_pipe_gives_results_before_it_ends(tmp_path, face):
    data = write_video(tmp_path / "a.ts", [np.roll(face, n, 1) for n in range(40)]).read_bytes()
    command = *FACEWIRE, "track", "-", "--out", "-"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(data)
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["faces"]
        process.stdin.close()
        assert len(process.stdout.readlines()) == 39 and process.wait(60) == 0
