import json
import subprocess

import cv2
import httpx
from websockets.sync.client import connect

from facewire.mask.channels import CHANNELS

VALIDATE = """require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(0)))
  .then((report) => console.log(JSON.stringify(report)))"""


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


def test_the_head_passes_khronos_s_validator_with_a_target_for_each_channel(server, npm_install):
    answer = httpx.get(f"{server.url}/v1/models/generic/head.glb", trust_env=False)  # as a guest
    assert answer.headers["content-type"] == "model/gltf-binary"
    folder, glb = npm_install("gltf-validator"), answer.content
    report = json.loads(subprocess.check_output(["node", "-e", VALIDATE], input=glb, cwd=folder))
    assert report["issues"]["numErrors"] == report["issues"]["numWarnings"] == 0, report["issues"]
    assert report["info"]["totalVertexCount"] >= 1000 and report["info"]["maxUVs"] == 1
    [mesh] = json.loads(glb[20:][: int.from_bytes(glb[12:16], "little")])["meshes"]
    assert mesh["extras"]["targetNames"] == list(CHANNELS)
    assert len(mesh["primitives"][0]["targets"]) == len(CHANNELS)


def test_a_stored_model_has_the_head_too(http):
    url = "/v1/models/with%2Fhead"
    assert http.get(f"{url}/head.glb").status_code == 404
    http.put(url, content=http.get("/v1/models/asm/file").content)
    assert http.get(f"{url}/head.glb").content == http.get("/v1/models/asm/head.glb").content
    http.delete(url)
