"""What two greedy clients cost the streams beside them, on a server of our own on loopback.

    python -m benchmarks.neighbours PICTURE [--seconds 8]

PICTURE has one face. One stream follows it at 30 frames a second, and one searches for it afresh
5 times a second. Delays run from when a frame was due to its result.
"""

import argparse
import json
import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.datasets import make_labels
from harness.serving import Server, serving
from harness.sockets import ask, encoded, stream

RESET = '{"type": "reset"}'
DATASETS = 6  # more than the server keeps in memory
FRAMES, POINTS = 1000, 68


def nothing(server: Server, me: int) -> None:
    pass


def searching_4k(server: Server, me: int) -> None:
    noise = np.random.default_rng(me).integers(0, 256, (270, 480), np.uint8)
    frame = encoded(cv2.resize(noise, (3840, 2160), interpolation=cv2.INTER_CUBIC))
    with stream(server, "mode=every&max_faces=16") as socket:
        while True:
            socket.send(RESET)
            ask(socket, frame)


def editing(server: Server, me: int) -> None:
    with server.client() as http:
        for turn in count():
            url = f"/v1/datasets/{(turn + me) % DATASETS}"
            edit = {"points": {"nose_tip": [turn, me]}}
            http.patch(f"{url}/frames/4", json=edit).raise_for_status()
            http.get("/v1/datasets").raise_for_status()
            http.get(url).raise_for_status()


def exporting(server: Server, me: int) -> None:
    with server.client() as http:
        while True:
            exported = http.get(f"/v1/datasets/{me}/export").content
            http.put(f"/v1/datasets/{me}", content=exported).raise_for_status()


def delays_ms(server: Server, frame: bytes, rate: float, resets: bool, seconds: float) -> dict:
    delays_s = []
    with stream(server) as socket:
        for _ in range(10):
            assert ask(socket, frame)["faces"]
        due_s = time.perf_counter()
        end_s = due_s + seconds
        while (due_s := max(due_s + 1 / rate, time.perf_counter())) < end_s:
            time.sleep(max(0, due_s - time.perf_counter()))
            if resets:
                socket.send(RESET)
            ask(socket, frame)
            delays_s.append(time.perf_counter() - due_s)
    shares = {"median": 50, "p99": 99}
    return {name: round(1000 * np.percentile(delays_s, q), 1) for name, q in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("picture")
    parser.add_argument("--seconds", type=float, default=8, help="measured in each row")
    args = parser.parse_args()
    frame = encoded(cv2.imread(args.picture, cv2.IMREAD_GRAYSCALE))
    with TemporaryDirectory() as folder, serving(Path(folder) / "data", job_worker=False) as server:
        with server.client() as http:
            labels = make_labels(FRAMES, POINTS)
            for name in range(DATASETS):
                http.put(f"/v1/datasets/{name}", content=labels).raise_for_status()
        for greed in nothing, searching_4k, editing, exporting:
            forking = multiprocessing.get_context("fork")
            greedy = [
                forking.Process(target=greed, args=(server, me), daemon=True) for me in (0, 1)
            ]
            for process in greedy:
                process.start()
            with ThreadPoolExecutor() as pool:
                following = pool.submit(delays_ms, server, frame, 30, False, args.seconds)
                searching = pool.submit(delays_ms, server, frame, 5, True, args.seconds)
            for process in greedy:
                assert not process.exitcode, "a greedy client failed"
                process.terminate()
            row = {"following_ms": following.result(), "searching_ms": searching.result()}
            print(json.dumps({"beside": greed.__name__} | row), flush=True)


if __name__ == "__main__":
    main()
