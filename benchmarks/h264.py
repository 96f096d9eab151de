"""The real clips over the socket at 640 × 480, as JPEG frames and as H.264 at 300 kbit/s.

python -m benchmarks.h264 [--frames N]

Each frame is sent only when the last has its result, so a frame held back would stall the run.
"""

import argparse
import json
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.cases import real_clips, score
from facewire.formats.media.video import read_frames
from harness.h264 import h264_units
from harness.serving import serving
from harness.sockets import ask, stream, with_header

WIDTH, HEIGHT = 640, 480
ENCODER = {"profile": "baseline", "preset": "veryfast", "g": "60", "threads": "1"}
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 80)


def fitted(image):
    """Scaled to fit, with black bars to the right or below; and that scale."""
    scale = min(WIDTH / image.shape[1], HEIGHT / image.shape[0])
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.pad(image, ((0, HEIGHT - len(image)), (0, WIDTH - image.shape[1]), (0, 0))), scale


def run(server, query, messages, times_ms, scale, truth):
    lines, delays_ms = server.data.parent / "results.jsonl", []
    with stream(server, f"fields=points&{query}") as socket, lines.open("w") as file:
        for number, (message, time_ms) in enumerate(zip(messages, times_ms, strict=True)):
            start_s = time.perf_counter()
            result = ask(socket, with_header(message, time_ms=time_ms))
            delays_ms.append(1000 * (time.perf_counter() - start_s))
            assert result["frame"] == number
            for face in result["faces"]:
                face["points"] = ((np.array(face["points"]) + 0.5) / scale - 0.5).tolist()
            print(json.dumps(result), file=file)
    kbit_s = 8 * sum(map(len, messages)) / (times_ms[-1] - times_ms[0])
    return score(lines, truth)["median"], kbit_s, np.median(delays_ms)


def measure(server, clip, count):
    frames = islice(read_frames(clip, colour=True), count)
    rows = [(*fitted(frame.image), frame.time_ms) for frame in frames]
    truth, labels = server.data.parent / "truth.npz", np.load(clip.with_suffix(".npz"))
    np.savez(truth, **{key: labels[key][:count] for key in ("points", "unit", "visible", "empty")})
    images, (scale, *_), times_ms = zip(*rows, strict=True)
    rate = str(round(300_000 * 30 * np.diff(times_ms).mean() / 1000))  # the encoder counts 30 fps
    units = h264_units(images, b=rate, maxrate=rate, bufsize=rate, **ENCODER)
    jpegs = [cv2.imencode(".jpg", image, JPEG)[1].tobytes() for image in images]
    ways = ("", jpegs), ("video=h264", units)
    return [run(server, query, messages, times_ms, scale, truth) for query, messages in ways]


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--frames", type=int, help="of each clip, from its start")
    count = parser.parse_args().frames
    print("clip: median error, kbit/s and median delay in ms, as JPEG and then as H.264")
    with TemporaryDirectory() as folder, serving(Path(folder) / "data", job_worker=False) as server:
        figures = []
        for clip in real_clips():
            figures.append(measure(server, clip, count))
            print(f"{clip.name}:", np.round(figures[-1], 2).tolist(), flush=True)
    print("mean:", np.mean(figures, axis=0).round(3).tolist())


if __name__ == "__main__":
    main()
