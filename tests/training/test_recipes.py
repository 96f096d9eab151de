import json
import os
from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest

from facewire import InputError, Tracker
from facewire.formats.media.video import read_frames
from facewire.formats.model import load_model, model_bytes, read_model
from facewire.shapes.scheme import IBUG68
from facewire.training.personal.examples import find_examples
from facewire.training.personal.footage import unlabelled_faces
from facewire.training.progress import quietly
from facewire.training.recipes import train
from tests.puppet import UNIT_PX, labels_of, median_percent, tracked
from tests.videos import write_video

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def model(puppet):
    return train(puppet.labels())


@pytest.mark.parametrize(
    ("recipe", "points", "most_percent"),
    [
        ("personal", slice(None), 1),
        ("personal", [0], 1),
        ("paper", [0, 4], 2),
        ("linear", [0, 1, 4, 6], 2),
        ("linear", [0], 2),
        ("asm", slice(None), 4),
    ],
)
def test_a_saved_model_tracks_any_points(puppet, recipe, points, most_percent):
    model = read_model(model_bytes(train(puppet.labels(points), recipe)))
    assert median_percent(tracked(model, puppet.images), puppet.spots_px[:, points]) < most_percent
    report = model.card["report"]
    assert 0 < report["left_out_error"] < 2 * most_percent and "generic_error" not in report
    assert tuple(report["points"]) == model.scheme.names


def test_the_face_is_found_again_and_still_has_its_pose(model, puppet):
    tracker = Tracker(model)
    tracker.update(puppet.images[0])
    assert not tracker.update(np.zeros_like(puppet.images[0])).faces
    face = [tracker.update(puppet.images[2]) for _ in range(10)][-1].faces[0]
    assert median_percent(face.points, puppet.spots_px[2]) < 1
    assert face.visibility.shape == (8,) and face.visibility.min() > 0.5
    assert abs(face.pose.yaw) < 20 and "jawOpen" in face.expression


def test_reset_takes_the_users_points_to_choose_a_face(model, puppet):
    pair = np.hstack([puppet.images[3], puppet.images[9]])
    for truth_px in puppet.spots_px[3], puppet.spots_px[9] + (256, 0):
        tracker = Tracker(model)
        tracker.reset(truth_px)
        assert median_percent(tracker.update(pair).faces[0].points, truth_px) < 1.5


def test_labels_say_which_of_two_faces_is_meant(puppet):
    larger = np.kron(puppet.images[0][64:192, 64:192], np.ones((2, 2), np.uint8))
    pairs = [np.hstack([image, larger]) for image in puppet.images]
    report = train(labels_of(pairs, puppet.spots_px, range(0, 48, 12)), "linear").card["report"]
    assert not report["unused_frames"] and report["left_out_error"] < 5


