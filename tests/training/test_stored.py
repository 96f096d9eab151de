"""What a release has stored opens in every later one. Never remake the files in tests/stored."""

import shutil
from pathlib import Path

import pytest

from facewire.store.folder import DataFolder
from tests.puppet import median_percent, tracked

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("name", ["personal-1.fwm", "linear-1.fwm"])
def test_a_model_of_format_1_still_tracks(puppet, name):
    assert median_percent(tracked(STORED / name, puppet.images), puppet.spots_px[:, [0, 4]]) < 2


def test_a_dataset_of_format_1_still_opens(tmp_path):
    folder = DataFolder(shutil.copytree(STORED / "data-1", tmp_path / "data"))
    frames = folder.datasets.read("noise").labels().frames
    assert [frame.points_px[2].tolist() for frame in frames] == [[12, 20], [12, 21]]
    assert [frame.video_frame for frame in frames] == [0, 1]
