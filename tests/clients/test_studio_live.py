"""The studio's Live view: what it draws, and what it says when it cannot."""

import json
import re
import signal

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from harness.serving import free_port, serving
from tests.clients.studio import (
    answer,
    choose_file,
    download,
    expect_dots,
    figure,
    open_view,
    press,
    see,
)
from tests.videos import write_video

NUMBER = re.compile(r"\d")
# Each result is 200 ms late, as on a distant server.
DELAY_RESULTS = """window.WebSocket = class extends WebSocket {
  set onmessage(hear) {
    super.onmessage = hear && ((event) => setTimeout(hear, 200, event));
  }
};"""
# At each drawing: the nose's x, and where the top row of the picture on show turns from black.
WATCH_NOSE = """() => {
  window.drawn = [];
  const pane = [...document.querySelectorAll(".pane")].at(-1);
  const copy = new OffscreenCanvas(512, 1).getContext("2d", { willReadFrequently: true });
  new MutationObserver(() => {
    const nose = pane.querySelector(".axis")?.getAttribute("d");
    copy.drawImage(pane.querySelector("canvas:not([hidden])") ?? pane.querySelector("video"), 0, 0);
    const edge = copy.getImageData(0, 0, 512, 1).data.findIndex((v, i) => i % 4 == 1 && v > 128);
    if (nose) drawn.push([parseFloat(nose.slice(1)), edge >> 2]);
  }).observe(pane.querySelector("svg"), { childList: true });
}"""
BRIGHTNESS = """(canvas) => {
  const copy = new OffscreenCanvas(32, 32).getContext("2d");
  copy.drawImage(canvas, 0, 0, 32, 32);
  return copy.getImageData(0, 0, 32, 32).data.reduce((sum, v, i) => sum + v * (i % 4 == 1)) / 1024;
}"""


@pytest.fixture(scope="module")
def still(tmp_path_factory, portrait):
    """Two seconds of a smiling face."""
    return write_video(tmp_path_factory.mktemp("still") / "a.webm", [portrait] * 50, "libvpx")


@pytest.fixture
def wall(tmp_path):
    return write_video(tmp_path / "wall.webm", [np.full((120, 160, 3), 40, np.uint8)] * 9, "libvpx")


def start_camera(page, url):
    page.goto(url)
    press(page, "Start camera")
    expect_dots(page, 68)


def play(page, url, clip):
    page.goto(url)
    choose_file(page, "Open video", clip)
    expect_dots(page, 68)


def test_live_draws_and_records_unmirrored_results(page, server):
    page.goto(server.url)
    press(page, "Start camera")
    expect(page.locator(".mask")).to_have_count(1)
    expect(page.locator(".axis")).to_have_count(3)
    expect(page.get_by_role("meter", name="jawOpen")).to_have_attribute("aria-valuetext", NUMBER)
    expect(page.locator("video")).to_have_css("scale", "-1 1")
    page.keyboard.press("m")
    expect(page.locator(".mask")).to_have_count(0)

    page.keyboard.press("r")
    expect(figure(page, "Frame rate")).to_have_text(NUMBER)
    page.wait_for_timeout(1500)
    lines = download(page, lambda: press(page, "Save recording")).splitlines()
    results = [json.loads(line) for line in lines]
    assert [result["frame"] for result in results] == list(range(len(results)))
    noses_x = [face["points"][30][0] for result in results for face in result["faces"]]
    assert 100 < np.median(noses_x) < 512 / 2


def test_points_are_drawn_on_the_frame_that_they_came_from(page, server, portrait, tmp_path):
    images = []
    for shift in [*range(0, 160, 4), *range(160, 0, -4)]:
        images.append(np.roll(portrait, shift, axis=1))
        images[-1][:16] = 255 * (np.arange(512) >= shift)[:, None]
    page.add_init_script(DELAY_RESULTS)
    play(page, server.url, write_video(tmp_path / "slide.webm", images, "libvpx"))
    page.evaluate(WATCH_NOSE)
    page.wait_for_function("drawn.length > 30 && new Set(drawn.map(([, x]) => x >> 5)).size > 3")
    nose_px, shift_px = np.array(page.evaluate("drawn")).T
    slip_px = nose_px - shift_px
    assert np.percentile(abs(slip_px - np.median(slip_px)), 80) < 4  # 200 ms would be 20 px


