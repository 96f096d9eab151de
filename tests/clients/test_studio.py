"""The studio, used as a person would, in Chromium against a real server."""

import json
import re
from urllib.parse import quote

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.labelling import label_video, noise_labels, zipped
from tests.serving import serving, wait_until
from tests.videos import write_video

NAME = "<b>Zoë</b> =1+1"
JOB_MS = 600_000


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).last.click()


def answer(page, agree, **fields):
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        dialog.get_by_label(label).fill(text)
    press(dialog, agree)


def choose_file(page, button, path):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(path)


def download(page, act):
    with page.expect_download() as started:
        act()
    return started.value.path().read_bytes()


def expect_dots(page, count, pane=-1):
    """Waits until a pane shows so many points, the dimmed ones included."""
    page.wait_for_function(
        """([count, pane]) => [...[...document.querySelectorAll(".pane")].at(pane)
             ?.querySelectorAll(".points") ?? []]
             .map((path) => path.getAttribute("d")).join("").split("M").length === count + 1""",
        arg=[count, pane],
    )


def selected_point(page):
    """Where the editor's selected point is on the screen."""
    box = page.evaluate("document.querySelector('.selected').getBoundingClientRect().toJSON()")
    return np.array([box["x"], box["y"]])


def drag(page, start, by):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*(start + by), steps=3)
    page.mouse.up()


def saved(page, http, dataset):
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    return http.get(f"/v1/datasets/{quote(dataset, safe='')}").json()


@pytest.fixture
def editing(page, server, http, request):
    """The editor on a dataset of its own, at point 0 of frame 0, which is at (10, 20)."""
    name = request.node.name[:60]
    http.put(f"/v1/datasets/{name}", content=zipped(noise_labels())).raise_for_status()
    page.goto(f"{server.url}/#/correct?dataset={name}")
    page.get_by_role("application").focus()
    return lambda: saved(page, http, name)["frames"][0]


def test_from_camera_to_a_trained_tracker(page, server, http):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server.url)
    press(page, "Start camera")
    expect_dots(page, 68)

    page.get_by_role("link", name="Train").click()
    page.get_by_label("Name").fill(NAME)
    press(page, "Record clip")
    expect(page.locator(".prompt")).to_have_text("Turn left, then right")
    press(page, "Finish now")
    expect(page.get_by_role("application")).to_be_visible(timeout=JOB_MS)

    before = saved(page, http, NAME)["frames"][0]
    drag(page, selected_point(page), [8, 0])
    press(page, "Add point")
    answer(page, "Add", Name="<i>mole</i>")
    for _ in range(4):
        expect(page.get_by_text("Click where “<i>mole</i>” is.")).to_be_visible()
        page.get_by_role("application").click()
        page.keyboard.press("n")
    after = saved(page, http, NAME)["frames"][0]
    assert (before["confirmed"], after["confirmed"]) == (False, True)
    assert after["points"][30][0] > before["points"][30][0] + 1
    assert after["points"][:30] == before["points"][:30]
    assert after["points"][68]

    page.get_by_role("link", name="Continue to training").click()
    press(page, "Train")
    answer(page, "Accept and start")
    expect(page.get_by_role("heading", name=f"“{NAME}” is ready")).to_be_visible(timeout=JOB_MS)
    page.get_by_role("link", name="Compare with generic").click()
    for source in ("Start camera", "Play training clip"):
        press(page, source)
        expect_dots(page, 68, pane=0)
        expect_dots(page, 69, pane=1)
    expect(page.locator(".tag")).to_have_text(["generic", NAME])
    assert all(url.removeprefix("blob:").startswith(server.url) for url in requests)


