"""Load a server of our own on loopback, for a bounded time, and print a line of JSON for each run.

    python -m benchmarks.load CLIP [RUN ...] [--seconds 10] [--peers PYTHON]

CLIP is a 640 × 480 video of one face. The server's API process is held to one core, and the
generator to another (so this needs Linux). Delays run from when a frame was due to its result.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil
import uvloop
from websockets.asyncio.client import connect

from benchmarks.cameras import Camera, Footage, Tally, record, run_cameras
from harness.serving import Server, serving, wait_until

TARGETS = ((40, "jpeg"), (40, "h264"), (80, "crops"))  # streams on one core, and what they send
PEERS_SCRIPT = Path(__file__).parents[2] / "shared" / "tools" / "peers.py"
Rows = Iterator[dict]


@dataclass
class Bench:
    server: Server
    footage: Footage
    args: argparse.Namespace

    def load(self, count: int, kind: str) -> dict:
        def cpu_s() -> float:
            return sum(psutil.Process(self.server.process.pid).cpu_times()[:2])

        url, seconds = self.server.socket_url, self.args.seconds
        tally = uvloop.run(run_cameras(url, self.footage, count, kind, seconds, cpu_s))
        return {
            "streams": count,
            "kind": kind,
            "cpu_ms": round(tally.cpu_ms, 3),
        } | tally.figures()


def streams(bench: Bench) -> Rows:
    """The target loads, and the server's CPU for a request as a share of MediaPipe's tracking."""
    peer_ms = _mediapipe_ms(bench.args.peers, bench.args.clip) if bench.args.peers else None
    for count, kind in TARGETS:
        row = bench.load(count, kind)
        messages = bench.footage.of_kind(kind)
        row["frame_bytes"] = round(np.mean(list(map(len, messages))))
        if peer_ms:
            row |= {"mediapipe_ms": peer_ms, "share": round(row["cpu_ms"] / peer_ms, 3)}
        yield row


def overload(bench: Bench) -> Rows:
    """Other multiples of the target loads."""
    for factor in bench.args.factors:
        yield from (bench.load(round(factor * count), kind) for count, kind in TARGETS)


def training(bench: Bench) -> Rows:
    """Half the target loads, alone and then while the job worker trains on any core it likes."""
    calm = [bench.load(count // 2, kind) for count, kind in TARGETS]
    with bench.server.client(base_url=f"{bench.server.url}/v1") as http:

        def start(kind: str, **fields: str) -> str:
            answer = http.post("/jobs", json={"kind": kind, "dataset": "load", **fields})
            return f"/jobs/{answer.raise_for_status().json()['id']}"

        def states(jobs: list[str]) -> set[str]:
            return {http.get(job).json()["state"] for job in jobs}

        http.put("/datasets/load/video", content=bench.args.clip.read_bytes()).raise_for_status()
        suggesting = start("suggest")
        wait_until(lambda: states([suggesting]) == {"done"})
        http.post("/datasets/load/confirm").raise_for_status()
        jobs = [start("train", model="load") for _ in range(50)]
        wait_until(lambda: "running" in states(jobs[:1]))
        for alone in calm:
            row = bench.load(alone["streams"], alone["kind"])
            assert "failed" not in states(jobs) and "queued" in states(jobs), "training stopped"
            yield row | {"p99_alone_ms": alone["p99_ms"]}
        for job in reversed(jobs):
            http.delete(job)


def flood(bench: Bench) -> Rows:
    """Half the target load, beside one client that sends as fast as it can."""
    heavy = cv2.imencode(".png", np.zeros((2160, 3840), np.uint8))[1].tobytes()
    for kind, message in {"frames": bench.footage.whole[0], "4K": heavy, "junk": b"?"}.items():
        flooder = multiprocessing.Process(target=_flood, args=(bench.server.socket_url, message))
        flooder.start()
        try:
            yield {"flood": kind} | bench.load(TARGETS[0][0] // 2, "jpeg")
        finally:
            flooder.terminate()


def soak(bench: Bench) -> Rows:
    """Short streams, half of which end without a goodbye. Warm-up is the first quarter."""
    process, memory_mib, tally = psutil.Process(bench.server.process.pid), [], Tally()
    lanes, reconnects = 3, bench.args.reconnects
    start_s, step_s = time.perf_counter(), 60 * bench.args.minutes / reconnects

    async def lane(first: int) -> None:
        for number in range(first, reconnects, lanes):
            camera = Camera(bench.footage, "crops" if number % 4 else "jpeg", number, tally)
            end_s = start_s + (number + lanes) * step_s
            await camera.run(bench.server.socket_url, end_s, polite=number % 2 == 0)
            memory_mib.append(process.memory_info().rss / 2**20)

    async def all_lanes() -> None:
        await asyncio.gather(*map(lane, range(lanes)))

    uvloop.run(all_lanes())
    warm = memory_mib[len(memory_mib) // 4 :]
    memory = {"warm_mib": warm[0], "last_mib": warm[-1], "peak_mib": max(warm)}
    memory["range_percent"] = 100 * (max(warm) / min(warm) - 1)
    yield {"reconnects": reconnects, "frames": tally.sent, **tally.figures()} | {
        name: round(value, 1) for name, value in memory.items()
    }


def _flood(url: str, message: bytes) -> None:
    async def send_on() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(300), connect(url, proxy=None, max_queue=None) as socket:
                while True:
                    await socket.send(message)
                    await asyncio.sleep(0)

    os.nice(19)  # it shares a core with the generator
    uvloop.run(send_on())


def _mediapipe_ms(python: str, clip: Path) -> float:
    command = [python, PEERS_SCRIPT, "mediapipe", clip, os.devnull]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["cpu_ms"]


def main() -> None:
    runs = {run.__name__: run for run in (streams, overload, flood, training, soak)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("runs", nargs="*", help=f"of {', '.join(runs)}; by default all but soak")
    parser.add_argument("--seconds", type=float, default=10, help="measured in each row")
    parser.add_argument("--factors", type=float, nargs="+", default=(0.75, 2), help="of overload")
    parser.add_argument("--minutes", type=float, default=20, help="of the soak")
    parser.add_argument("--reconnects", type=int, default=5000, help="in the soak")
    parser.add_argument("--peers", help="a Python that has MediaPipe, to time it on the clip")
    args = parser.parse_args()
    names = args.runs or list(runs)[:-1]
    cores = sorted(os.sched_getaffinity(0))
    settings = {"max_streams": 200, "nice": "", "job_worker": "training" in names}
    with TemporaryDirectory() as folder, serving(Path(folder) / "data", **settings) as server:
        if "training" in names:  # the worker must be running before it could inherit the one core
            wait_until(psutil.Process(server.process.pid).children)
        for thread in psutil.Process(server.process.pid).threads():
            os.sched_setaffinity(thread.id, cores[-1:])
        os.sched_setaffinity(0, cores[:1])
        bench = Bench(server, record(server.socket_url, args.clip), args)
        for name in names:
            for row in runs[name](bench):
                print(json.dumps({"run": name} | row), flush=True)


if __name__ == "__main__":
    main()
