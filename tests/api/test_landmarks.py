import numpy as np

from harness.sockets import encoded


def test_a_picture_gets_a_result(http, portrait):
    pair = encoded(np.hstack([portrait, portrait[:, ::-1]]))
    result = http.post("/v1/landmarks?max_faces=4", content=pair).json()
    centres = sorted(np.mean(face["points"], axis=0).tolist() for face in result["faces"])
    assert np.allclose(centres, [(224, 125), (799, 125)], atol=10)


def test_refusals_name_their_cause(http, portrait):
    def refusal(content, query=""):
        answer = http.post(f"/v1/landmarks?{query}", content=content)
        return answer.status_code, answer.json()["message"]

    assert refusal(b"hello") == (422, "expected a JPEG, PNG, WebP or BMP picture")
    assert refusal(encoded(portrait), "model=nobody")[0] == 404
    assert "max_faces" in refusal(encoded(portrait), "max_faces=99")[1]
    too_large = (413, "the body is over the limit of 33,554,432 bytes")
    assert refusal(bytes(33 * 2**20)) == too_large
    assert refusal(bytes(2**20) for _ in range(33)) == too_large