def test_a_search_is_plotted_as_it_runs_and_outlives_a_reload(page, server, http, clip):
    label_video(http, "searched", clip, count=4)
    page.goto(f"{server.url}/#/train?dataset=searched")
    press(page, "Optimise")
    expect(page.get_by_role("img", name="Cost by generation")).to_be_visible(timeout=JOB_MS)
    page.reload()
    expect(page.locator(".plot .candidates")).to_have_attribute("d", re.compile(r"(M[\d.,]+h0)+$"))
    http.post(f"/v1/jobs/{page.url.split('job=')[1]}/cancel").raise_for_status()
    expect(page.get_by_role("heading", name=re.compile("was cancelled|is ready"))).to_be_visible()


def test_live_draws_and_records_unmirrored_results(page, server):
    page.goto(server.url)
    press(page, "Start camera")
    expect(page.locator(".mask")).to_have_count(1)
    expect(page.locator(".axis")).to_have_count(3)
    expect(page.locator(".bar", has_text="jawOpen")).to_be_visible()
    expect(page.locator("video")).to_have_css("scale", "-1 1")
    page.keyboard.press("m")
    expect(page.locator(".mask")).to_have_count(0)

    page.keyboard.press("r")
    expect(page.locator("[data-figure='Frame rate'] b")).to_have_text(re.compile(r"\d+"))
    page.wait_for_timeout(1500)
    lines = download(page, lambda: press(page, "Save recording")).splitlines()
    results = [json.loads(line) for line in lines]
    assert [result["frame"] for result in results] == list(range(len(results)))
    noses_x = [face["points"][30][0] for result in results for face in result["faces"]]
    assert 100 < np.median(noses_x) < 512 / 2


def test_points_are_nudged_hidden_and_undone_by_keyboard(page, editing):
    for key in ("ArrowRight", "Shift+ArrowDown", "h", "]", "Delete"):
        page.keyboard.press(key)
    frame = editing()
    assert frame["points"] == [[10.25, 22], None, [12, 20]]
    assert frame["hidden"] == [True, False, False]
    for key in ["Control+z"] * 4 + ["Control+Shift+z"]:
        page.keyboard.press(key)
    frame = editing()
    assert frame["points"] == [[10.25, 20], [11, 20], [12, 20]]
    assert not any(frame["hidden"])


def test_zooming_makes_a_drag_finer(page, editing):
    drag(page, selected_point(page), [0, 30])
    first_px = editing()["points"][0][1] - 20
    press(page, "Zoom in")
    drag(page, selected_point(page), [0, 30])
    assert editing()["points"][0] == pytest.approx([10, 20 + first_px * (1 + 1 / 1.5)], abs=0.02)
    assert first_px > 0


def test_a_pinch_zooms_and_moves_no_point(page, editing):
    editor, before = page.get_by_role("application"), editing()
    size = float(editor.get_attribute("viewBox").split()[2])
    x, y = selected_point(page)
    screen = page.context.new_cdp_session(page)
    for kind, gaps in (("Start", [0]), ("Start", [0, 50]), ("Move", [0, 100]), ("End", [])):
        fingers = [{"id": finger, "x": x + gap, "y": y} for finger, gap in enumerate(gaps)]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    assert float(editor.get_attribute("viewBox").split()[2]) == pytest.approx(size / 2, rel=0.01)
    assert editing() == before


def test_edits_that_never_reached_the_server_survive_a_reload(page, editing):
    page.route("**/frames/0", lambda route: route.abort())
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("Shift+ArrowRight")
    expect(page.get_by_text("Saving…")).to_be_visible()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Cannot reach the server")
    page.unroute("**/frames/0")
    page.reload()
    expect(page.get_by_text("x 14.00, y 20.00")).to_be_visible()
    assert editing()["points"][0] == [14, 20]


