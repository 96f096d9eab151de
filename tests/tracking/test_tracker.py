import json

import cv2
import numpy as np
import pytest

from facewire import InputError, Tracker
from facewire.formats.media.video import read_frames
from facewire.shapes.scheme import IBUG68
from tests.staging import last_faces, middle, stage

EYES_PX = (203, 101), (247, 104)


def test_the_eyes_are_where_they_are_and_named_as_the_subjects(portrait):
    [face] = Tracker().update(portrait).faces
    for side, eye_px in zip(("right", "left"), EYES_PX, strict=True):
        assert face.points[IBUG68.select(f"eye_{side}")].mean(axis=0) == pytest.approx(
            eye_px, abs=3
        )
    assert face.visibility[17:].min() > 0.5
    assert abs(face.pose.yaw) < 15


def test_a_turned_picture_turns_the_pose_and_a_mirror_flips_it(portrait):
    def pose(image):
        return Tracker().update(image).faces[0].pose

    clockwise = cv2.warpAffine(portrait, cv2.getRotationMatrix2D((225, 120), -15, 1), (512, 512))
    assert pose(clockwise).roll - pose(portrait).roll == pytest.approx(15, abs=2)
    assert pose(clockwise[:, ::-1]).roll == pytest.approx(-pose(clockwise).roll, abs=2)


def test_a_clip_is_followed_with_one_id_and_smoothing_steadies_it(clip):
    shake = {}
    for smoothing in (True, False):
        tracker = Tracker(smoothing=smoothing)
        faces = [tracker.update(frame.image, frame.time_ms).faces[0] for frame in read_frames(clip)]
        assert {face.id for face in faces} == {1}
        assert np.ptp([face.expression["jawOpen"] for face in faces]) > 0.15  # he talks
        shake[smoothing] = np.abs(np.diff([face.points for face in faces], 2, axis=0)).mean()
    assert shake[True] < shake[False]


@pytest.mark.parametrize("width_px", [40, 90, 250])
@pytest.mark.parametrize("empty_frames", [1, 3, 5])
def test_a_face_that_arrives_is_found_within_300_ms_and_dropped_at_once(
    portrait, width_px, empty_frames
):
    tracker, empty, full = Tracker(), stage(portrait), stage(portrait, (400, 260, width_px))
    assert not any(tracker.update(empty).faces for _ in range(empty_frames))
    [face] = [tracker.update(full) for _ in range(9)][-1].faces
    assert middle(face) == pytest.approx((400, 260), abs=0.15 * width_px)
    assert not tracker.update(empty).faces


def test_faces_come_largest_first_and_keep_their_ids(portrait):
    tracker, ids = Tracker(max_faces=4), set()
    for step in range(30):
        left, right = (150 + 3 * step, 150, 110 - step), (500 - 3 * step, 330, 70 + step)
        faces = tracker.update(stage(portrait, left, right)).faces
        ids.add(tuple(face.id for face in sorted(faces, key=lambda face: middle(face)[0])))
    assert ids == {(1, 2)}
    assert [face.id for face in faces] == [2, 1]
    assert len(Tracker().update(stage(portrait, left, right)).faces) == 1


def test_a_doubtful_face_stays_until_a_sure_one_needs_its_place(portrait):
    for blur_px in np.arange(2, 7, 0.25):
        soft = cv2.GaussianBlur(stage(portrait, (160, 240, 95)), (0, 0), blur_px)
        tracker = Tracker()
        if tracker.update(soft).faces[0].confidence < 0.995:
            break
    assert all(tracker.update(soft).faces for _ in range(100))
    both = np.hstack([soft[:, :320], stage(portrait, (480, 240, 95))[:, 320:]])
    [face] = [tracker.update(both) for _ in range(9)][-1].faces
    assert middle(face) == pytest.approx((480, 240), abs=10)


def test_a_pause_in_the_stream_leaves_the_resting_face_alone(clip):
    def last_expression(pause_ms):
        tracker = Tracker()
        for frame in read_frames(clip):
            result = tracker.update(frame.image, frame.time_ms + pause_ms * (frame.index >= 60))
        return result.faces[0].expression

    assert last_expression(30_000) == pytest.approx(last_expression(0), abs=0.15)


def test_covered_points_are_flagged_and_the_others_stay(portrait):
    tracker, frame = Tracker(), stage(portrait, (300, 240, 160))
    before = [tracker.update(frame) for _ in range(5)][-1].faces[0]
    mouth, eyes = IBUG68.select("lip"), IBUG68.select("eye")
    cv2.circle(frame, before.points[mouth].mean(axis=0).astype(int), 42, 120, -1)
    after = [tracker.update(frame) for _ in range(5)][-1].faces[0]
    assert after.visibility[mouth].mean() < 0.5 < after.visibility[eyes].min()
    assert after.points[eyes] == pytest.approx(before.points[eyes], abs=3)


def test_crops_give_the_points_of_whole_frames(portrait):
    whole, cropped = Tracker(), Tracker()
    for step in range(12):
        frame, crop = stage(portrait, (300 + 4 * step, 240, 200)), cropped.next_crop()
        sent = frame
        if step:
            part = frame[crop.y : crop.y + crop.height, crop.x : crop.x + crop.width]
            sent = cv2.resize(
                part, None, fx=crop.scale, fy=crop.scale, interpolation=cv2.INTER_AREA
            )
            assert sent.size < frame.size / 6
        points = cropped.update(sent, crop=crop).faces[0].points
        assert np.abs(points - whole.update(frame).faces[0].points).mean() < 0.8


