import os
import sys

import pytest

from facewire.errors import InputError
from facewire.formats.media.video import SUFFIXES
from facewire.study.pool import run_tasks
from facewire.study.sources import find_videos, hash_videos
from facewire_client.study import VIDEO_SUFFIXES


def made(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def test_videos_are_named_by_their_paths_and_namesakes_stay_apart(tmp_path):
    made(tmp_path, "1/a.MOV", "1/x/b.mp4", "1/._a.MOV", "1/a.MOV.overlay.mp4", "1/c.txt", "2/a.MOV")
    (tmp_path / "1/x/loop").symlink_to(tmp_path / "1")
    assert list(find_videos([tmp_path / "1", tmp_path / "1/x"])) == ["a.MOV", "x/b.mp4"]
    assert list(find_videos([tmp_path / "1", tmp_path / "2/a.MOV"])) == [
        "1/a.MOV",
        "1/x/b.mp4",
        "2/a.MOV",
    ]
    with pytest.raises(InputError, match="no file or folder"):
        find_videos([tmp_path / "3"])
    assert VIDEO_SUFFIXES == SUFFIXES


def test_swapped_videos_of_one_size_and_date_are_noticed(tmp_path):
    made(tmp_path, "a.mp4", "b.mp4")
    videos = find_videos([tmp_path])
    for video in videos.values():
        os.utime(video, (0, 0))
    before = hash_videos(videos, tmp_path / ".hashes", lambda *_: None)
    videos["b.mp4"].replace(videos["a.mp4"])
    after = hash_videos(videos, tmp_path / ".hashes", lambda *_: None)
    assert after["a.mp4"] == before["b.mp4"] and isinstance(after["b.mp4"], OSError)


def test_a_process_that_dies_fails_only_its_own_task():
    answers = dict(run_tasks({"dies": sys.exit, "lives": callable}, 1, lambda *_: None))
    assert answers == {"dies": "its process ended with status 1", "lives": True}
