"""The bundled dense head: NumPy's zip of arrays, read only when someone asks for the mesh."""

from functools import cache
from pathlib import Path

import numpy as np

from facewire.assets import MODELS_FOLDER
from facewire.checks import require
from facewire.kernels import frozen
from facewire.mask.mesh import HeadMesh

VERSION = 1
BUNDLED_MESH = MODELS_FOLDER / "head.npz"
# Nearly all of the file, and small enough that half precision keeps them within 0.02 mm.
_HALVED = ("movements_mm", "modes_mm", "normal_movements")


def write_mesh(mesh: HeadMesh, path: Path = BUNDLED_MESH) -> None:
    arrays = mesh._asdict()
    arrays |= {name: arrays[name].astype(np.float16) for name in _HALVED}
    np.savez_compressed(path, version=VERSION, **arrays)


@cache
def load_mesh(path: Path = BUNDLED_MESH) -> HeadMesh:
    with np.load(path) as stored:
        require(stored["version"] == VERSION, "the head's mesh has another format")
        arrays = {name: stored[name] for name in HeadMesh._fields}
    arrays |= {name: arrays[name].astype(np.float32) for name in _HALVED}
    return frozen(HeadMesh(**arrays))