def test_the_seed_alone_decides_the_model(model, puppet, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    assert model_bytes(train(puppet.labels())) == model_bytes(model)
    other = train(puppet.labels(), seed=1).method.levels[0]
    assert not np.array_equal(other.trees.leaves, model.method.levels[0].trees.leaves)


def test_wrong_labels_are_named_and_not_learnt(model, puppet):
    assert not model.card["report"]["suspect_frames"]
    labels = puppet.labels()
    labels.frames[1].points_px[[4, 6]] = labels.frames[1].points_px[[6, 4]]
    labels.frames[5].points_px[:] += 0.12 * UNIT_PX
    spoilt = train(labels)
    suspects = spoilt.card["report"]["suspect_frames"]
    assert [it["name"] for it in suspects] == ["frame00006.png", "frame00030.png"]
    assert set(suspects[0]["points"]) == {"p4", "p6"}
    assert median_percent(tracked(spoilt, puppet.images)[30], puppet.spots_px[30]) < 1.5


@pytest.mark.parametrize("recipe", ["personal", "linear"])
def test_labels_may_have_gaps(puppet, recipe):
    labels = puppet.labels()
    for number, frame in enumerate(labels.frames):
        frame.points_px[[number % 7] + [7] * (number != 2)] = np.nan  # p7 is placed only once
    labels.frames[7].points_px[:] = np.nan
    wall = replace(labels.frames[0], name="wall.png", image=np.zeros((90, 70), np.uint8))
    model = train(replace(labels, frames=(*labels.frames, wall)), recipe)
    report = json.loads(json.dumps(model.card["report"], allow_nan=False))
    assert report["unused_frames"] == ["frame00042.png", "wall.png"]
    assert "p7" not in report["points"] and not report["suspect_frames"]
    errors_px = np.linalg.norm(tracked(model, puppet.images) - puppet.spots_px, axis=2)
    assert np.median(errors_px, axis=0).max() < 0.04 * UNIT_PX


def test_two_frames_are_enough(puppet):
    model = train(puppet.labels(numbers=(0, 20)))
    assert median_percent(tracked(model, puppet.images), puppet.spots_px) < 2


@pytest.mark.parametrize(
    ("numbers", "gaps", "cause"),
    [
        ((0,), (), "at least 2 pictures"),
        ((0, 9), ((0, 1), (1, 1)), "'p1' is placed on no face"),
        ((0, 9), ((0, 0), (1, 1)), "the same points in each picture"),
    ],
)
def test_too_few_labels_are_refused(puppet, numbers, gaps, cause):
    labels = puppet.labels([0, 1], numbers)
    for frame, point in gaps:
        labels.frames[frame].points_px[point] = np.nan
    with pytest.raises(InputError, match=cause):
        train(labels, "linear")


def test_noisy_labels_are_never_worse_than_generic(talk):
    images, generic_px, unit_px = talk
    noise_px = np.random.default_rng(0).normal(0, 0.02 * unit_px, generic_px.shape)
    model = train(labels_of(images, np.float32(generic_px + noise_px), range(0, 120, 15), IBUG68))
    report = model.card["report"]
    assert report["left_out_error"] <= report["generic_error"] + 0.01
    assert median_percent(tracked(model, images, smoothing=False), generic_px, unit_px) < 0.1


def test_the_video_teaches_a_users_own_idea_of_the_points(talk, clip):
    images, generic_px, unit_px = talk
    lips_px = generic_px[:, 48:60] + np.float32((0, 0.04 * unit_px))
    labels = labels_of(images, lips_px, range(0, 120, 15))
    alone, helped = train(labels), train(labels, video=clip)
    assert helped.card["report"]["left_out_error"] < helped.card["report"]["generic_error"] / 2
    assert median_percent(tracked(helped, images), lips_px, unit_px) < 1.2
    assert model_bytes(helped) != model_bytes(alone)


def test_the_video_does_not_spoil_a_point_that_is_placed_once(talk, clip):
    images, generic_px, unit_px = talk
    placed_px = generic_px[:, [36, 45, 57]].copy()
    placed_px[1:, 2] = np.nan
    model = train(labels_of(images, placed_px, range(0, 120, 15)), video=clip)
    assert median_percent(tracked(model, images)[:, 2], generic_px[:, 57], unit_px) < 5


def test_the_video_teaches_nothing_before_it_is_known_whose_face_to_follow(talk, clip):
    generic = load_model("generic")
    examples = find_examples(generic, labels_of(*talk[:2], (100, 110)), quietly)
    assert 10 < len(unlabelled_faces(generic, clip, examples, quietly)) <= 18


def test_the_video_teaches_nothing_of_the_person_that_it_cuts_to(tmp_path, talk, portrait):
    her = cv2.resize(cv2.cvtColor(portrait[:270, 60:390], cv2.COLOR_BGR2GRAY), (176, 144))
    images = [cv2.cvtColor(it, cv2.COLOR_GRAY2BGR) for it in [*talk[0][:60], *[her] * 60]]
    write_video(tmp_path / "cut.mp4", images)
    generic = load_model("generic")
    examples = find_examples(generic, labels_of(*talk[:2], (0, 10)), quietly)
    assert 30 < len(unlabelled_faces(generic, tmp_path / "cut.mp4", examples, quietly)) <= 58


def test_a_model_from_a_video_with_narrowed_pixels_fits_that_video(tmp_path, talk):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(16, 11)

    images, generic_px, unit_px = talk
    narrow = [cv2.resize(it, (242, 288), interpolation=cv2.INTER_CUBIC) for it in images]
    write_video(video := tmp_path / "dv.mp4", [np.dstack([it] * 3) for it in narrow], tag=tag)
    stored = [frame.image for frame in read_frames(video)]
    placed_px = np.float32((generic_px[:, [4, 12, 33]] + 0.5) * (242 / 176, 2) - 0.5)
    model = train(labels_of(stored, placed_px, range(0, 120, 15)), video=video)
    tracker = Tracker(model, pixel_aspect=16 / 11)
    found_px = np.array([tracker.update(image).faces[0].points for image in stored])
    assert median_percent(found_px, placed_px, 2 * unit_px) < 2


def test_another_video_is_refused_or_teaches_nothing(puppet, clip):
    with pytest.raises(InputError, match=r"frame00000\.png is not frame 0 of this video"):
        train(puppet.labels(), video=clip)
    loose = tuple(replace(it, name="a.png", video_frame=None) for it in puppet.labels().frames)
    generic = load_model("generic")
    examples = find_examples(generic, replace(puppet.labels(), frames=loose), quietly)
    assert not unlabelled_faces(generic, clip, examples, quietly)


def test_progress_rises_and_can_cancel(puppet):
    shares = []

    def progress(share, step):
        shares.append(share)
        if share > 0.8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(puppet.labels(), progress=progress)
    assert shares == sorted(shares) and len(set(shares)) > 20


def test_a_model_whose_parts_do_not_fit_is_refused(model, puppet):
    linear = train(puppet.labels([0, 1]), "linear")
    for whole, change in (
        (model, {"twins": np.full(8, 68, np.int32)}),
        (model, {"twins": np.full(8, -2, np.int32)}),
        (model, {"trust": np.ones(7, np.float32)}),
        (model, {"levels": linear.method.levels}),
        (linear, {"levels": model.method.levels}),
        (linear, {"rounds": 10**9}),
    ):
        with pytest.raises(InputError, match="damaged"):
            replace(whole, method=replace(whole.method, **change))
