"""The studio's editor: correcting points, alone and beside another tab."""

import json

import pytest
from playwright.sync_api import expect

from harness.labelling import noise_labels, zipped
from tests.clients.studio import (
    answer,
    drag,
    open_view,
    press,
    saved,
    see,
    selected_point,
)


@pytest.fixture
def dataset(http, request):
    """The name of a dataset of the test's own. Point p of its frame 0 is at (10 + p, 20)."""
    name = request.node.name[:60]
    http.put(f"/v1/datasets/{name}", content=zipped(noise_labels())).raise_for_status()
    return name


@pytest.fixture
def editing(page, server, http, dataset):
    """Opens the editor at point 0 of frame 0, and gives a way to read that frame once saved."""
    edit(page, server, dataset)
    return lambda: saved(page, http, dataset)["frames"][0]


def edit(page, server, dataset):
    open_view(page, server, f"correct?dataset={dataset}")
    page.get_by_role("application").focus()
    return page


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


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


def test_undoing_a_clearing_brings_the_point_back_hidden(page, editing):
    keys(page, "h", "Delete", "Control+z")
    frame = editing()
    assert (frame["points"][0], frame["hidden"][0]) == ([10, 20], True)


def test_keys_work_after_a_dropdown_is_used(page, editing):
    points = page.get_by_label("Selected")
    points.focus()
    points.select_option(index=1)
    keys(page, "Shift+ArrowDown")
    points.focus()
    keys(page, "ArrowDown", "h")  # the arrow is the list's, for those who have no pointer
    frame = editing()
    assert frame["points"] == [[10, 20], [11, 22], [12, 20]]
    assert frame["hidden"] == [False, False, True]


def test_a_second_tab_sees_an_edit_and_builds_on_it(page, server, dataset, editing):
    other = edit(page.context.new_page(), server, dataset)
    keys(page, *["Shift+ArrowRight"] * 6)
    see(other, "x 22.00, y 20.00")
    keys(other, "ArrowRight")
    see(page, "x 22.25, y 20.00")
    assert editing()["points"][0] == [22.25, 20]
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


def test_after_a_cut_the_edits_of_two_tabs_land_in_order(page, server, dataset, editing):
    other = edit(page.context.new_page(), server, dataset)
    page.context.set_offline(True)
    for turn in range(1, 9):  # to and fro, so that an edit sent twice would seem to apply
        keys((page, other)[turn % 2], "Shift+ArrowRight", "Shift+ArrowLeft", "ArrowDown")
        see((other, page)[turn % 2], f"x 10.00, y {20 + turn / 4:.2f}")
    see(page, "Your edits wait in this browser")
    page.context.set_offline(False)
    for tab in (page, other):  # each now sends from the head of the queue
        keys(tab, "a")
        tab.evaluate("import('/static/studio/outbox.js').then((it) => void it.flushQuietly())")
    assert editing()["points"][0] == [10, 22]
    expect(other.get_by_text("Saved", exact=True)).to_be_visible()


def test_an_unseen_change_is_never_overwritten(page, http, dataset, editing):
    frame = f"/v1/datasets/{dataset}/frames/0"
    http.patch(frame, json={"points": {"1": [40, 40]}}).raise_for_status()
    keys(page, "ArrowRight")
    assert editing()["points"][:2] == [[10.25, 20], [40, 40]]

    http.patch(frame, json={"points": {"0": [22, 20]}}).raise_for_status()
    keys(page, "ArrowRight")
    expect(page.get_by_text("Not saved", exact=True)).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("“0” was changed elsewhere")
    see(page, "x 22.00, y 20.00")
    keys(page, "Control+z")
    assert http.get(frame).json()["points"][0] == [22, 20]
    keys(page, "ArrowRight")
    assert editing()["points"][0] == [22.25, 20]


def test_an_edit_that_the_server_refuses_is_taken_back(page, editing):
    def put_out_of_range(route):
        route.continue_(post_data=json.dumps({"points": {"0": [1e12, 0]}}))

    page.route("**/frames/0", put_out_of_range)
    keys(page, "Shift+ArrowRight")
    expect(page.get_by_text("Not saved", exact=True)).to_be_visible()
    see(page, "x 10.00, y 20.00")


def test_a_tab_left_open_does_not_write_into_a_namesake(page, http, dataset, editing):
    keys(page, "ArrowRight", "ArrowLeft")
    editing()
    http.delete(f"/v1/datasets/{dataset}").raise_for_status()
    new = http.put(f"/v1/datasets/{dataset}", content=zipped(noise_labels(3))).json()
    keys(page, "ArrowRight")
    see(page, "the dataset has been replaced")
    see(page, "Frame 1 of 3")
    assert http.get(f"/v1/datasets/{dataset}").json() == new


def test_a_frame_is_removed_only_as_seen_and_its_link_then_says_so(page, http, dataset, editing):
    keys(page, "]")
    link = page.url
    press(page, "Remove frame")
    expect(page.get_by_role("dialog")).to_be_visible()
    http.patch(f"/v1/datasets/{dataset}/frames/0", json={"points": {"1": [40, 40]}})
    answer(page, "Remove")
    see(page, "x 40.00, y 40.00")
    press(page, "Remove frame")
    answer(page, "Remove")
    see(page, "Frame 1 of 1")
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("no longer has a frame named “frame00000")


def test_the_selected_point_is_renamed_and_removed(page, http, dataset, editing):
    keys(page, "]")
    press(page, "Rename")
    answer(page, "Rename", Name="mole")
    expect(page.get_by_label("Selected")).to_have_value("mole")
    assert saved(page, http, dataset)["points"] == ["0", "mole", "2"]
    press(page, "Remove point")
    answer(page, "Remove")
    expect(page.get_by_label("Selected")).to_have_value("0")
    assert editing()["points"] == [[10, 20], [12, 20]]
