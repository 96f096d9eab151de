from dataclasses import replace

import cv2
import numpy as np
import pytest

from facewire import InputError, Tracker
from facewire.formats.media.video import read_frames
from facewire.formats.model import load_model, model_bytes
from facewire.held import fetch, hold
from facewire.methods.asm import ActiveShape, ShapeFollower


@pytest.fixture(scope="module")
def images(clip):
    return [frame.image for frame in read_frames(clip)]


@pytest.fixture
def followers(monkeypatch):
    """Every follower that is made during the test."""
    made, make = [], ActiveShape.follower
    monkeypatch.setattr(ActiveShape, "follower", lambda *it: made.append(make(*it)) or made[-1])
    return made


def track(model, images):
    tracker = Tracker(model)
    return np.array([tracker.update(image).faces[0].points for image in images])


def miss_percent(points, others):
    unit = np.linalg.norm(others[:, 36] - others[:, 45], axis=1).max()
    return 100 * np.linalg.norm(points - others, axis=2)[:, 17:].mean(axis=1) / unit


def changed(**settings):
    model = load_model("asm")
    return replace(model, method=replace(model.method, **settings))


def misjudge(monkeypatch, change):
    refit = ShapeFollower.refit

    def misled(follower, seen, guess_px):
        return refit(follower, hold(change(fetch(seen))), guess_px)

    monkeypatch.setattr(ShapeFollower, "refit", misled)


def test_the_points_are_not_the_cores(images, monkeypatch):
    """A judge that is off by 8% of the face unit leaves them where they were."""
    plain = track("asm", images[:40])

    def shifted(sighting):
        fit = sighting.fit
        points_px = fit.points_px + np.float32([0.08 * fit.placement.scale, 0])
        return sighting._replace(fit=fit._replace(points_px=points_px))

    misjudge(monkeypatch, shifted)
    assert miss_percent(track("asm", images[:40]), plain)[5:].mean() < 1.5


def test_a_search_that_has_come_off_the_face_is_put_back(portrait):
    moved = cv2.warpAffine(portrait, np.float32([[1, 0, 34], [0, 1, -22]]), (512, 512))
    points = track("asm", [portrait] * 3 + [moved] * 3)
    assert miss_percent(points[-1:] - (34, -22), points[2:3]) < 2.5


def test_adaptation_is_one_faces_own(images, followers):
    model = load_model("asm")
    stored, first = model_bytes(model), track(model, images)
    fitter = followers[0].fitter
    assert (fitter.templates[0] != model.method.profiles.templates[0]).any()
    pairs = zip(fitter.subspaces, model.method.subspaces, strict=True)
    assert 3 <= sum(own is not shared for own, shared in pairs) < 9
    assert model_bytes(model) == stored
    assert (track(model, images) == first).all()


def test_doubtful_frames_teach_nothing(images, followers, monkeypatch):
    tracker = Tracker("asm")
    tracker.update(images[0])
    before = followers[0].fitter.templates[0].copy()
    misjudge(monkeypatch, lambda it: it._replace(log_odds=1.0))
    assert all(tracker.update(image).faces for image in images[1:30])
    assert (followers[0].fitter.templates[0] == before).all()


def test_playing_to_and_fro_does_not_drift(images):
    points = track("asm", (images[:40] + images[39::-1]) * 25)
    generic = track("generic", images[:40])
    first, last = (miss_percent(points[at : at + 40], generic).mean() for at in (0, -80))
    assert last < 1.15 * first


def test_a_learning_rate_out_of_range_is_refused():
    with pytest.raises(InputError, match="learning rate"):
        changed(learning_rate=1.5)
