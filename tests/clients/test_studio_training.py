"""From a clip to a trained model in the studio, and what it says of jobs."""

import re
from urllib.parse import quote

import numpy as np
from playwright.sync_api import expect

from facewire.assets import MODELS_FOLDER
from harness.labelling import label_video, noise_labels, zipped
from tests.clients.studio import (
    JOB_MS,
    NAME,
    answer,
    choose_file,
    drag,
    expect_dots,
    open_view,
    press,
    saved,
    see,
    selected_point,
)
from tests.videos import write_video


def test_from_camera_to_a_trained_tracker(page, server, http):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server.studio_url)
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

    # The report stays true as its model and its dataset go.
    page.go_back()
    report, path = page.url, quote(NAME, safe="")
    http.put(f"/v1/models/{path}", content=(MODELS_FOLDER / "asm.fwm").read_bytes())
    see(page, "has since been replaced")
    http.delete(f"/v1/models/{path}").raise_for_status()
    see(page, "has since been deleted")
    expect(page.get_by_role("link", name="Compare")).to_have_count(0)
    http.delete(f"/v1/datasets/{path}").raise_for_status()
    http.put(f"/v1/datasets/{path}", content=zipped(noise_labels())).raise_for_status()
    page.goto(f"{server.url}/#/train?dataset={path}")
    see(page, "Its progress and its report show here")
    page.goto(report)
    see(page, "The dataset of this run")


def test_a_search_is_plotted_outlives_a_reload_and_says_what_it_gained(page, server, http, clip):
    label_video(http, "searched", clip, count=4)
    open_view(page, server, "train?dataset=searched")
    budget = page.get_by_label("Search for")
    budget.evaluate("(list) => (list.selectedOptions[0].value = 0.01)")  # for one candidate
    press(page, "Optimise")
    see(page, "Training “searched”")
    page.reload()
    expect(page.get_by_role("img", name="Cost by generation")).to_be_visible(timeout=JOB_MS)
    expect(page.locator(".plot .candidates")).to_have_attribute("d", re.compile(r"(M[\d.,]+h0)+$"))
    expect(page.get_by_text("tried 1 candidate. It gained nothing")).to_be_visible(timeout=JOB_MS)


def test_a_refused_name_checks_no_frame_and_train_starts_one_job(page, locked_server):
    with locked_server.client() as http:  # it has no worker, so jobs wait
        http.put("/v1/datasets/eager", content=zipped(noise_labels(4))).raise_for_status()
        http.patch("/v1/datasets/eager/frames/0", json={"confirmed": False}).raise_for_status()
        open_view(page, locked_server, "train?dataset=eager")
        page.get_by_label("Model name").fill("é" * 41)
        press(page, "Train")
        answer(page, "Accept and start")
        see(page, "80 bytes")
        assert not http.get("/v1/datasets/eager/frames/0").json()["confirmed"]

        page.get_by_label("Model name").fill("eager")
        press(page, "Train")
        answer(page, "Accept and start")
        see(page, "Waiting for a worker")
        expect(page.get_by_role("button", name="Train")).to_be_disabled()
        press(page, "Cancel")
        see(page, "The job was cancelled")
        expect(page.get_by_role("button", name="Train")).to_be_enabled()
        jobs = [job for job in http.get("/v1/jobs").json() if job["dataset"] == "eager"]
        assert [job["state"] for job in jobs] == ["cancelled"]


def test_a_clip_with_no_face_replaces_nothing_and_says_so(page, server, http, clip, tmp_path):
    before = label_video(http, "kept", clip, count=2)
    wall = write_video(tmp_path / "wall.webm", [np.full((120, 160, 3), 90, np.uint8)] * 9, "libvpx")
    open_view(page, server, "record")
    page.get_by_label("Name").fill("kept")
    choose_file(page, "Upload a clip", wall)
    see(page, "Its present clip is deleted")
    answer(page, "Replace")
    expect(page.get_by_text("added no frames. The job failed")).to_be_visible(timeout=JOB_MS)
    assert http.get("/v1/datasets/kept").json() == before
    assert http.get("/v1/datasets/kept/video").content == clip.read_bytes()


def test_a_take_is_not_dropped_unasked(page, server):
    open_view(page, server, "record")
    page.route("**/video", lambda route: route.abort())
    press(page, "Record clip")
    see(page.locator(".prompt"), "Look at the camera")
    page.get_by_role("link", name="Library").click()
    press(page.get_by_role("dialog", name="Leave this page?"), "Cancel")
    expect(page).to_have_url(re.compile("#/record"))
    press(page, "Finish now")
    see(page, "Upload it again")
    page.get_by_role("link", name="Library").click()
    answer(page, "Leave")
    expect(page.get_by_role("region", name="Jobs")).to_be_visible()
