from contextlib import suppress

import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

from facewire.assets import MODELS_FOLDER
from harness.serving import serving, wait_until
from harness.sockets import ask, dial, encoded, last_words, receive, stream


def test_the_ready_message_describes_the_results(server, portrait):
    with dial(server, "mask=true") as socket, stream(server) as plain:
        ready = receive(socket)
        (face,) = ask(socket, encoded(portrait))["faces"]
        assert "mask" not in ask(plain, encoded(portrait))["faces"][0]
    assert len(ready["points"]) == len(face["points"]) > max(map(max, ready["outlines"]))
    assert ready["expressions"] == list(face["expression"])
    assert np.max(ready["mask_triangles"]) < len(face["mask"])


@pytest.mark.parametrize(
    ("query", "codes"),
    [
        ("mode=fast", {"bad_option"}),
        ("max_faces=0", {"bad_option"}),
        ("focal_px=nan", {"bad_option"}),
        ("maxfaces=2", {"bad_option"}),
        ("model=nobody", {"not_found"}),
        (f"model={MODELS_FOLDER / 'generic.fwm'}", {"not_found", "bad_option"}),
    ],
    ids=range(6),
)
def test_bad_options_and_paths_are_refused(server, query, codes):
    with dial(server, query, additional_headers=server.headers) as socket:
        code, close_code = last_words(socket)
    assert code in codes and close_code == 1008


def test_an_oversized_message_closes_the_socket(server):
    with dial(server) as socket, pytest.raises(ConnectionClosed):
        ask(socket, bytes(receive(socket)["limits"]["message_bytes"] + 1))
    assert socket.close_code in (1009, 1006)  # the close may be lost in the reset that follows it


def test_a_full_server_refuses_and_then_has_room_again(tmp_path, portrait):
    def admitted():
        with dial(server) as socket:
            return receive(socket)["type"] == "ready"

    with serving(tmp_path / "data", "--max-streams", 1, job_worker=False) as server:
        with stream(server) as running, dial(server) as late:
            assert last_words(late) == ("busy", 1013)
            assert ask(running, encoded(portrait))["faces"]
        wait_until(admitted)


def test_silent_and_deaf_clients_are_let_go(tmp_path):
    def idle_closes():
        return httpx.get(f"{server.url}/metrics", trust_env=False).text

    with serving(tmp_path / "data", "--idle-s", 1, job_worker=False) as server:
        with stream(server) as silent:
            assert last_words(silent) == ("idle", 1000)
        with stream(server, max_queue=1, close_timeout=0) as deaf, suppress(ConnectionClosed):
            while True:  # each error quotes the command, and nobody reads it
                deaf.send(f'{{"type": "{"x" * 30_000}"}}')
        wait_until(lambda: 'closed_total{code="idle"} 2' in idle_closes())
        assert "facewire_streams 0" in wait_until(idle_closes)