def test_a_recording_ends_at_the_clips_loop_and_at_a_change_of_model(page, server, still):
    play(page, server.url, still)
    keys = page.keyboard
    keys.press("k")
    page.get_by_label("Position").fill("0.4")
    page.wait_for_function("!document.querySelector('video').seeking")
    lines = download(page, lambda: (keys.press("r"), keys.press("k"))).splitlines()
    see(page, "ended because the video jumped")
    assert min(np.diff([json.loads(line)["time_ms"] for line in lines])) > 0

    press(page, "Use camera")
    expect_dots(page, 68)
    keys.press("r")
    page.get_by_label("Model").select_option("asm")
    see(page, "ended because the settings changed")


def test_compare_shows_the_paused_frame_of_the_present_clip(page, server, still, wall):
    play(page, f"{server.url}/#/live?compare=true", still)
    choose_file(page, "Open video", wall)
    see(page, "No face found")
    page.keyboard.press("c")
    choose_file(page, "Open video", still)
    expect_dots(page, 68)
    press(page, "Pause")
    page.keyboard.press("c")
    expect_dots(page, 68, pane=0)
    rival, own = (canvas.evaluate(BRIGHTNESS) for canvas in page.locator("canvas:visible").all())
    assert rival == pytest.approx(own, abs=2)
    assert rival > 80


def test_every_channel_the_irises_and_the_gaze_are_shown(page, server, still):
    play(page, server.url, still)
    face = json.loads(download(page, lambda: page.keyboard.press("r")).splitlines()[-1])["faces"][0]
    meters = page.get_by_role("meter").evaluate_all("(all) => all.map((it) => it.title)")
    assert sorted(meters) == sorted(face["expression"])
    assert face["action_units"]
    rings = page.locator(".iris").evaluate_all(
        "(all) => all.map((it) => [it.cx.baseVal.value, it.cy.baseVal.value])"
    )
    assert np.array(rings) == pytest.approx(np.array(face["irises"]), abs=2)
    for name in ("Gaze yaw", "Quality"):
        expect(figure(page, name)).to_have_text(NUMBER)


def test_a_covered_mouth_is_shown_as_unseen(page, server, portrait, tmp_path):
    covered = portrait.copy()
    covered[132:190, 175:275] = (200, 170, 120)
    play(
        page,
        server.url,
        write_video(tmp_path / "a.webm", [portrait] * 9 + [covered] * 50, "libvpx"),
    )
    smile, brow = (page.get_by_role("meter", name=it) for it in ("mouthSmileLeft", "browInnerUp"))
    expect(smile).to_have_attribute("aria-valuetext", "unseen")
    expect(brow).to_have_attribute("aria-valuetext", NUMBER)


def test_neutral_is_claimed_only_when_set_and_holds_until_cleared(page, server, portrait, tmp_path):
    def seek(position_s, points):
        page.get_by_label("Position").fill(str(position_s))
        expect_dots(page, points)

    def expect_smile(bound):
        page.wait_for_function(
            "document.querySelector('[title=mouthSmileLeft]').ariaValueText" + bound
        )

    images = [portrait] * 25 + [np.full_like(portrait, 40)] * 25
    play(page, server.url, write_video(tmp_path / "leaves.webm", images, "libvpx"))
    press(page, "Pause")
    seek(1.5, points=0)
    press(page, "Set neutral")
    see(page, "was not set: no face is in view")
    expect(page.get_by_text("Neutral set")).to_be_hidden()

    seek(0.5, points=68)
    expect_smile("> 0.4")
    press(page, "Set neutral")
    see(page, "Neutral set")
    expect_smile("< 0.1")
    seek(1.5, points=0)
    seek(0.2, points=68)
    expect_smile("< 0.1")
    page.keyboard.press("c")
    page.get_by_label("Faces").select_option("2")  # a new connection
    expect_smile("< 0.1")
    press(page, "Clear neutral")
    expect_smile("> 0.4")
    expect(page.get_by_text("Neutral set")).to_be_hidden()


