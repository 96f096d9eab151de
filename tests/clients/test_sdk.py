"""clients/web/facewire.js, in Chromium, against a real server."""

import json
import re
from pathlib import Path

import httpx
import numpy as np
import pytest

from tests.serving import free_port, serving, wait_until
from tests.videos import write_video

START = """async ([options, asElement]) => {
  const { FaceStream } = await import(`${options.server ?? ""}/static/facewire.js`);
  const file = document.querySelector("input").files[0];
  const video = (window.video = document.querySelector("video"));
  if (file) video.src = URL.createObjectURL(file);
  else video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
  if (!file) await video.play();
  Object.assign(window, { results: [], states: [], errors: [] });
  window.stream = new FaceStream(file || asElement ? video : video.srcObject, {
    ...options,
    onResult: (result, frame) => results.push({ ...result, ...frame }),
    onState: (state) => states.push(state),
    onError: ({ code }) => errors.push(code),
  });
}"""


def start(page, server, file=None, as_element=False, **options):
    page.goto(f"{server.url}/healthz")
    page.set_content("<input type=file><video muted></video>")
    if file:
        page.set_input_files("input", file)
    page.evaluate(START, [options, as_element])


def next_faces(page, count=10):
    """The next results that have a face."""
    page.evaluate("results = []")
    page.wait_for_function(f"results.filter((result) => result.faces.length).length >= {count}")
    return page.evaluate("results.filter((result) => result.faces.length)")


def median(results, measure):
    return np.median([measure(result) for result in results], axis=0)


def centre(result):
    return np.mean(result["faces"][0]["points"], axis=0)


@pytest.mark.parametrize("source", ["stream", "element", "stream, as other browsers read it"])
def test_a_camera_is_tracked_with_its_frames_times(page, server, source):
    if "other browsers" in source:
        page.add_init_script("delete window.MediaStreamTrackProcessor")
    start(page, server, as_element=source == "element", mask=True)
    results = next_faces(page)
    assert len(results[-1]["faces"][0]["points"]) == 68
    assert len(results[-1]["faces"][0]["mask"]) > 3
    assert (results[-1]["width"], results[-1]["height"]) == (512, 288)
    assert np.diff([result["time_ms"] for result in results]).min() > 0
    assert page.evaluate("errors") == []


def test_crops_are_smaller_and_give_the_same_points(page, server, portrait, tmp_path):
    still = write_video(tmp_path / "still.webm", [portrait] * 25, "libvpx")
    runs = []
    for crops in (False, True):
        start(page, server, still, crops=crops)
        page.evaluate("video.loop = true, video.play()")
        runs.append(next_faces(page, 30))
    whole_bytes, crop_bytes = (median(run, lambda result: result["bytes"]) for run in runs)
    assert crop_bytes < whole_bytes / 4
    assert np.abs(median(runs[0], centre) - median(runs[1], centre)).max() < 1


def test_a_paused_video_is_answered_after_each_seek_even_once_idle(
    page, locked_server, token, portrait, tmp_path
):
    images = [portrait] * 5 + [np.roll(portrait, 200, axis=0)] * 5
    start(page, locked_server, write_video(tmp_path / "jump.webm", images, "libvpx"), token=token)
    page.wait_for_function("results.length && stream.state === 'idle'")
    page.evaluate("video.currentTime = 0.29")
    page.wait_for_function("results.at(-1).time_ms >= 280")
    first, *_, last = page.evaluate("results")
    assert centre(last) - centre(first) == pytest.approx([0, 200], abs=4)
    assert page.evaluate("errors") == []


def test_a_face_that_leaves_the_crop_is_found_again(page, server, portrait, tmp_path):
    images = [portrait] * 25 + [np.roll(portrait, 250, axis=0)] * 100
    start(page, server, write_video(tmp_path / "jump.webm", images, "libvpx"))
    page.wait_for_function("results[0]?.crop")
    page.evaluate("video.playbackRate = 0.5, video.play()")
    page.wait_for_function("results.at(-1).faces[0]?.points[30][1] > 300")
    first, *_, last = page.evaluate("results")
    assert first["crop"]["y"] + first["crop"]["height"] < centre(last)[1]


def test_a_link_that_falls_silent_gets_three_frames_and_is_then_replaced(page, server):
    sent, ready = [], json.dumps({"type": "ready"})
    page.route_web_socket("**/v1/track", lambda it: (it.on_message(sent.append), it.send(ready)))
    start(page, server)
    wait_until(lambda: page.evaluate("true") and len(sent) >= 3)  # a call lets frames through
    page.wait_for_timeout(500)
    assert len(sent) == 3
    page.evaluate("const now = performance.now(); performance.now = () => now + 11_000")
    page.wait_for_function("states.length >= 3")
    assert page.evaluate("states") == ["ready", "reconnecting", "ready"]


def test_it_comes_back_with_the_server(page, tmp_path):
    port = free_port()
    with serving(tmp_path / "data", port=port, job_worker=False) as server:
        start(page, server)
        next_faces(page)
    page.wait_for_function("stream.state === 'reconnecting'")
    with serving(tmp_path / "data", port=port, job_worker=False):
        assert next_faces(page)
        assert page.evaluate("states") == ["ready", "reconnecting", "ready"]


def test_a_page_on_another_origin_streams_with_a_minted_token(page, server, locked_server, token):
    operator = {"Authorization": f"Bearer {token}"}
    minted = httpx.post(f"{locked_server.url}/v1/tokens", json={}, headers=operator).json()["token"]
    urls = []
    page.on("websocket", lambda socket: urls.append(socket.url))
    page.goto(f"{server.url}/healthz")
    page.set_content("<input type=file><video muted></video>")
    page.evaluate(START, [{"server": locked_server.url, "token": minted}, False])
    assert next_faces(page)
    assert urls == [locked_server.socket_url]


@pytest.mark.parametrize(
    ("options", "code"), [({"token": "wrong"}, "unauthorized"), ({"model": "no"}, "not_found")]
)
def test_a_refusal_is_reported_and_not_retried(page, locked_server, token, options, code):
    start(page, locked_server, **{"token": token} | options)
    page.wait_for_function("stream.state === 'closed'")
    assert page.evaluate("[states, errors]") == [["closed"], [code]]


def test_the_example_in_the_docs_runs(page, server):
    docs = (Path(__file__).parents[2] / "docs" / "clients.md").read_text()
    example = re.search(r"```html\n(.*?)```", docs, re.DOTALL)[1]
    page.goto(f"{server.url}/healthz")
    page.set_content(example.replace("http://localhost:8000", server.url))
    page.wait_for_function("document.querySelector('output').value.startsWith('yaw')")
    assert abs(float(page.inner_text("output").split()[1])) < 45