def test_a_frame_that_changes_size_keeps_its_face(portrait):
    tracker = Tracker()
    before = tracker.update(portrait).faces[0]
    [after] = tracker.update(cv2.resize(portrait, (1024, 1024))).faces
    assert after.id == before.id
    assert np.abs(after.points - (2 * before.points + 0.5)).mean() < 2


def test_reset_from_points_picks_that_face(portrait):
    frame = stage(portrait, (150, 240, 140), (480, 240, 70))
    small = Tracker(max_faces=2).update(frame).faces[1]
    tracker = Tracker()
    tracker.reset(small.points + 3)
    assert middle(tracker.update(frame).faces[0]) == pytest.approx(middle(small), abs=1)


@pytest.mark.parametrize(
    "points", [np.zeros((68, 2)), np.full((68, 2), 9e5), np.arange(136).reshape(68, 2)]
)
def test_a_reset_from_nonsense_falls_back_on_a_search(portrait, points):
    tracker = Tracker()
    tracker.reset(points)
    assert middle(tracker.update(portrait).faces[0]) == pytest.approx((225, 120), abs=10)


@pytest.mark.parametrize("focal_px", [10, None, 100_000])
def test_any_clock_and_lens_give_finite_results(portrait, focal_px):
    tracker = Tracker(focal_px=focal_px)
    for time_ms in (1e15, 1e15, -1e300, 1e300, 0, 1e-9, None):
        text = tracker.update(portrait, time_ms).to_json()
        assert b"null" not in text
        assert np.mean(json.loads(text)["faces"][0]["points"][17:], axis=0) == pytest.approx(
            (225, 120), abs=10
        )


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 3), (23, 23), (480, 640)])
def test_noise_of_any_size_holds_no_face(size):
    tracker, rng = Tracker(), np.random.default_rng(0)
    assert not any(
        tracker.update(rng.integers(256, size=size, dtype=np.uint8)).faces for _ in range(8)
    )


@pytest.mark.parametrize(
    "image", [None, np.zeros((9, 9)), np.zeros((9, 9, 4), np.uint8), np.zeros((0, 9), np.uint8)]
)
def test_what_is_no_image_is_refused(image):
    with pytest.raises(InputError, match="grey or BGR"):
        Tracker().update(image)


def test_options_of_the_wrong_kind_are_refused(portrait):
    for max_faces in (0, 17, 2.0, "2"):
        with pytest.raises(InputError, match="max_faces"):
            Tracker(max_faces=max_faces)
    for time_ms in ("x", np.nan):
        with pytest.raises(InputError, match="time_ms"):
            Tracker().update(portrait, time_ms)


@pytest.mark.parametrize("roll_deg", [-135, -90, -60, 30, 90, 180])
@pytest.mark.parametrize("empty_frames", [0, 1])
def test_a_new_face_is_found_at_any_roll(portrait, roll_deg, empty_frames):
    tracker, upright = Tracker(), stage(portrait, (320, 240, 130))
    matrix = cv2.getRotationMatrix2D((320, 240), -roll_deg, 1)
    rolled = cv2.warpAffine(upright, matrix, (640, 480), borderValue=170)
    for _ in range(empty_frames):
        tracker.update(stage(portrait))
    [face] = last_faces(tracker, rolled, 1 + 14 * empty_frames)
    gained_deg = face.pose.roll - Tracker().update(upright).faces[0].pose.roll
    assert (gained_deg - roll_deg + 180) % 360 == pytest.approx(180, abs=3)


def test_a_face_is_found_at_a_twentieth_of_the_light_and_its_quality_falls(portrait):
    frame = stage(portrait, (320, 240, 130))
    [bright], [dim] = (Tracker().update(it).faces for it in (frame, np.uint8(frame / 20 + 0.5)))
    assert np.abs(dim.points - bright.points)[17:].mean() < 2.5
    assert dim.quality < bright.quality


def test_a_small_blurred_face_has_a_low_quality(portrait):
    sharp, small = stage(portrait, (320, 240, 130)), stage(portrait, (320, 240, 42))
    tracker = Tracker()
    tracker.update(small)
    [blurred] = last_faces(tracker, cv2.GaussianBlur(small, (0, 0), 1.3))
    assert blurred.quality < 0.5 < Tracker().update(sharp).faces[0].quality


def test_points_outside_the_frame_pull_on_nothing(portrait):
    tracker, whole = Tracker(), stage(portrait, (320, 240, 160))
    [before] = last_faces(tracker, whole)
    for left_px in range(200, 290, 6):
        [face] = tracker.update(np.pad(whole[:, left_px:], ((0, 0), (0, left_px)), "edge")).faces
    assert face.visibility[IBUG68.select("eye_right_outer")] == 0
    assert face.pose.facing.yaw == pytest.approx(before.pose.facing.yaw, abs=5)


def test_points_stay_in_the_pixels_of_a_frame_whose_pixels_are_not_square(portrait):
    [square] = Tracker(focal_px=600).update(portrait).faces
    narrow = cv2.resize(portrait, (384, 512), interpolation=cv2.INTER_AREA)
    [face] = Tracker(focal_px=600, pixel_aspect=4 / 3).update(narrow).faces
    assert np.abs(face.points - square.points * (0.75, 1)).mean() < 0.7
    assert face.pose.position_mm[2] == pytest.approx(square.pose.position_mm[2], rel=0.02)
