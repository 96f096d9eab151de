import json
import time

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from harness.serving import serving
from harness.sockets import ask, dial, encoded, last_words, stream

TOKEN, FRIEND, STRANGER = "correct-horse", "https://app.example", "https://other.example"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    flags = "--allowed-origins", f"{FRIEND}/", "--log-level", "debug", "--no-job-worker"
    data = tmp_path_factory.mktemp("data")
    with serving(data, *flags, token=TOKEN, allowed_hosts="a.example, b.example") as server:
        yield server


@pytest.fixture
def guest(locked):
    with httpx.Client(base_url=locked.url, timeout=60, trust_env=False) as client:
        yield client


def test_other_sites_and_unknown_names_are_refused_by_default(server, http):
    assert http.get("/v1/models", headers={"Origin": server.url}).is_success
    for origin in (STRANGER, "null", "http://127.0.0.1:1"):
        assert http.post("/v1/landmarks", headers={"Origin": origin}).status_code == 403
        with pytest.raises(InvalidStatus, match="403"):
            stream(server, origin=origin).__enter__()
    assert "--allowed-hosts" in http.get("/", headers={"Host": "a.example"}).json()["message"]


def test_allowed_names_and_origins_get_in(locked, guest):
    assert guest.get("/healthz", headers={"Host": "B.example:443"}).is_success
    assert guest.get("/healthz", headers={"Host": "c.example"}).status_code == 403
    wish = {
        "Access-Control-Request-Method": "PUT",
        "Access-Control-Request-Headers": "authorization",
    }
    preflight = guest.options("/v1/models", headers={"Origin": FRIEND} | wish)
    assert preflight.is_success and preflight.headers["access-control-allow-origin"] == FRIEND
    with stream(locked, origin=FRIEND, additional_headers=bearer(TOKEN)):
        pass


def test_all_but_the_page_and_health_need_the_token(guest):
    assert guest.get("/").is_success and guest.get("/static/studio/index.html").is_success
    for path in ("/v1/models", "/metrics", "/docs", "/openapi.json"):
        assert guest.get(path).status_code == 401
        assert guest.get(path, headers=bearer("wrong")).status_code == 401
        assert guest.get(path, headers=bearer(TOKEN)).is_success


def test_a_socket_brings_the_token_in_its_first_message(locked):
    with dial(locked) as socket:
        assert ask(socket, {"type": "auth", "token": TOKEN})["type"] == "ready"
    for first in (b"a frame", '{"type": "reset"}', '{"type": "auth", "token": "zoë"}'):
        with dial(locked) as socket:
            socket.send(first)
            assert last_words(socket) == ("unauthorized", 1008)


def test_a_minted_token_only_streams_and_only_for_a_while(locked, guest):
    def mint(ttl_s):
        return guest.post("/v1/tokens", json={"ttl_s": ttl_s}, headers=bearer(TOKEN)).json()[
            "token"
        ]

    token, brief = mint(600), mint(0.001)
    with stream(locked, additional_headers=bearer(token)):
        assert guest.post("/v1/tokens", headers=bearer(token)).status_code == 401
        assert guest.get("/v1/models", headers=bearer(token)).status_code == 401
    time.sleep(1.1)
    for bad in (brief, f"9{token}"):
        with dial(locked, additional_headers=bearer(bad)) as socket:
            assert last_words(socket) == ("unauthorized", 1008)


def test_the_log_is_json_and_holds_no_token(locked, guest):
    assert guest.get(f"/v1/jobs?token={TOKEN}").status_code == 401
    with dial(locked, f"token={TOKEN}") as socket:
        assert ask(socket, {"type": "auth", "token": TOKEN})["code"] == "bad_option"
    lines = [json.loads(line) for line in locked.log.read_text().splitlines()]
    assert any(line.get("path") == "/v1/jobs" and line["status"] == 401 for line in lines)
    assert TOKEN not in str(lines)


def test_a_token_that_the_server_made_guards_all_that_is_stored(server, http, portrait):
    assert f"{server.studio_url}\n" in server.log.read_text()
    http.put("/v1/models/generic%2Fmine", content=http.get("/v1/models/asm/file").content)
    with server.client(headers={}) as guest:
        for path in "datasets", "datasets/a/export", "jobs", "models", "models/generic%2Fmine":
            assert guest.get(f"/v1/{path}").status_code == 401
        assert guest.delete("/v1/datasets/a").status_code == 401
        assert guest.post("/v1/tokens").status_code == 401
        assert guest.post("/v1/landmarks?model=asm&model=generic/mine").status_code == 401
        assert guest.post("/v1/landmarks", content=encoded(portrait)).json()["faces"]
        assert guest.get("/v1/models/asm").is_success and guest.get("/docs").is_success
    with dial(server, "model=generic/mine") as socket:
        socket.send(encoded(portrait))
        assert last_words(socket) == ("unauthorized", 1008)
    minted = http.post("/v1/tokens").json()["token"]
    for query in "model=generic/mine", "model=asm":
        with dial(server, query) as socket:
            assert ask(socket, {"type": "auth", "token": minted})["type"] == "ready"
            assert ask(socket, encoded(portrait))["faces"]
