def test_a_model_is_downloaded_uploaded_and_deleted(http):
    file, url = http.get("/v1/models/generic/file").content, "/v1/models/a%2Fcopy"
    card = http.put(f"{url}/file", content=file).json()
    assert (card["name"], card["bundled"], card["bytes"]) == ("a/copy", False, len(file))
    assert len(card["points"]) == 68 and card in http.get("/v1/models").json()
    assert http.put(f"{url}/file", content=file[:-99]).status_code == 422
    assert http.get(f"{url}/file").content == file
    assert {len(triangle) for triangle in http.get(f"{url}/mask").json()["triangles"]} == {3}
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
