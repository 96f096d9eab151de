"""A write that says what it expects overwrites nothing else."""

import pytest

from harness.labelling import noise_labels, zipped


@pytest.fixture
def url(http, request):
    url = f"/v1/datasets/{request.node.name[:60]}"
    http.put(url, content=zipped(noise_labels()), headers={"If-None-Match": "*"}).raise_for_status()
    return url


def seen(thing):
    return {"If-Match": thing["etag"]}


def test_the_second_of_two_tabs_is_refused_but_may_repeat_itself(http, url):
    first, second = http.get(url).json()["frames"]
    correction, nudge = {"points": {"0": [22, 20]}}, {"points": {"0": [10.25, 20]}}
    saved = http.patch(f"{url}/frames/0", json=correction, headers=seen(first))
    assert saved.headers["etag"] == saved.json()["etag"] != first["etag"]
    refused = http.patch(f"{url}/frames/0", json=nudge, headers=seen(first))
    assert (refused.status_code, refused.json()["code"]) == (412, "changed")
    assert http.delete(f"{url}/frames/0", headers=seen(first)).status_code == 412
    again = http.patch(f"{url}/frames/0", json=correction, headers=seen(first))
    assert again.json() == saved.json() == http.get(f"{url}/frames/0").json()
    assert http.get(f"{url}/frames/0/picture", headers=seen(first)).is_success
    assert http.patch(f"{url}/frames/1", json=nudge, headers=seen(second)).is_success


def test_a_frames_etag_changes_when_its_points_are_renamed(http, url):
    frame = http.get(f"{url}/frames/0").json()
    http.patch(f"{url}/points", json={"rename": {"0": "1", "1": "0"}})
    edit = {"points": {"0": [1, 1]}}
    assert http.patch(f"{url}/frames/0", json=edit, headers=seen(frame)).status_code == 412


def test_a_tab_on_a_deleted_dataset_cannot_touch_its_namesake(http, url, clip):
    old, labels, video = http.get(url).json(), zipped(noise_labels()), clip.read_bytes()
    job = {"kind": "train", "dataset": old["name"], "model": "m", "dataset_etag": old["etag"]}

    def statuses():
        frame, dataset = seen(old["frames"][0]), {"If-Match": f'"{old["id"]}"'}
        answers = (
            http.patch(f"{url}/frames/0", json={}, headers=frame),
            http.delete(f"{url}/frames/0", headers=frame),
            http.get(f"{url}/frames/0/picture", headers=frame),
            http.patch(f"{url}/points", json={"add": ["a"]}, headers=dataset),
            http.post(f"{url}/confirm", headers=dataset),
            http.put(f"{url}/video", content=video, headers=dataset),
            http.post(f"{url}/video", content=video, headers=dataset),
            http.delete(f"{url}/video", headers=dataset),
            http.put(url, content=labels, headers=dataset),
            http.delete(url, headers=dataset),
            http.post("/v1/jobs", json=job),
        )
        return [answer.status_code for answer in answers]

    http.delete(url)
    assert statuses() == [412] * 11
    new = http.put(url, content=labels).json()
    assert statuses() == [412] * 11 and http.get(url).json() == new


def test_a_dataset_matches_at_its_revision_or_by_its_id(http, url):
    old, labels = http.get(url).json(), zipped(noise_labels())
    new = http.patch(f"{url}/points", json={"add": ["a"]}, headers=seen(old)).json()
    assert new["id"] == old["id"] and new["revision"] > old["revision"]
    assert new["etag"] in [one["etag"] for one in http.get("/v1/datasets").json()]
    assert http.put(url, content=labels, headers=seen(old)).status_code == 412
    assert http.put(url, content=labels, headers={"If-None-Match": "*"}).status_code == 412
    assert http.post(f"{url}/confirm", headers={"If-Match": f'"x", W/{new["etag"]}'}).is_success
    assert http.delete(url, headers={"If-Match": f'"{old["id"]}"'}).status_code == 204


def test_a_model_is_replaced_only_as_it_was_seen(http):
    url, only_new = "/v1/models/contested", {"If-None-Match": "*"}
    one, other = (http.get(f"/v1/models/{name}/file").content for name in ("asm", "generic"))
    first = http.put(url, content=one, headers=only_new).json()
    assert http.put(url, content=other, headers=only_new).status_code == 412
    second = http.put(url, content=other, headers=seen(first)).json()
    assert http.put(url, content=one, headers=seen(first)).status_code == 412
    assert http.delete(url, headers=seen(first)).status_code == 412
    assert http.get(url).headers["etag"] == second["etag"]
    assert http.delete(url, headers=seen(second)).status_code == 204
