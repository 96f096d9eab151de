"""The `fields` option, on the socket and on REST."""

import pytest

from harness.sockets import ask, dial, encoded, last_words, stream

USUAL = {"points", "visibility", "pose", "expression", "unseen", "irises", "gaze", "quality"}


@pytest.mark.parametrize(
    ("query", "carried", "has_matrix"),
    [
        ("", USUAL, False),
        ("fields=all", USUAL | {"action_units"}, True),
        ("fields=pose,expression", {"pose", "expression"}, False),
        ("fields=pose.matrix&mask=true", {"pose", "mask"}, True),
        ("fields=", set(), False),
    ],
)
def test_a_face_carries_what_was_chosen(server, http, portrait, query, carried, has_matrix):
    with stream(server, query) as socket:
        streamed = ask(socket, encoded(portrait))
    for result in streamed, http.post(f"/v1/landmarks?{query}", content=encoded(portrait)).json():
        [face] = result["faces"]
        assert set(face) == {"id", "confidence"} | carried
        assert ("matrix" in face.get("pose", {})) == has_matrix


def test_an_unknown_field_is_refused_with_the_known_ones(server, http, portrait):
    with dial(server, "fields=pose,nose") as socket:
        assert last_words(socket) == ("bad_option", 1008)
    answer = http.post("/v1/landmarks?fields=nose", content=encoded(portrait))
    assert answer.status_code == 422
    assert "'nose'" in answer.text and "pose.matrix" in answer.text