def test_a_server_that_hangs_stops_and_changes_its_token(page, tmp_path):
    settings = {"port": free_port(), "job_worker": False}
    with serving(tmp_path / "data", token="the-first-of-two-tokens", **settings) as server:
        open_view(page, server, "live")
        press(page, "Start camera")
        expect(figure(page, "Yaw")).to_have_text(NUMBER)
        press(page, "Set neutral")
        see(page, "Neutral set")
        server.process.send_signal(signal.SIGSTOP)
        try:
            see(page, "not answering")
            expect(figure(page, "Yaw")).not_to_have_text(NUMBER)
        finally:
            server.process.send_signal(signal.SIGCONT)
        expect(figure(page, "Yaw")).to_have_text(NUMBER)
    see(page, "Cannot reach the server")
    expect(figure(page, "Yaw")).not_to_have_text(NUMBER)
    expect(page.get_by_role("meter", name="jawOpen")).to_have_attribute("aria-valuetext", "no face")
    press(page, "Set neutral")
    see(page, "was not set: the server is not tracking")

    with serving(tmp_path / "data", token="the-second-of-two-tokens", **settings):
        see(page, "did not accept that token")
        answer(page, "Continue", Token="the-second-of-two-tokens")
        expect_dots(page, 68)
        see(page, "Neutral set")


def test_a_server_that_is_compiling_says_so(page, server):
    compiling = {"code": "service_unavailable", "message": "the kernels are being compiled"}
    page.route("**/healthz", lambda route: route.fulfill(status=503, json=compiling))
    page.route_web_socket("**/v1/track*", lambda _: None)  # as then, it opens and says nothing
    page.goto(server.url)
    press(page, "Start camera")
    see(page, "The server is compiling")


def test_a_model_that_is_gone_is_not_swapped_for_another(page, server):
    open_view(page, server, "live?model=gone&compare=true")
    expect(page.get_by_role("alert")).to_have_text("There is no usable model named “gone”.")
    press(page, "Start camera")
    expect_dots(page, 68, pane=0)
    expect(page.locator(".notice").last).to_contain_text("gone")
    expect_dots(page, 0, pane=1)
    page.get_by_label("Model").select_option("asm")
    expect_dots(page, 68, pane=1)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_live_tab_leaves_tracking_alone(page, server):
    start_camera(page, f"{server.url}/#/live?model=asm")
    video = page.locator("video").element_handle()
    for name in ("Live", "facewire"):
        page.get_by_role("link", name=name).click()
    expect_dots(page, 68)
    assert video.evaluate("(it) => it.isConnected && it.srcObject.active")


def test_a_refused_camera_is_explained(page, server):
    page.context.clear_permissions()
    page.context.grant_permissions([])
    page.goto(server.url)
    press(page, "Start camera")
    expect(page.get_by_text("The camera is blocked")).to_be_visible()


def test_an_insecure_origin_is_explained(page, locked_server):
    page.goto(locked_server.url.replace("127.0.0.1", "insecure.test"))
    press(page, "Start camera")
    expect(page.get_by_text("only to secure pages")).to_be_visible()


def test_a_file_whose_picture_cannot_be_played_is_explained(page, server, portrait, wall, tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    with av.open(str(tmp_path / "hevc.mp4"), "w") as file:
        video = file.add_stream("hevc", 25, {"x265-params": "log-level=none"}, width=64, height=64)
        sound = file.add_stream("aac", 48_000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 48_000), np.float32), "fltp", "mono")
        silence.sample_rate = 48_000
        picture = av.VideoFrame.from_ndarray(portrait[:64, :64].copy(), "bgr24")
        for stream, frame in ((video, picture), (sound, silence)):
            file.mux(stream.encode(frame) + stream.encode(None))
    page.goto(server.url)
    for name in ("text.mp4", "hevc.mp4"):
        choose_file(page, "Open video", wall)
        see(page, "No face found")
        choose_file(page, "Open video", tmp_path / name)
        see(page, "cannot play that file")


def test_without_webgl_the_picture_takes_the_head_s_room(page, server):
    with page.expect_response("**/head.glb"):
        start_camera(page, server.url)
    expect(figure(page, "Yaw")).to_have_text(NUMBER)
    expect(page.get_by_role("img", name="3D head")).to_be_hidden()
    pane, screen = (page.locator(it).last.bounding_box() for it in (".pane", ".screen"))
    assert pane == screen


def test_on_a_phone_the_readings_are_in_view_with_the_picture(page, server):
    page.set_viewport_size({"width": 360, "height": 740})
    start_camera(page, server.url)
    picture = page.locator("canvas:visible")
    for part in (picture, figure(page, "Yaw"), page.get_by_role("meter", name="mouthSmileLeft")):
        expect(part).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Set neutral").scroll_into_view_if_needed()
    expect(picture).to_be_in_viewport(ratio=1)
