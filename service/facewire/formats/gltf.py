"""The dense head as binary glTF 2.0.

Vertices stay in the head's own millimetres, where `pose.matrix` applies to them. The one node
turns and scales them into glTF's metres, with y up and the face towards +z.
"""

import struct
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from facewire.mask.channels import CHANNELS
from facewire.mask.mesh import HeadMesh
from facewire.types import Floats

MEDIA_TYPE = "model/gltf-binary"
_CREDITS = (
    "The mean of many heads. Shape: ICT-FaceKit (USC Institute for Creative Technologies), MIT. "
    "Colour: Face Research Lab London Set (DeBruine and Jones), CC BY 4.0."
)
_COMPONENTS = {"f": 5126, "u": 5123}  # 32-bit floats, and 16-bit indices
_VERTEX_DATA, _INDEX_DATA = 34962, 34963


def head_glb(mesh: HeadMesh) -> bytes:
    data = _Data()
    primitive = {
        "attributes": {
            "POSITION": data.dense(mesh.rest_mm),
            "NORMAL": data.dense(mesh.normals),
            "TEXCOORD_0": data.dense(mesh.uvs),
            "COLOR_0": data.dense(mesh.colours**2.2),  # glTF's are linear
        },
        "indices": data.dense(mesh.triangles.reshape(-1, 1).astype(np.uint16), _INDEX_DATA),
        "targets": [
            {"POSITION": data.sparse(moves_mm), "NORMAL": data.sparse(tilts)}
            for moves_mm, tilts in zip(mesh.movements_mm, mesh.normal_movements, strict=True)
        ],
        "material": 0,
    }
    skin = {"metallicFactor": 0, "roughnessFactor": 0.6}
    document = {
        "asset": {"version": "2.0", "generator": "facewire", "copyright": _CREDITS},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "head", "mesh": 0, "rotation": [1, 0, 0, 0], "scale": [0.001] * 3}],
        "meshes": [{"primitives": [primitive], "extras": {"targetNames": CHANNELS}}],
        "materials": [{"name": "skin", "pbrMetallicRoughness": skin, "doubleSided": True}],
        "accessors": data.accessors,
        "bufferViews": data.views,
        "buffers": [{"byteLength": len(data.content)}],
    }
    chunks = _chunk(b"JSON", orjson.dumps(document), b" ") + _chunk(b"BIN\0", data.content, b"\0")
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def _chunk(kind: bytes, content: bytes | bytearray, filler: bytes) -> bytes:
    padding = filler * (-len(content) % 4)
    return struct.pack("<I4s", len(content) + len(padding), kind) + content + padding


class _Data:
    """Collects arrays of rows, and answers the number of each one's accessor."""

    def __init__(self) -> None:
        self.content = bytearray()
        self.views: list[dict[str, int]] = []
        self.accessors: list[dict[str, Any]] = []

    def dense(self, rows: NDArray[Any], target: int = _VERTEX_DATA) -> int:
        return self._accessor(rows, **self._view(rows, target=target))

    def sparse(self, rows: Floats) -> int:
        """Only the rows that are not all 0 are stored."""
        used = np.flatnonzero(rows.any(axis=1)).astype(np.uint16)
        indices = self._view(used) | {"componentType": _COMPONENTS["u"]}
        sparse = {"count": len(used), "indices": indices, "values": self._view(rows[used])}
        return self._accessor(rows, sparse=sparse)

    def _view(self, rows: NDArray[Any], **more: int) -> dict[str, int]:
        self.content += bytes(-len(self.content) % 4)
        place = {"buffer": 0, "byteOffset": len(self.content), "byteLength": rows.nbytes}
        self.views.append(place | more)
        self.content += rows.astype(rows.dtype.newbyteorder("<")).tobytes()
        return {"bufferView": len(self.views) - 1}

    def _accessor(self, rows: NDArray[Any], **source: Any) -> int:
        count, width = rows.shape
        kind = "SCALAR" if width == 1 else f"VEC{width}"
        layout = {"componentType": _COMPONENTS[rows.dtype.kind], "type": kind, "count": count}
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        self.accessors.append(layout | bounds | source)
        return len(self.accessors) - 1
