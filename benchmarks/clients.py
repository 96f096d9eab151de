"""The clients' delay and their saving from crops, against a server of our own on loopback.

    python -m benchmarks.clients delay CLIP        capture to result, with the head drawn
    python -m benchmarks.clients crops CLIP ...    bytes and error, with crops and without

A CLIP is 640 × 480. For `crops`, its true points are in the .npz file beside it.
"""

import argparse
import json
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from facewire.formats.media.video import read_frames
from harness.browser import chromium, write_camera
from harness.serving import serving

sys.path.append(str(Path(__file__).parents[1] / "clients" / "python"))
from facewire_client import Client

SETTLE_MS, MEASURE_MS = 3000, 15_000

# Listens after the SDK, so each time includes the page's handling of the result.
NOTE_ARRIVALS = """window.arrivals = [];
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    queueMicrotask(() => this.addEventListener("message", ({ data }) => {
      arrivals.push([performance.timeOrigin + performance.now(), JSON.parse(data).time_ms]);
    }));
  }
};"""

PLAY_TO_BOTH = """async () => {
  const { FaceStream } = await import("/static/facewire.js");
  const video = document.querySelector("video");
  video.src = URL.createObjectURL(document.querySelector("input").files[0]);
  const runs = [[], []];
  await Promise.all(runs.map((run, crops) => new Promise((onReady) => {
    const onResult = (result, { bytes }) => run.push({ ...result, bytes });
    new FaceStream(video, { crops: Boolean(crops), onReady, onResult });
  })));
  video.playbackRate = 0.5;
  video.play();
  await new Promise((resolve) => (video.onended = resolve));
  return JSON.stringify(runs);
}"""


def measure_delay(page, url: str) -> dict:
    """Chromium stamps camera frames with the system's monotonic clock, as Python reads it."""
    page.add_init_script(NOTE_ARRIVALS)
    page.goto(url)
    page.get_by_role("button", name="Start camera").click()
    page.wait_for_selector(".drawing .points", state="attached")
    page.wait_for_selector(".head.following canvas")
    page.wait_for_timeout(SETTLE_MS)
    page.evaluate("arrivals = []")
    page.wait_for_timeout(MEASURE_MS)
    arrived_ms, captured_ms = np.array(page.evaluate("arrivals")).T
    delays_ms = arrived_ms - 1000 * (time.time() - time.monotonic()) - captured_ms
    assert 0 < np.median(delays_ms) < 5000, "this browser stamps its frames with another clock"
    median, p90, p99 = np.percentile(delays_ms, [50, 90, 99])
    fps = 1000 * (len(arrived_ms) - 1) / np.ptp(arrived_ms)
    shown = float(page.inner_text("[data-figure=Delay] b"))
    return {"median_ms": median, "p90_ms": p90, "p99_ms": p99, "fps": fps, "shown_ms": shown}


def browser_runs(page, url: str, clip: Path) -> list[dict]:
    """For whole frames and for crops: each frame's number, with its result and its bytes."""
    page.goto(f"{url}/healthz")
    page.set_content("<input type=file><video muted></video>")
    page.set_input_files("input", clip)
    times_ms = np.array([frame.time_ms for frame in read_frames(clip)])
    runs = json.loads(page.evaluate(PLAY_TO_BOTH))
    return [{np.abs(times_ms - row["time_ms"]).argmin(): row for row in run} for run in runs]


def python_run(url: str, clip: Path, crops: bool) -> dict:
    with Client(url) as client, client.stream(crops) as stream:
        results = list(stream.track_all(frame.image for frame in read_frames(clip, colour=True)))
    return {row["frame"]: row | {"bytes": stream.bytes_sent / len(results)} for row in results}


def compare(whole: dict, cropped: dict, truth_file: Path) -> dict:
    """The median error of the visible points without the jaw, in percent of the face unit."""
    truth, frames = np.load(truth_file), sorted(whole.keys() & cropped.keys())
    counted = truth["visible"][frames] & (np.arange(68) >= 17)
    figures = {"frames": len(frames)}
    for name, run in (("whole", whole), ("crop", cropped)):
        lost = [{"points": np.full((68, 2), 1e4)}]
        points = np.array([(run[frame]["faces"] or lost)[0]["points"] for frame in frames])
        misses = np.linalg.norm(points - truth["points"][frames], axis=2)
        figures[f"{name}_error"] = np.median((100 * misses / truth["unit"][frames, None])[counted])
        figures[f"{name}_bytes"] = np.mean([run[frame]["bytes"] for frame in frames])
    for what in ("bytes", "error"):
        figures[f"{what}_ratio"] = figures[f"crop_{what}"] / figures[f"whole_{what}"]
    return figures


def measure_crops(page, url: str, clip: Path) -> None:
    runs = {
        "javascript": browser_runs(page, url, clip),
        "python": [python_run(url, clip, crops) for crops in (False, True)],
    }
    for client, pair in runs.items():
        report(compare(*pair, clip.with_suffix(".npz")), clip=clip.name, client=client)


def report(figures: dict, **names: str) -> None:
    print(json.dumps(names | {key: round(float(value), 3) for key, value in figures.items()}))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("measure", choices=("delay", "crops"))
    parser.add_argument("clips", type=Path, nargs="+")
    args = parser.parse_args()
    images = [frame.image for frame in islice(read_frames(args.clips[0], colour=True), 150)]
    with (
        TemporaryDirectory() as folder,
        serving(Path(folder) / "data", job_worker=False) as server,
        chromium(write_camera(Path(folder) / "camera.y4m", images)) as browser,
    ):
        page = browser.new_page(permissions=["camera"])
        if args.measure == "delay":
            report(measure_delay(page, server.url))
        else:
            for clip in args.clips:
                measure_crops(page, server.url, clip)


if __name__ == "__main__":
    main()
