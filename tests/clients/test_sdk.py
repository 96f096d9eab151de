"""clients/web/facewire.js, in Chromium and in Firefox, against a real server."""

import base64
import json
import os
import re
from pathlib import Path

import httpx
import numpy as np
import pytest

from harness.labelling import await_job
from harness.serving import free_port, serving, wait_until
from tests.clients.firefox import FIREFOX, firefox
from tests.videos import write_video

START = """async ([options, asElement, from]) => {
  const { FaceStream } = await import(`${from}/static/facewire.js`);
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

# Firefox's own fake camera shows no face.
FILM_A_CLIP = """navigator.mediaDevices.getUserMedia = async () => {
  const video = Object.assign(document.createElement("video"), { loop: true, src: "%s" });
  await video.play();
  const canvas = Object.assign(document.createElement("canvas"), { width: 512, height: 288 });
  const context = canvas.getContext("2d");
  setInterval(() => context.drawImage(video, 0, 0), 40);
  return canvas.captureStream();
};"""


@pytest.fixture(scope="module")
def new_firefox_page(tmp_path_factory, footage):
    if not FIREFOX and not os.environ.get("CI"):
        pytest.skip("firefox is not on the PATH")
    folder = tmp_path_factory.mktemp("firefox")
    clip = write_video(folder / "camera.webm", footage[:30] + footage[30:0:-1], "libvpx")
    camera = FILM_A_CLIP % f"data:video/webm;base64,{base64.b64encode(clip.read_bytes()).decode()}"
    with firefox(folder) as browser:
        yield browser.new_page, camera


@pytest.fixture
def firefox_page(new_firefox_page):
    new_page, camera = new_firefox_page
    with new_page() as page:
        page.add_init_script(camera)
        yield page


@pytest.fixture(params=["page", "firefox_page"], ids=["chromium", "firefox"])
def tab(request):
    return request.getfixturevalue(request.param)


def open_html(page, url, html):
    page.goto(f"{url}/static/studio/styles/base.css")  # any document of that origin
    add = "(html) => document.body.replaceChildren(new Range().createContextualFragment(html))"
    page.evaluate(add, html)


def start(page, host, file=None, as_element=False, sdk_from="", **options):
    open_html(page, host.url, "<input type=file><video muted></video>")
    if file:
        page.set_input_files("input", file)
    page.evaluate(START, [options, as_element, sdk_from])


def next_faces(page, count=10):
    """The next results that have a face."""
    page.evaluate("results = []")
    page.wait_for_function(f"results.filter((result) => result.faces.length).length >= {count}")
    return page.evaluate("results.filter((result) => result.faces.length)")


def median(results, measure):
    return np.median([measure(result) for result in results], axis=0)


def centre(result):
    return np.mean(result["faces"][0]["points"], axis=0)


@pytest.mark.parametrize("source", ["stream", "element"])
def test_a_camera_is_tracked_with_its_frames_times(tab, server, source):
    start(tab, server, as_element=source == "element", mask=True)
    results = next_faces(tab)
    assert len(results[-1]["faces"][0]["points"]) == 68
    assert len(results[-1]["faces"][0]["mask"]) > 3
    assert (results[-1]["width"], results[-1]["height"]) == (512, 288)
    assert np.diff([result["time_ms"] for result in results]).min() > 0
    assert tab.evaluate("errors") == []


def test_fields_choose_what_a_face_carries(tab, server):
    start(tab, server, fields=["pose", "expression"])
    assert set(next_faces(tab, 1)[0]["faces"][0]) == {"id", "confidence", "pose", "expression"}


def test_crops_are_smaller_and_give_the_same_points(tab, server, portrait, tmp_path):
    still = write_video(tmp_path / "still.webm", [portrait] * 25, "libvpx")
    runs = []
    for crops in (False, True):
        start(tab, server, still, crops=crops)
        tab.evaluate("video.loop = true, video.play()")
        runs.append(next_faces(tab, 30))
    whole_bytes, crop_bytes = (median(run, lambda result: result["bytes"]) for run in runs)
    assert crop_bytes < whole_bytes / 4
    assert np.abs(median(runs[0], centre) - median(runs[1], centre)).max() < 1


def test_a_paused_video_is_answered_after_each_seek_even_once_idle(
    tab, locked_server, token, portrait, tmp_path
):
    images = [portrait] * 5 + [np.roll(portrait, 200, axis=0)] * 5
    start(tab, locked_server, write_video(tmp_path / "jump.webm", images, "libvpx"), token=token)
    tab.wait_for_function("results.length && stream.state === 'idle'")
    tab.evaluate("video.currentTime = 0.29")
    tab.wait_for_function("results.at(-1).time_ms >= 280")
    first, *_, last = tab.evaluate("results")
    assert centre(last) - centre(first) == pytest.approx([0, 200], abs=4)
    assert tab.evaluate("errors") == []


def test_a_face_that_leaves_the_crop_is_found_again(tab, server, portrait, tmp_path):
    images = [portrait] * 25 + [np.roll(portrait, 250, axis=0)] * 100
    start(tab, server, write_video(tmp_path / "jump.webm", images, "libvpx"))
    tab.wait_for_function("results[0]?.crop")
    tab.evaluate("video.playbackRate = 0.5, video.play()")
    tab.wait_for_function("results.at(-1).faces[0]?.points[30][1] > 300")
    first, *_, last = tab.evaluate("results")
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


def test_a_page_on_another_origin_streams_with_a_minted_token(tab, server, locked_server, token):
    operator = {"Authorization": f"Bearer {token}"}
    minted = httpx.post(f"{locked_server.url}/v1/tokens", json={}, headers=operator).json()["token"]
    note = "window.WebSocket = class extends WebSocket { constructor(url) { super(url); %s } }"
    tab.add_init_script(note % "(window.urls ??= []).push(this.url)")
    start(tab, server, sdk_from=locked_server.url, token=minted)
    assert next_faces(tab)
    assert tab.evaluate("urls") == [locked_server.socket_url]


def test_a_refused_origin_is_reported(tab, server, locked_server):
    start(tab, locked_server, server=server.url)
    tab.wait_for_function("stream.state === 'reconnecting'")
    assert tab.evaluate("errors") == ["cannot_connect"]


@pytest.mark.parametrize(
    ("options", "code"), [({"token": "wrong"}, "unauthorized"), ({"model": "no"}, "not_found")]
)
def test_a_refusal_is_reported_and_not_retried(tab, locked_server, token, options, code):
    start(tab, locked_server, **{"token": token} | options)
    tab.wait_for_function("stream.state === 'closed'")
    assert tab.evaluate("[states, errors]") == [["closed"], [code]]


def test_the_example_in_the_docs_runs(tab, server):
    docs = (Path(__file__).parents[2] / "docs" / "clients.md").read_text()
    example = re.search(r"```html\n(.*?)```", docs, re.DOTALL)[1]
    open_html(tab, server.url, example.replace("http://localhost:8000", server.url))
    tab.wait_for_function("document.querySelector('output').value.startsWith('yaw')")
    assert abs(float(tab.evaluate("document.querySelector('output').value").split()[1])) < 45


def test_a_take_from_firefoxs_recorder_gives_frames_to_correct(firefox_page, server, http):
    def press(label):
        found = f"[...document.querySelectorAll('button')].find((it) => it.innerText == '{label}')"
        firefox_page.wait_for_function(found)
        firefox_page.evaluate(f"{found}.click()")

    firefox_page.goto(server.studio_url)
    firefox_page.goto(f"{server.url}/#/record")
    firefox_page.wait_for_function("document.querySelector('.script')")
    firefox_page.evaluate("document.querySelector('.field input').value = 'firefox'")
    press("Record clip")
    firefox_page.wait_for_function("document.querySelector('.prompt').innerText.includes('Turn')")
    assert firefox_page.evaluate("document.querySelector('.pane canvas').width") == 512
    press("Finish now")
    firefox_page.wait_for_function("location.hash.includes('correct')")
    job = next(job for job in http.get("/v1/jobs").json() if job["dataset"] == "firefox")
    assert await_job(http, f"/v1/jobs/{job['id']}")["state"] == "done"
    firefox_page.wait_for_function("document.querySelector('.editor image[href]')")
    frames = http.get("/v1/datasets/firefox").json()["frames"]
    assert len(frames) >= 10
    assert all(100 < frame["points"][30][0] < 512 / 2 for frame in frames)
