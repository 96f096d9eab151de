from dataclasses import replace

import numpy as np
import pytest

from facewire import InputError
from facewire.formats.media.frame import DecodedFrame
from facewire.training.genes import DEFAULTS
from facewire.training.recipes import train
from facewire.training.search.cost import candidate_cost, track_between_labels
from tests.puppet import labels_of, median_percent


def test_the_cost_is_of_labels_that_the_candidate_has_not_seen(talk, clip):
    images, generic_px, unit_px = talk
    nose_px, numbers = generic_px[:, 30:34], range(0, 120, 15)
    noise_px = np.random.default_rng(0).normal(0, 0.03 * unit_px, nose_px.shape)
    exact, noisy = (
        candidate_cost(labels_of(images, it, numbers), clip, "personal", DEFAULTS["personal"])
        for it in (nose_px, np.float32(nose_px + noise_px))
    )
    unlearnable = 100 * np.linalg.norm(noise_px[numbers], axis=2).mean() / unit_px
    assert exact < 0.15 and noisy == pytest.approx(1 - np.exp(-0.2 * unlearnable), abs=0.07)


def test_pictures_from_elsewhere_cannot_be_searched_on(puppet, clip):
    labels = puppet.labels()
    loose = replace(labels, frames=tuple(replace(it, video_frame=None) for it in labels.frames))
    with pytest.raises(InputError, match="frames of the video"):
        candidate_cost(loose, clip, "personal", DEFAULTS["personal"])


def test_tracking_goes_on_from_each_label_and_a_leash_recovers_from_a_bad_one(puppet):
    model, truth_px = train(puppet.labels([0, 1]), "linear"), puppet.spots_px[:, :2]
    frames = [DecodedFrame(n, 33.0 * n, image) for n, image in enumerate(puppet.images)]
    frames[30] = DecodedFrame(30, 990.0, np.zeros_like(puppet.images[0]))
    labels_px = truth_px.copy()
    labels_px[5] += (0, 22)
    free = replace(model, method=replace(model.method, leash=np.inf))
    loose, held = (
        dict(track_between_labels(frames, {n: (it, labels_px[n]) for n in (5, 10, 20, 30)}))
        for it in (free, model)
    )
    assert (
        median_percent(held[10], truth_px[10]) < 2 and median_percent(loose[20], truth_px[20]) < 2
    )
    assert median_percent(loose[10], truth_px[10]) > 10
    assert np.isinf(loose[30]).all()
