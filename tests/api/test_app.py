import re


def test_the_pages_load_nothing_from_other_sites(http):
    for page in ("/", "/docs"):
        answer = http.get(page)
        links = re.findall(r'<(?:script|link)[^>]*(?:src|href)="(?!data:)([^"]+)"', answer.text)
        assert links and "frame-ancestors" in answer.headers["content-security-policy"]
        assert all("//" not in link and http.get(link).is_success for link in links)
    assert "/v1/landmarks" in http.get("/openapi.json").json()["paths"]


def test_static_files_stay_inside_their_folder(http):
    answer = http.get("/static/%2e%2e/%2e%2e/pyproject.toml")
    assert (answer.status_code, answer.json()["code"]) == (404, "not_found")


def test_a_json_body_is_limited(http):
    answer = http.post("/v1/jobs", json={"kind": "train", "dataset": "x" * 2**20})
    assert answer.status_code == 413 and "1,048,576 bytes" in answer.json()["message"]


def test_json_needs_no_content_type_and_a_wrong_one_is_named(http):
    body, form = '{"kind": "track", "dataset": "nobody"}', "application/x-www-form-urlencoded"
    assert "no dataset" in http.post("/v1/jobs", content=body).json()["message"]
    answer = http.post("/v1/jobs", content=body, headers={"Content-Type": form})
    assert answer.status_code == 422 and "Content-Type" in answer.json()["message"]
