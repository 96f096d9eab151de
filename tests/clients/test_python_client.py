"""clients/python, its examples and the docs' curl commands, against a real server."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from facewire_client import AsyncClient, Client, FacewireError
from harness.labelling import noise_labels, pts, zipped
from harness.serving import free_port

ROOT = Path(__file__).parents[2]
CLIENT = ROOT / "clients" / "python"


@pytest.fixture
def client(server):
    with Client(server.url, server.token) as client:
        yield client


@pytest.fixture
def run(tmp_path, portrait):
    """Runs a command in a folder that has face.jpg, and returns what it printed."""
    cv2.imwrite(str(tmp_path / "face.jpg"), portrait)

    def run(*command, **variables):
        env = os.environ | {"PYTHONPATH": str(CLIENT), "FACEWIRE_TOKEN": ""} | variables
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True, timeout=600)

    return run


def example(name):
    return sys.executable, CLIENT / "examples" / f"{name}.py"


def points(result):
    return np.array(result["faces"][0]["points"])


def test_every_kind_of_frame_gives_the_same_face(client, portrait):
    grey = cv2.cvtColor(portrait, cv2.COLOR_BGR2GRAY)
    png = cv2.imencode(".png", portrait)[1].tobytes()
    expected = points(client.landmarks(png))
    for frame in (png, portrait, grey, Image.fromarray(portrait[..., ::-1])):
        with client.stream() as stream:
            assert np.median(np.abs(points(stream.track(frame)) - expected)) < 1


def test_crops_save_bytes_and_keep_the_points(client, portrait):
    frames = [np.roll(portrait, 2 * shift, axis=1) for shift in range(40)]
    with client.stream(crops=False) as whole, client.stream() as cropped:
        pairs = list(zip(whole.track_all(frames), cropped.track_all(frames, 30), strict=True))
    assert [result["frame"] for _, result in pairs] == list(range(40))
    assert pairs[-1][1]["time_ms"] == pytest.approx(1300)
    assert cropped.bytes_sent < whole.bytes_sent / 4
    assert np.median([np.abs(points(a) - points(b)) for a, b in pairs]) < 0.5


@pytest.mark.parametrize("change", [lambda x: np.roll(x, 250, axis=0), lambda x: x[40:230, 150:]])
def test_a_face_is_found_again_after_a_jump_or_a_change_of_size(client, portrait, change):
    with client.stream() as stream:
        *_, last = stream.track_all([portrait] * 8 + [change(portrait)] * 30)
        stream.reset()
        assert np.median(np.abs(points(last) - points(stream.track(change(portrait))))) < 2


def test_the_stream_outlives_bad_frames_and_abandoned_loops(client, portrait):
    with client.stream() as stream:
        with pytest.raises(FacewireError, match="JPEG"):
            stream.track(b"junk")
        with pytest.raises(ValueError, match="uint8"):
            stream.track(portrait / 255)
        start = points(next(stream.track_all([portrait] * 9)))
        stream.set_neutral()
        stream.reset(start)
        result = stream.track(portrait, time_ms=5000)
    assert result["time_ms"] == 5000
    assert np.median(np.abs(points(result) - start)) < 1


def test_a_neutral_face_is_counted_even_with_frames_in_flight(client, portrait):
    with client.stream() as stream:
        assert stream.set_neutral() == 0
        taken = [
            (result["frame"], stream.set_neutral()) for result in stream.track_all([portrait] * 5)
        ]
        stream.clear_neutral()
        assert taken == [(frame, 1) for frame in range(5)] and stream.track(portrait)["frame"] == 5


def test_the_asyncio_form_gives_the_same_results_side_by_side(server, client, portrait):
    frames = [np.roll(portrait, 2 * shift, axis=1) for shift in range(12)]

    async def camera():
        for frame in frames:
            yield frame

    async def tracked(client, source):
        async with client.stream() as stream:
            results = [result async for result in stream.track_all(source)]
            late = asyncio.create_task(stream.track(portrait, time_ms=1000))
            await asyncio.sleep(0)
            late.cancel()
            await asyncio.wait([late])
            assert (await stream.track(portrait, time_ms=2000))["time_ms"] == 2000
            return results

    async def main():
        async with AsyncClient(server.url) as client:
            return await asyncio.gather(tracked(client, frames), tracked(client, camera()))

    with client.stream() as stream:
        assert asyncio.run(main()) == [list(stream.track_all(frames))] * 2


def test_the_asyncio_form_moves_files_runs_jobs_and_names_refusals(server, clip, tmp_path):
    async def main():
        async with AsyncClient(server.url, server.token) as client:
            await client.upload_video("awaited", clip)
            job = await client.wait(await client.start_job("track", "awaited"))
            await client.download_video("awaited", tmp_path / "back.mp4")
            with pytest.raises(FacewireError, match="no dataset"):
                await client.download_video("nobody", tmp_path / "back.mp4")
            with pytest.raises(FacewireError, match="no model"):
                await client.open_stream(model="nobody")
        async with AsyncClient(f"http://127.0.0.1:{free_port()}") as client:
            for act in client.open_stream, lambda: client.job("a"):
                with pytest.raises(FacewireError, match="cannot reach the server"):
                    await act()
        return job

    assert asyncio.run(main())["report"]["frames"] == 120
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [clip.read_bytes()]


def test_the_token_is_carried_and_its_lack_is_named(locked_server, token, portrait):
    with Client(locked_server.url, token) as client, client.stream() as stream:
        assert stream.track(portrait)["faces"]
        assert client.request("GET", "models")[0]["name"] == "generic"
    with Client(locked_server.url) as client:
        for act in (client.stream, lambda: client.request("GET", "models")):
            with pytest.raises(FacewireError, match="token"):
                act()


def test_a_server_that_has_gone_is_one_kind_of_error():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with Client(f"http://127.0.0.1:{deaf.getsockname()[1]}") as client:
            for act in (client.stream, lambda: client.job("a")):
                with pytest.raises(FacewireError, match="cannot reach the server"):
                    act()


def test_jobs_are_awaited_and_their_results_saved(client, clip, tmp_path):
    client.upload_video("a/b ë?", clip)
    job = client.wait(client.start_job("track", "a/b ë?"))
    client.download_results(job["id"], tmp_path / "results.jsonl")
    assert len((tmp_path / "results.jsonl").read_text().splitlines()) == 120


def test_a_job_that_does_not_finish_raises(locked_server, token, tmp_path):
    (tmp_path / "labels.zip").write_bytes(zipped(noise_labels(5)))
    with Client(locked_server.url, token) as client:
        client.upload_labels("waiting", tmp_path / "labels.zip")
        job_id = client.start_job("train", "waiting", model="never")
        with pytest.raises(TimeoutError, match="queued"):
            client.wait(job_id, timeout_s=0)
        client.cancel(job_id)
        with pytest.raises(FacewireError, match="cancelled"):
            client.wait(job_id)
        client.request("DELETE", "datasets", "waiting")


def test_it_loads_none_of_the_services_packages(run):
    loaded = run(sys.executable, "-c", "import sys, facewire_client; print(*sys.modules)").split()
    assert not {"facewire", "numpy", "cv2", "PIL", "websockets", "pydantic"} & set(loaded)


def test_the_tracking_examples_run(run, server, clip):
    assert run(*example("track_picture"), server.url, "face.jpg").startswith("68 points {'yaw'")
    lines = run(*example("track_video"), server.url, clip).splitlines()
    assert len(lines) == 120
    assert sum(not line.endswith("[]") for line in lines) > 100


def test_the_training_example_runs(run, server, client, footage, tmp_path):
    (tmp_path / "labels").mkdir()
    with client.stream() as stream:
        for index, result in list(enumerate(stream.track_all(footage[:60])))[::10]:
            cv2.imwrite(str(tmp_path / "labels" / f"{index}.png"), footage[index])
            (tmp_path / "labels" / f"{index}.pts").write_bytes(pts(points(result)[48:54]))
    assert "left_out_error" in run(
        *example("train"), server.url, "labels", "lips", FACEWIRE_TOKEN=server.token
    )
    client.upload_model("lips again", tmp_path / "lips.fwm")
    with client.stream(model="lips again") as stream:
        assert points(stream.track(footage[0])).shape == (6, 2)


def test_the_curl_commands_in_the_docs_run(run, server, clip, tmp_path):
    (tmp_path / "clip.mp4").write_bytes(clip.read_bytes())
    script = re.search(r"## curl.*?```sh\n(.*?)```", (ROOT / "docs/clients.md").read_text(), re.S)
    printed = run("bash", "-e", "-c", script[1], SERVER=server.url, FACEWIRE_TOKEN=server.token)
    assert json.JSONDecoder().raw_decode(printed)[0]["faces"]
    assert len((tmp_path / "clip.csv").read_text().splitlines()) == 1 + 120