def test_the_library_works_behind_a_token_that_is_in_no_url(page, locked_server, token, tmp_path):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.on("websocket", lambda socket: urls.append(socket.url))
    page.goto(f"{locked_server.url}/#/library")
    answer(page, "Continue", Token="wrong")
    expect(page.get_by_text("did not accept that token")).to_be_visible()
    answer(page, "Continue", Token=token)

    models, datasets = (page.get_by_role("region", name=name) for name in ("Models", "Datasets"))
    generic = models.get_by_role("listitem").filter(has_text="generic")
    (tmp_path / "a.fwm").write_bytes(download(page, lambda: press(generic, "Download")))
    choose_file(page, "Upload a model", tmp_path / "a.fwm")
    answer(page, "Upload", Name=NAME)
    expect(models.get_by_role("heading", name=NAME)).to_be_visible()
    (tmp_path / "ann.zip").write_bytes(zipped(noise_labels()))
    choose_file(page, "Upload labels", tmp_path / "ann.zip")
    answer(page, "Upload")
    press(datasets, "Download")
    assert download(page, lambda: answer(page, "Download")).startswith(b"PK")

    datasets.get_by_role("link", name="Open").click()
    expect(page.locator(".editor image[href^='blob:']")).to_be_visible()
    page.go_back()
    models.get_by_role("link", name="Try").last.click()
    press(page, "Start camera")
    expect_dots(page, 68)
    page.go_back()
    for section in (models, datasets):
        press(section, "Delete")
        answer(page, "Delete")
        expect(section.get_by_role("button", name="Delete")).to_have_count(0)
    assert not any(token in url for url in urls)


def test_a_waiting_job_is_cancelled_and_deleted(page, tmp_path, clip):
    with serving(tmp_path / "data", job_worker=False) as server:
        httpx.put(
            f"{server.url}/v1/datasets/ann/video", content=clip.read_bytes(), headers=server.headers
        )
        page.add_init_script(f"sessionStorage['facewire.token'] = {server.token!r}")
        page.goto(f"{server.url}/#/library")
        press(page, "Track clip")
        answer(page, "Start")
        jobs = page.get_by_role("region", name="Jobs")
        press(jobs, "Cancel")
        expect(jobs.get_by_text("cancelled")).to_be_visible()
        press(jobs, "Delete")
        answer(page, "Delete")
        wait_until(lambda: httpx.get(f"{server.url}/v1/jobs", headers=server.headers).json() == [])

        page.get_by_role("link", name="Live").click()
        press(page, "Start camera")
        expect_dots(page, 68)
    expect(page.get_by_text("Cannot reach the server").first).to_be_visible()


def test_a_refused_camera_is_explained(page, server):
    page.context.clear_permissions()
    page.context.grant_permissions([])
    page.goto(server.url)
    press(page, "Start camera")
    expect(page.get_by_text("The camera is blocked")).to_be_visible()


def test_an_insecure_origin_is_explained(page, locked_server, token):
    page.goto(locked_server.url.replace("127.0.0.1", "insecure.test"))
    answer(page, "Continue", Token=token)
    press(page, "Start camera")
    expect(page.get_by_text("only to secure pages")).to_be_visible()


def test_a_file_with_no_face_or_no_video_is_explained(page, server, tmp_path):
    wall = write_video(tmp_path / "wall.webm", [np.full((120, 160, 3), 90, np.uint8)] * 9, "libvpx")
    (tmp_path / "text.mp4").write_text("not a video")
    page.goto(server.url)
    choose_file(page, "Open video", wall)
    expect(page.get_by_text("No face found")).to_be_visible()
    choose_file(page, "Open video", tmp_path / "text.mp4")
    expect(page.get_by_text("cannot play that file")).to_be_visible()


def test_every_view_fits_a_phone(page, server, http):
    dataset = "W" * 80
    http.put(f"/v1/datasets/{dataset}", content=zipped(noise_labels(20))).raise_for_status()
    page.set_viewport_size({"width": 360, "height": 740})
    cards = {"live": "Tracking", "record": "New dataset", "correct": "Point", "train": "Settings"}
    for view, card in (cards | {"library": "Jobs"}).items():
        page.goto(f"{server.url}/#/{view}?dataset={dataset}")
        expect(page.get_by_role("region", name=card)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view
