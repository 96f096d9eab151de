from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import quote

import numpy as np
import pytest

from harness.labelling import await_job, label_video, noise_labels, png, run_job, start_job, zipped
from tests.videos import write_video

FREE_BOX = b"\0\0\0\x08free"  # makes an MP4 another file, with the same frames


def labels_of(dataset):
    fields = "name", "video_frame", "confirmed", "points", "hidden"
    frames = [[frame[field] for field in fields] for frame in dataset["frames"]]
    return dataset["points"], dataset["outlines"], dataset["has_video"], frames


@pytest.fixture
def url(http, request):
    url = f"/v1/datasets/{request.node.name[:60]}"
    assert http.put(url, content=zipped(noise_labels())).status_code == 201
    return url


@pytest.mark.parametrize(
    "name", ["<b>Zoë</b>", "=1+1", "50%2F/video", "9.41\u202fAM\u3000👩\u200d💻"]
)
def test_life_of_a_dataset(http, server, name):
    url = f"/v1/datasets/{quote(name, safe='')}"
    dataset = http.put(url, content=zipped(noise_labels())).json()
    assert dataset == http.get(url).json()
    assert (dataset["name"], dataset["points"]) == (name, ["0", "1", "2"])
    assert dataset["frames"][1] == {
        "id": 1,
        "revision": dataset["revision"],
        "etag": http.get(f"{url}/frames/1").headers["etag"],
        "name": "frame00001.png",
        "width": 100,
        "height": 120,
        "video_frame": 1,
        "confirmed": True,
        "points": [[10, 21], [11, 21], [12, 21]],
        "hidden": [False] * 3,
    }
    assert http.get(f"{url}/frames").json() == dataset["frames"]
    assert name in [one["name"] for one in http.get("/v1/datasets").json()]
    assert http.get(f"{url}/frames/1/picture").content == png(seed=1)
    assert http.delete(url).status_code == 204
    assert http.get(url).status_code == http.delete(url).status_code == 404


def test_a_video_goes_only_when_the_user_says_so(http, clip):
    url = "/v1/datasets/round-trip"
    http.put(f"{url}/video", content=clip.read_bytes())
    run_job(http, kind="suggest", dataset="round-trip", count=3)
    http.patch(f"{url}/frames/0", json={})
    before, exported = labels_of(http.get(url).json()), http.get(f"{url}/export").content
    assert labels_of(http.put(url, content=exported).json()) == before
    video = http.get(f"{url}/video")
    assert video.content == clip.read_bytes() and video.headers["content-type"] == "video/mp4"
    assert video.headers["content-disposition"] == 'attachment; filename="round-trip.mp4"'

    other = http.put(f"{url}/video", content=clip.read_bytes() + FREE_BOX).json()
    assert [frame["video_frame"] for frame in other["frames"]] == [None] * 3
    assert labels_of(http.put(f"{url}/video", content=clip.read_bytes()).json()) == before

    afresh = http.put(url, params={"keep_video": False}, content=exported).json()
    assert (afresh["has_video"], len(afresh["frames"])) == (False, 1)


def test_an_offered_video_is_taken_only_if_it_has_a_face(http, clip, tmp_path):
    def offer(video):
        job = http.post(f"{url}/video?count=2", content=video).raise_for_status().json()
        return await_job(http, f"/v1/jobs/{job['id']}")

    url, before = "/v1/datasets/offered", label_video(http, "offered", clip, count=2)
    blank = write_video(tmp_path / "blank.mp4", [np.zeros((64, 64, 3), np.uint8)] * 3)
    assert "no face" in offer(blank.read_bytes())["error"]
    assert http.get(url).json() == before
    assert http.get(f"{url}/video").content == clip.read_bytes()
    assert offer(clip.read_bytes() + FREE_BOX)["report"] == {"frames": [2, 3]}
    assert http.get(f"{url}/video").content.endswith(FREE_BOX)
    frames = http.get(url).json()["frames"]
    assert [frame["video_frame"] is None for frame in frames] == [True, True, False, False]


def test_a_refused_upload_changes_nothing(http, server, url):
    before = http.get(url).json(), set(server.data.glob("datasets/**/*"))
    for target in (url, f"{url}2"):
        answer = http.put(target, content=zipped(noise_labels(3) | {"frame00002.png": b"junk"}))
        assert answer.status_code == 422 and "frame00002.png" in answer.json()["message"]
        assert http.put(f"{target}/video", content=b"junk").status_code == 422
    assert (http.get(url).json(), set(server.data.glob("datasets/**/*"))) == before


