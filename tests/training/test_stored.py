"""What a release has stored opens in every later one. Never remake the files in tests/stored."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from facewire import Tracker
from facewire.kernels import frozen
from facewire.shapes.patch import UNIT_PX
from facewire.store.folder import DataFolder
from facewire.training.recipes import train
from tests.puppet import median_percent, tracked

STORED = Path(__file__).parents[1] / "stored"
RECORDED = json.loads((STORED / "points.json").read_text())  # by their release, every fourth frame


@pytest.mark.parametrize("name", RECORDED)
def test_a_stored_model_gives_the_points_that_it_gave_in_its_release(talk, name):
    images, _, unit_px = talk
    points_px = tracked(STORED / name, images)[::4]
    # Trees on raw pixels jump at a change of one grey level, and this face unit is 34 pixels.
    most_percent = 0.2 if name.startswith("paper") else 0.15
    assert median_percent(points_px, RECORDED[name], unit_px) < most_percent


def test_a_stored_model_gets_todays_pose_expression_and_gaze(talk):
    old, new = Tracker(STORED / "personal-1.fwm"), Tracker()
    for image in talk[0][:20]:
        [ours], [theirs] = old.update(image).faces, new.update(image).faces
        assert ours.pose.yaw == pytest.approx(theirs.pose.yaw, abs=0.5)
        assert ours.gaze.yaw == pytest.approx(theirs.gaze.yaw, abs=2)
        assert ours.expression == pytest.approx(theirs.expression, abs=0.1)


def test_a_model_keeps_its_points_when_the_core_is_retrained(puppet):
    model = train(puppet.labels([0, 4]))
    retrained = replace(model, core=shifted(model.core, 0.02))
    before, after = (tracked(it, puppet.images) for it in (model, retrained))
    assert median_percent(after, before) < 0.15
    leaning = replace(retrained, locator=retrained.core.locator)
    assert median_percent(tracked(leaning, puppet.images), before) > 0.15


def shifted(core, units):
    hierarchy = core.locator.hierarchy
    *levels, last = hierarchy.levels
    bias = last.linear.bias.copy()
    bias[:, 1::3] += units * UNIT_PX
    last = last._replace(linear=last.linear._replace(bias=bias))
    hierarchy = frozen(hierarchy._replace(levels=(*levels, last)))
    return replace(core, locator=replace(core.locator, hierarchy=hierarchy))


def test_a_dataset_of_format_1_still_opens(tmp_path):
    folder = DataFolder(shutil.copytree(STORED / "data-1", tmp_path / "data"))
    frames = folder.datasets.read("noise").labels().frames
    assert [frame.points_px[2].tolist() for frame in frames] == [[12, 20], [12, 21]]
    assert [frame.video_frame for frame in frames] == [0, 1]
