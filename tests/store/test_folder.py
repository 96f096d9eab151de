"""The data folder, as people and disks really treat it."""

import os
import shutil
import stat
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from facewire.errors import ConflictError, InputError, NotFoundError
from facewire.store.folder import DataFolder
from harness.labelling import noise_labels, run_job, zipped
from harness.serving import serving

STORED = Path(__file__).parents[1] / "stored" / "data-1"
THEIRS = "datasets/photos/a.jpg", "inputs/take1/a.mp4", "scratch/notes/a.txt"


def contents(folder):
    return {
        path: (path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


@pytest.mark.parametrize("command", [("serve", "--port", 0), ("worker",)], ids=str)
def test_a_folder_of_other_files_is_refused_and_untouched(run_facewire, tmp_path, command):
    put(tmp_path, *THEIRS)
    before = contents(tmp_path), tmp_path.stat().st_mode
    run = run_facewire(*command, "--data", tmp_path)
    assert run.returncode != 0 and "photos" in run.stderr and run.stderr.count("\n") == 1
    assert (contents(tmp_path), tmp_path.stat().st_mode) == before


@pytest.mark.parametrize("name", [*THEIRS, "README.md", ".git/HEAD", "models/a.onnx"])
def test_any_one_foreign_file_is_enough(tmp_path, name):
    put(tmp_path, name)
    with pytest.raises(InputError, match="not a facewire data folder"):
        DataFolder(tmp_path)


def test_a_folder_of_a_newer_version_is_refused(tmp_path):
    DataFolder(tmp_path).note("facewire-data-version", "2", replace=True)
    with pytest.raises(InputError, match="newer"):
        DataFolder(tmp_path)


def test_a_volume_that_ignores_case_keeps_ann_from_overwriting_ann(tmp_path, monkeypatch):
    (tmp_path / "labels.zip").write_bytes(zipped(noise_labels()))
    folder = DataFolder(tmp_path / "data")
    before = folder.datasets.upload("ann", tmp_path / "labels.zip")
    folder.models.upload("ann", folder.models.export("asm"))
    # As on such a volume, the other spelling opens the entry but is not listed.
    (folder.disk.path / "datasets" / "Ann").symlink_to("ann")
    (folder.disk.path / "models" / "Ann.fwm").symlink_to("ann.fwm")
    listdir = os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: [n for n in listdir(path) if "Ann" not in n])
    with pytest.raises(ConflictError, match="case"):
        folder.datasets.upload("Ann", tmp_path / "labels.zip")
    with pytest.raises(ConflictError, match="case"):
        folder.models.upload("Ann", folder.models.export("generic"))
    for act in folder.datasets.delete, folder.datasets.read, folder.models.delete:
        with pytest.raises(NotFoundError):
            act("Ann")
    assert folder.datasets.read("ann").manifest == before


@pytest.fixture(scope="module")
def lived_in(tmp_path_factory):
    """A server on a folder of version 0.1 that its owner has been at, across two volumes."""
    data = shutil.copytree(STORED, tmp_path_factory.mktemp("lived-in") / "data")
    for name in "renamed", "newer", "holed":
        shutil.copytree(STORED / "datasets" / "noise", data / "datasets" / name)
    index = data / "datasets" / "newer" / "dataset.json"
    index.write_text(index.read_text().replace('"version":1', '"version":2'))
    (data / "datasets/renamed/dataset.json").rename(data / "datasets/renamed/dataset.json.bak")
    next(data.glob("datasets/holed/91*.png")).unlink()
    put(data, *THEIRS, "notes.txt", "datasets/stray.txt", "datasets/noise/mine.txt")
    (data / "locks").mkdir()
    data.chmod(0o755)
    with TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as other:
        for name in "models", "results":
            (Path(other) / name).mkdir()
            (data / name).symlink_to(Path(other) / name)
        put(data, "models/torn.fwm")
        with serving(data) as server, server.client() as http:
            yield server, http


def test_what_others_put_there_outlives_the_work(lived_in, clip):
    server, http = lived_in
    http.put("/v1/datasets/noise/video", content=clip.read_bytes()).raise_for_status()
    job = run_job(http, kind="track", dataset="noise")
    assert len(http.get(f"/v1/jobs/{job['id']}/results.csv").text.splitlines()) == 121
    model = http.get("/v1/models/asm/file").content
    assert http.put("/v1/models/copy", content=model).status_code == 201
    for name in *THEIRS, "notes.txt", "datasets/stray.txt", "datasets/noise/mine.txt":
        assert (server.data / name).read_text() == "mine"


def test_only_its_owner_can_read_it(lived_in):
    server, _ = lived_in
    for name in ".", "token", "datasets", "results":
        assert stat.S_IMODE((server.data / name).stat().st_mode) & 0o077 == 0
    assert DataFolder(server.data).token() == server.token


@pytest.mark.parametrize("path", ["datasets/renamed", "datasets/newer", "models/torn"])
def test_what_cannot_be_read_is_listed_and_left_alone(lived_in, clip, path):
    (server, http), (kind, name) = lived_in, path.split("/")
    before, url = contents(server.data / kind), f"/v1/{path}"
    assert {one["name"]: one for one in http.get(f"/v1/{kind}").json()}[name]["unreadable"]
    assert http.get(url).status_code == 422
    if kind == "datasets":
        assert len(list((server.data / path).iterdir())) == 3
        assert http.put(f"{url}/video", content=clip.read_bytes()).status_code == 409
    assert http.put(url, content=zipped(noise_labels())).status_code == 409
    assert http.delete(url).status_code == 409 and contents(server.data / kind) == before
    assert http.delete(url, params={"force": True}).status_code == 204
    assert http.get(url).status_code == 404


def test_a_missing_picture_is_named_and_its_frame_can_go(lived_in):
    (_, http), url = lived_in, "/v1/datasets/holed"
    job = {"kind": "train", "dataset": "holed", "model": "m"}
    for answer in (
        http.get(f"{url}/frames/0/picture"),
        http.get(f"{url}/export"),
        http.post("/v1/jobs", json=job),
    ):
        assert answer.status_code == 409 and "frame00000.png" in answer.json()["message"]
    etag = http.get(f"{url}/frames/0").json()["etag"]
    assert http.delete(f"{url}/frames/0", headers={"If-Match": etag}).status_code == 204
    assert http.get(f"{url}/export").is_success


def test_a_damaged_job_database_is_named(tmp_path):
    put(DataFolder(tmp_path / "data").disk.path, "jobs.sqlite")
    (tmp_path / "data" / "jobs.sqlite").write_bytes(b"damaged " * 999)
    with serving(tmp_path / "data", job_worker=False) as server, server.client() as http:
        answer = http.get("/v1/jobs")
        assert answer.status_code == 503 and "jobs.sqlite" in answer.json()["message"]
        assert http.get("/metrics").is_success and http.get("/v1/datasets").is_success


@contextmanager
def small_volume(folder):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a volume")
    try:
        yield folder
    finally:
        subprocess.run(["umount", folder], check=True)


def test_things_can_be_deleted_from_a_full_disk(tmp_path, clip):
    def fill():
        with suppress(OSError), (data / "filler").open("ab", buffering=0) as file:
            while file.write(bytes(4096)):
                pass

    with small_volume(tmp_path / "data") as data, serving(data) as server, server.client() as http:
        url = "/v1/datasets/ann"
        http.put(url, content=zipped(noise_labels(20, 68)))
        http.put(f"{url}/video", content=clip.read_bytes())
        job = run_job(http, kind="track", dataset="ann")
        fill()
        assert http.put(f"{url}2/video", content=clip.read_bytes()).status_code == 507
        for target in f"{url}/frames/0", f"{url}/video", f"/v1/jobs/{job['id']}", url:
            fill()
            assert http.delete(target).status_code == 204
            assert http.get(target).status_code == 404
