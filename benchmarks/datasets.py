"""How the time and memory of datasets grow with their frames and points, through REST.

python -m benchmarks.datasets
"""

import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import httpx
import numpy as np

from facewire.formats.label_sets import read_labels
from harness.labelling import pts, zipped
from harness.serving import serving

SIZES = ((5, 68), (50, 68), (500, 68), (50, 1), (50, 20), (50, 200), (500, 200))  # frames, points
URL = "/v1/datasets/sized"


def make_labels(frames: int, points: int) -> bytes:
    rng = np.random.default_rng(0)
    picture = cv2.imencode(".jpg", cv2.resize(rng.integers(0, 256, (30, 40), np.uint8), (640, 480)))
    files = {f"frame{n:05}.jpg": picture[1].tobytes() for n in range(frames)}
    labels = {f"frame{n:05}.pts": pts(rng.uniform(9, 400, (points, 2))) for n in range(frames)}
    return zipped(files | labels)


def best_ms(act) -> float:
    times_s = []
    for _ in range(3):
        start_s = time.perf_counter()
        act()
        times_s.append(time.perf_counter() - start_s)
    return 1000 * min(times_s)


def measure(http: httpx.Client, archive: Path) -> dict[str, float]:
    places = iter(range(9))
    figures = {
        "upload ms": best_ms(lambda: http.put(URL, content=archive.read_bytes())),
        "get ms": best_ms(lambda: http.get(URL)),
        "picture ms": best_ms(lambda: http.get(f"{URL}/frames/4/picture")),
    }
    name = http.get(URL).json()["points"][0]
    figures |= {
        "edit ms": best_ms(
            lambda: http.patch(f"{URL}/frames/4", json={"points": {name: [next(places), 9]}})
        ),
        "export ms": best_ms(lambda: http.get(f"{URL}/export")),
        "read_labels ms": best_ms(lambda: read_labels(archive)),
    }
    tracemalloc.start()
    read_labels(archive)
    figures["read_labels MiB"] = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return figures


def main() -> None:
    hooks = {"response": [httpx.Response.raise_for_status]}
    with (
        TemporaryDirectory() as folder,
        serving(Path(folder) / "data", job_worker=False) as server,
        server.client(timeout=120, event_hooks=hooks) as http,
    ):
        for frames, points in SIZES:
            archive = Path(folder) / "labels.zip"
            archive.write_bytes(make_labels(frames, points))
            figures = (f"{what} {value:.0f}" for what, value in measure(http, archive).items())
            print(f"{frames} frames, {points} points:", ", ".join(figures))


if __name__ == "__main__":
    main()