def test_an_oversized_upload_is_refused_before_it_is_sent(server):
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.request(
        "PUT", "/v1/datasets/big", headers=server.headers | {"Content-Length": str(2**30 + 1)}
    )
    assert connection.getresponse().status == 413
    connection.close()


def test_edits_keep_the_rest(http, url):
    http.patch(f"{url}/points", json={"remove": ["0"], "rename": {"2": "tip"}, "add": ["mole"]})
    edit = {"points": {"mole": [5.5, 6], "1": None}, "hidden": {"mole": True}}
    assert http.patch(f"{url}/frames/0", json=edit).json()["hidden"] == [False, False, True]
    for route, refused in (
        ("frames/0", {"points": {"0": [1, 1]}}),
        ("frames/0", {"points": {"tip": [1e9, 1]}}),
        ("points", {"rename": {"1": "tip"}}),
        ("points", {"remove": ["1", "tip", "mole"]}),
    ):
        assert http.patch(f"{url}/{route}", json=refused).status_code == 422
    dataset = http.get(url).json()
    assert dataset["points"] == ["1", "tip", "mole"]
    assert [frame["points"] for frame in dataset["frames"]] == [
        [None, [12, 20], [5.5, 6]],
        [[11, 21], [12, 21], None],
    ]
    copy = http.put(f"{url}2", content=http.get(f"{url}/export").content).json()
    assert labels_of(copy) == labels_of(dataset)
    http.delete(f"{url}/frames/0")
    assert http.get(url).json()["frames"] == dataset["frames"][1:]


def test_edits_at_the_same_time_are_all_kept(http, url):
    names = [f"p{number}" for number in range(24)]
    http.patch(f"{url}/points", json={"add": names})
    with ThreadPoolExecutor(8) as pool:
        pool.map(lambda name: http.patch(f"{url}/frames/0", json={"points": {name: [7, 8]}}), names)
    assert http.get(f"{url}/frames/0").json()["points"][3:] == [[7, 8]] * 24


def test_suggested_frames_are_guesses_until_confirmed(http, clip):
    url, video = "/v1/datasets/guessed", clip.read_bytes()
    http.put(f"{url}/video", content=video)
    assert http.get(f"{url}/video", headers={"Range": "bytes=4-11"}).content == video[4:12]
    http.patch(f"{url}/points", json={"add": ["mole"]})
    assert run_job(http, kind="suggest", dataset="guessed", count=3)["report"]["frames"] == [
        0,
        1,
        2,
    ]
    dataset = http.get(url).json()
    for frame in dataset["frames"]:
        x, y = frame["points"][dataset["points"].index("nose_tip")]
        assert 60 < x < 110 and 45 < y < 100
        assert frame["points"][-1] is None and not frame["confirmed"]
    refusal = http.post("/v1/jobs", json={"kind": "train", "dataset": "guessed", "model": "m"})
    assert refusal.status_code == 422 and "confirm" in refusal.json()["message"]

    edited = http.patch(f"{url}/frames/1", json={"points": {"mole": [80, 70]}}).json()
    assert len(http.put(f"{url}2", content=http.get(f"{url}/export").content).json()["frames"]) == 1
    run_job(http, kind="suggest", dataset="guessed", count=2)
    frames = http.put(f"{url}/video", content=video).json()["frames"]
    assert frames[1] == edited and len({frame["video_frame"] for frame in frames}) == 5

    frames = http.put(f"{url}/video", content=video + FREE_BOX).json()["frames"]
    assert [frame["video_frame"] for frame in frames] == [None] * 5


def test_deleting_a_dataset_cancels_its_jobs_and_leaves_no_picture_or_result(http, server, clip):
    secret = png(seed=99)
    http.put("/v1/datasets/gone", content=zipped(noise_labels() | {"frame00000.png": secret}))
    http.put("/v1/datasets/gone/video", content=clip.read_bytes())
    tracked = run_job(http, kind="track", dataset="gone")["id"]
    job = start_job(http, kind="optimise", dataset="gone", model="gone")
    assert len([f for f in server.data.rglob("*.png") if f.read_bytes() == secret]) >= 1
    http.delete("/v1/datasets/gone")
    assert http.get(job).json()["state"] in ("cancelled", "failed")
    assert http.get(f"/v1/jobs/{tracked}/results.csv").status_code == 404
    assert not (server.data / "results" / tracked).exists()
    assert not [file for file in server.data.rglob("*.png") if file.read_bytes() == secret]
