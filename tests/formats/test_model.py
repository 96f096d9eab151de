import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from facewire import InputError, Tracker
from facewire.formats.model import BUNDLED, load_model, model_bytes, read_card, read_model

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def stored():
    return model_bytes(load_model("generic"))


def members_of(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def packed(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def arrays_in(part):
    if isinstance(part, dict) and "array" in part:
        yield part
    elif isinstance(part, dict | list):
        for item in part.values() if isinstance(part, dict) else part:
            yield from arrays_in(item)


def test_a_model_survives_a_round_trip_and_is_read_only(stored):
    model = read_model(stored)
    assert model_bytes(model) == stored
    assert not model.locator.clusters.means.flags.writeable


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_models_credit_their_data(name):
    assert "FairFace" in " ".join(read_card(name)["credits"])


def test_a_later_format_asks_for_an_upgrade(stored):
    with pytest.raises(InputError, match="upgrade"):
        read_model(packed(members_of(stored) | {"header.json": '{"version": 99}'}))


def test_cut_and_flipped_files_are_refused(stored):
    rng = np.random.default_rng(0)
    for place in rng.integers(1000, len(stored) - 9000, 5):
        for data in stored[:place], stored[:place] + b"\xff\0\xff" + stored[place + 3 :]:
            with pytest.raises(InputError):
                read_model(data)


@pytest.mark.parametrize("name", BUNDLED)
def test_no_altered_array_can_crash_a_kernel(name, portrait):
    """Every index out of range is refused; any other change is refused, or tracks harmlessly."""
    with_core = name == "generic"
    members, rng = members_of(model_bytes(load_model(name), with_core)), np.random.default_rng(0)
    parts = json.loads(members["parts.json"])
    for part in arrays_in(parts if with_core else parts["method"]):
        if not np.prod(part["shape"]):
            continue
        member, shape = part["array"], part["shape"]
        array = np.frombuffer(members[member], part["dtype"]).reshape(shape)
        if part["dtype"] == "int32":
            with pytest.raises(InputError):
                read_model(
                    packed(members | {member: np.full_like(array, 10**6).tobytes()}), with_core
                )
        shorter = np.delete(array, 0, axis=rng.integers(array.ndim))
        wild = (
            (rng.standard_normal(shape) * rng.choice((0, 100, 1e8))).astype(int).astype(array.dtype)
        )
        for altered in shorter, wild:
            part["shape"] = altered.shape
            changes = {member: altered.tobytes(), "parts.json": json.dumps(parts)}
            try:
                tracker = Tracker(read_model(packed(members | changes), with_core))
            except InputError:
                continue
            for _ in range(2):
                assert len(tracker.update(portrait[20:220, 125:325]).faces) <= 1
        part["shape"] = shape


def test_a_file_of_the_cores_own_locator_shares_it_and_another_keeps_its_own(stored):
    generic = load_model("generic")
    assert read_model(stored).locator is generic.core.locator
    older = [load_model(STORED / name) for name in ("personal-1.fwm", "linear-1.fwm")]
    assert older[0].locator is older[1].locator is not generic.locator
    assert read_model(model_bytes(older[0])).locator is older[0].locator
