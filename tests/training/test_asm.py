import cv2
import numpy as np
import pytest

from facewire import Tracker
from facewire.formats.label_sets.frames import LabelledFrame, Labels
from facewire.formats.media.video import read_frames
from facewire.formats.model import load_model, model_bytes, read_model
from facewire.shapes.scheme import IBUG68, PointScheme
from facewire.tracking.model import Model
from facewire.training.asm import fit_bundled_asm, fit_personal_asm
from facewire.training.generic.stills import Still
from facewire.training.personal.examples import find_examples
from facewire.training.progress import quietly


@pytest.fixture(scope="module")
def film(clip):
    """The clip at twice its size, and the generic model's points."""
    images = [cv2.resize(frame.image, None, fx=2, fy=2) for frame in read_frames(clip)]
    tracker = Tracker()
    return images, np.array([tracker.update(image).faces[0].points for image in images])


def median_miss_percent(model, film, truth_px):
    (images, generic_px), tracker = film, Tracker(model)
    points_px = np.array([tracker.update(image).faces[0].points for image in images])
    unit_px = np.linalg.norm(generic_px[:, 36] - generic_px[:, 45], axis=1).mean()
    return 100 * np.median(np.linalg.norm(points_px - truth_px, axis=2)) / unit_px


def personal(film, truth_px):
    generic, count = load_model("generic"), truth_px.shape[1]
    scheme, shown = PointScheme(tuple(map(str, range(count)))), np.zeros(count, bool)
    frames = [
        LabelledFrame(f"{n}.png", film[0][n], truth_px[n], shown, n) for n in range(0, 120, 9)
    ]
    examples = find_examples(generic, Labels(scheme, tuple(frames)), quietly)
    return Model(
        scheme,
        {},
        generic.core,
        generic.locator,
        fit_personal_asm(examples, generic.core, 0, quietly),
    )


def test_a_model_learned_from_nothing_tracks_once_its_profiles_are_taught(film):
    core, seen = load_model("generic").core, np.ones(68, np.float32)
    stills = [Still(*it, seen, seen, None, None, None) for it in zip(*film, strict=True)][::2]
    untaught, taught = (
        Model(
            IBUG68,
            {},
            core,
            core.locator,
            fit_bundled_asm(np.random.default_rng(0), core.locator.estimator, stills, steps=steps),
        )
        for steps in (0, 600)
    )
    assert len(taught.method.clusters.means) == 9
    miss = median_miss_percent(taught, film, film[1])
    assert miss < 3
    assert miss < median_miss_percent(untaught, film, film[1]) / 2


def test_a_users_points_are_learned_though_some_labels_are_missing(film):
    lips_px = film[1][:, IBUG68.select("lip")][:, ::2]
    labels_px = lips_px.copy()
    labels_px[:40, 0] = labels_px[70:, 3] = np.nan
    model = personal(film, labels_px)
    assert median_miss_percent(read_model(model_bytes(model)), film, lips_px) < 2.5
    assert model_bytes(personal(film, labels_px)) == model_bytes(model)


def test_a_lone_point_on_the_cheek_is_tracked_and_can_start_a_stream(film):
    cheek_px = film[1][:, [2, 31, 41]].mean(axis=1, keepdims=True)
    model = personal(film, cheek_px)
    assert median_miss_percent(model, film, cheek_px) < 3
    tracker = Tracker(model)
    tracker.reset(cheek_px[0])
    [face] = tracker.update(film[0][0]).faces
    assert face.points == pytest.approx(cheek_px[0], abs=3)
    assert face.visibility.shape == (1,)
    assert face.pose
