"""Time `facewire track` on a long 720p H.264 file beside decoding alone, and time its start.

    python -m benchmarks.files CLIP [--minutes 10]

CLIP is a 720p H.264 video of a face; it is repeated, without being encoded again, to the length.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2

from facewire.formats.media.video import read_frames
from harness.serving import FACEWIRE

DECODE = """import av, sys
video = av.open(sys.argv[1])
video.streams.video[0].codec_context.thread_type = "AUTO"
for frame in video.decode(video=0): pass"""


def lengthen(clip: Path, path: Path, minutes: float) -> Path:
    with av.open(clip) as source, av.open(path, "w") as video:
        original = source.streams.video[0]
        stream = video.add_stream_from_template(original)
        for lap in range(max(1, round(60 * minutes / (original.duration * original.time_base)))):
            source.seek(0)
            for packet in source.demux(original):
                if packet.size:
                    packet.pts += lap * original.duration
                    packet.dts += lap * original.duration
                    packet.stream = stream
                    video.mux(packet)
    return path


def measure(*command: str | Path, **variables: str) -> dict[str, float]:
    start_s = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | variables)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return {
        "wall_s": round(time.perf_counter() - start_s, 2),
        "cpu_s": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_mib": usage.ru_maxrss // 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)

        def track(run: str, source: Path, suffix: str = ".jsonl", **beside: float) -> None:
            command = *FACEWIRE, "track", source, "--out", folder / f"out{suffix}"
            row = measure(*command, NUMBA_CACHE_DIR=str(folder / "kernels"))
            ratios = {f"times_{key}": round(row["wall_s"] / s, 2) for key, s in beside.items()}
            print(json.dumps({"run": run} | row | ratios), flush=True)

        cv2.imwrite(str(folder / "one.jpg"), next(read_frames(args.clip)).image)
        track("one picture, compiling included", folder / "one.jpg")
        track("one picture", folder / "one.jpg")
        track("a tenth of the video", lengthen(args.clip, folder / "short.mp4", args.minutes / 10))
        long = lengthen(args.clip, folder / "long.mp4", args.minutes)
        decoding = measure(sys.executable, "-c", DECODE, long)
        print(json.dumps({"run": "decoding alone, on all cores"} | decoding), flush=True)
        for suffix in (".jsonl", ".csv"):
            track(f"the video to {suffix}", long, suffix, decoding=decoding["wall_s"])


if __name__ == "__main__":
    main()
