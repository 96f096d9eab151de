import errno
import os
from contextlib import suppress
from itertools import count

import pytest

from facewire.store.datasets import snapshot
from facewire.store.folder import DataFolder
from harness.labelling import noise_labels, zipped


@pytest.fixture
def store(tmp_path):
    for frames in (2, 3):
        (tmp_path / f"{frames}.zip").write_bytes(zipped(noise_labels(frames)))
    store = DataFolder(tmp_path / "data").datasets
    store.upload("ann", tmp_path / "2.zip")
    return store


def test_a_disk_that_fills_at_any_step_leaves_the_old_dataset_or_the_new(
    store, tmp_path, monkeypatch
):
    frame_counts = set()
    for good_writes in range(20):
        writes = count()

        def fsync(_, writes=writes, good_writes=good_writes):
            if next(writes) >= good_writes:
                raise OSError(errno.ENOSPC, "full")

        monkeypatch.setattr(os, "fsync", fsync)
        with suppress(OSError):
            store.upload("ann", tmp_path / "3.zip")
        frames = store.read("ann").labels().frames
        frame_counts.add(len(frames))
        assert len(list(store.folder("ann").iterdir())) == len(frames) + 1
        assert not list((tmp_path / "data" / "scratch").iterdir())
    assert frame_counts == {2, 3}


def test_a_snapshot_outlives_changes(store, tmp_path):
    (tmp_path / "copy").mkdir()
    with store.held("ann") as dataset:
        copy = snapshot(dataset.folder, dataset.manifest, tmp_path / "copy")
    store.upload("ann", tmp_path / "3.zip")
    assert [frame.points_px[0].tolist() for frame in copy.labels().frames] == [[10, 20], [10, 21]]


def test_sweeping_removes_what_a_crash_left_and_nothing_else(store):
    folder, random = store.folder("ann"), "0123456789abcdef" * 2
    (folder / "dataset.json.bak").touch()
    before = set(folder.parent.rglob("*"))
    (folder.parent / f".{random}.part").mkdir()
    for name in (f"{random}.png", f".{random}.part", f"video-{random[:16]}"):
        (folder / name).touch()
    store.sweep()
    assert set(folder.parent.rglob("*")) == before
