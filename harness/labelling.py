"""Labels and zips, and ways to drive jobs."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import cv2
import numpy as np

from harness.serving import wait_until


def png(width=100, height=120, seed=0):
    noise = np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8)
    return cv2.imencode(".png", noise)[1].tobytes()


def pts(points_px):
    rows = "".join(f"{x + 1} {y + 1}\n" for x, y in points_px)
    return f"version: 1\nn_points: {len(points_px)}\n{{\n{rows}}}\n".encode()


def zipped(files, method=ZIP_DEFLATED):
    buffer = BytesIO()
    with ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def noise_labels(frames=2, points=3):
    """Pictures of noise, in which point p of frame f is at (10 + p % 80, 20 + f % 80)."""
    files = {}
    for frame in range(frames):
        files[f"frame{frame:05}.png"] = png(seed=frame)
        places = [(10 + point % 80, 20 + frame % 80) for point in range(points)]
        files[f"frame{frame:05}.pts"] = pts(places)
    return files


def start_job(http, **request):
    answer = http.post("/v1/jobs", json=request)
    assert answer.status_code == 202, answer.text
    return f"/v1/jobs/{answer.json()['id']}"


def await_job(http, job_url, until=lambda job: job["state"] not in ("queued", "running")):
    def reached():
        job = http.get(job_url).json()
        assert until(job) or job["state"] in ("queued", "running"), job
        return until(job) and job

    return wait_until(reached, 600)


def run_job(http, **request):
    job = await_job(http, start_job(http, **request))
    assert job["state"] == "done", job
    return job


def label_video(http, name, video, count=8):
    """Make a dataset as the studio does, of the nine points of the nose."""
    dataset = http.put(f"/v1/datasets/{name}/video", content=video.read_bytes()).json()
    others = [point for point in dataset["points"] if not point.startswith("nose")]
    http.patch(f"/v1/datasets/{name}/points", json={"remove": others}).raise_for_status()
    run_job(http, kind="suggest", dataset=name, count=count)
    return http.post(f"/v1/datasets/{name}/confirm").json()
