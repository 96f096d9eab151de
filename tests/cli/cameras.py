"""Real stream servers on loopback: MediaMTX for RTSP, and the standard library's for HTTP."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Event, Thread

import av
import pytest

from harness.serving import wait_until

PASSWORD = "s3cret"


@contextmanager
def rtsp_camera(folder, port, image, fps=15):
    """A camera that shows `image` while the block lasts, with a key frame every second."""
    if not shutil.which("mediamtx") and not os.environ.get("CI"):
        pytest.skip("needs mediamtx on the PATH")
    rights = [{"action": "publish"}, {"action": "read"}]
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "logLevel": "error",
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [{"user": "ann", "pass": PASSWORD, "permissions": rights}],
        "paths": {"door": {}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    address = f"rtsp://ann:{PASSWORD}@127.0.0.1:{port}/door"
    on_air, switched_off = Event(), Event()

    def publish():
        with av.open(address, "w", "rtsp", options={"rtsp_transport": "tcp"}) as output:
            stream = output.add_stream("h264", fps, {"tune": "zerolatency", "g": str(fps)})
            stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            frame, start_s = av.VideoFrame.from_ndarray(image.copy(), "bgr24"), time.monotonic()
            for frame.pts in count():
                output.mux(stream.encode(frame))
                on_air.set()
                if switched_off.wait(start_s + frame.pts / fps - time.monotonic()):
                    return

    with subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=folder) as server:
        publisher = Thread(target=publish)
        try:
            wait_until(lambda: _is_listening(port), 60)
            publisher.start()
            assert on_air.wait(60)
            yield address
        finally:
            switched_off.set()
            if publisher.is_alive():
                publisher.join()
            server.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@contextmanager
def http_server(answer, tls=None):
    """`answer(request)` answers each GET. Gives the server's address."""
    handler = type("Handler", (BaseHTTPRequestHandler,), {"do_GET": answer})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
