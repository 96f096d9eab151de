import json

import cv2
from websockets.sync.client import connect


def test_a_model_is_downloaded_uploaded_and_deleted(http):
    file, url = http.get("/v1/models/generic/file").content, "/v1/models/a%2Fcopy"
    card = http.put(url, content=file).json()
    assert (card["name"], card["bundled"], card["bytes"]) == ("a/copy", False, len(file))
    assert len(card["points"]) == 68 and card in http.get("/v1/models").json()
    assert http.put(f"{url}/file", content=file[:-99]).status_code == 422
    assert http.get(f"{url}/file").content == file
    assert http.delete(url).status_code == 204
    assert http.get(url).status_code == http.delete(url).status_code == 404


def test_bundled_models_stay(http):
    file = http.get("/v1/models/generic/file").content
    for answer in (
        http.delete("/v1/models/generic"),
        http.put("/v1/models/generic/file", content=file),
    ):
        assert answer.status_code == 422 and "bundled" in answer.json()["message"]
    assert http.get("/v1/models").json()[0]["name"] == "generic"


def test_a_stream_keeps_its_model_when_that_is_replaced_or_deleted(http, server, portrait):
    file, url = http.get("/v1/models/generic/file").content, "/v1/models/used"
    http.put(f"{url}/file", content=file)
    with connect(
        f"{server.socket_url}?model=used", proxy=None, additional_headers=server.headers
    ) as socket:
        socket.recv()
        ids = []
        for change in (lambda: http.put(f"{url}/file", content=file), lambda: http.delete(url)) * 2:
            socket.send(cv2.imencode(".jpg", portrait)[1].tobytes())
            ids += [face["id"] for face in json.loads(socket.recv())["faces"]]
            assert change().is_success
    assert ids == ids[:1] * 4 != []
