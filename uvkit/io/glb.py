"""Binary glTF 2.0: one mesh with morph targets and one material."""

import json
import struct
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from uvkit import __version__
from uvkit.geometry.mesh import vertex_normals
from uvkit.structures import Rig, UVLayout

_COMPONENTS = {5125: np.dtype("<u4"), 5126: np.dtype("<f4")}
_UINT, _FLOAT = _COMPONENTS
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3"}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_LINEAR, _TRILINEAR, _CLAMP = 9729, 9987, 33071


@dataclass
class _Buffer:
    parts: list[bytes] = field(default_factory=list)
    views: list[dict[str, Any]] = field(default_factory=list)
    accessors: list[dict[str, Any]] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def view(self, data: bytes, **extra: int) -> int:
        self.views.append({"buffer": 0, "byteOffset": len(self), "byteLength": len(data), **extra})
        self.parts.append(data + bytes(-len(data) % 4))
        return len(self.views) - 1

    def _describe(self, count: int, component: int, values: np.ndarray, **storage: Any) -> int:
        columns = np.ascontiguousarray(values.T)
        bounds = {"min": columns.min(1).tolist(), "max": columns.max(1).tolist()}
        kind = _TYPES[values.shape[1]]
        self.accessors.append({"componentType": component, "count": count, "type": kind, **bounds, **storage})
        return len(self.accessors) - 1

    def dense(self, values: np.ndarray, component: int = _FLOAT, target: int = _VERTEX_BUFFER) -> int:
        values = values.astype(_COMPONENTS[component])
        return self._describe(len(values), component, values, bufferView=self.view(values.tobytes(), target=target))

    def sparse(self, values: np.ndarray, source: np.ndarray) -> int:
        """Store the rows of `values[source]` that are not zero, and the first, as the list may not be empty."""
        stored = (np.einsum("vk,vk->v", values, values) != 0)[source]
        stored[0] = True
        indices = np.flatnonzero(stored)
        rows = values.take(source[indices], 0).astype("<f4")
        sparse = {
            "count": len(rows),
            "indices": {"bufferView": self.view(indices.astype("<u4").tobytes()), "componentType": _UINT},
            "values": {"bufferView": self.view(rows.tobytes())},
        }
        extremes = rows if len(rows) == len(source) else np.concatenate([rows, np.zeros((1, 3), "<f4")])
        return self._describe(len(source), _FLOAT, extremes, sparse=sparse)


@dataclass(frozen=True, eq=False)
class _Same:
    """An array as a cache key, by identity."""

    values: np.ndarray

    def __hash__(self) -> int:
        return id(self.values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.values is self.values


@lru_cache(1)
def _topology(layout: UVLayout, offsets: _Same) -> tuple[np.ndarray, _Buffer, dict[str, Any]]:
    """What all the heads of one model share: the vertex of each UV, and a buffer with its part of the primitive."""
    # glTF has one index for position and UV, so vertices on a seam are written twice.
    source = np.zeros(len(layout.uv), int)
    source[layout.uv_triangles] = layout.triangles
    buffer = _Buffer()
    primitive = {
        "attributes": {"TEXCOORD_0": buffer.dense(layout.uv * [1, -1] + [0, 1])},
        "indices": buffer.dense(layout.uv_triangles.reshape(-1, 1), _UINT, _INDEX_BUFFER),
        "material": 0,
        "targets": [{"POSITION": buffer.sparse(target, source)} for target in offsets.values],
    }
    return source, buffer, primitive


def encode_glb(layout: UVLayout, rig: Rig, texture_png: bytes, lit: bool = False) -> bytes:
    """The neutral head, with the rig's weights as the default weights of its morph targets."""
    source, shared, primitive = _topology(layout, _Same(rig.offsets))
    buffer = _Buffer(*map(list, vars(shared).values()))
    shape = {"POSITION": rig.neutral, "NORMAL": vertex_normals(rig.neutral, layout.triangles)}
    attributes = {name: buffer.dense(values.take(source, 0)) for name, values in shape.items()}
    primitive = primitive | {"attributes": attributes | primitive["attributes"]}
    material = {
        "name": "head",
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0, "roughnessFactor": 0.65},
        "doubleSided": True,
        **({} if lit else {"extensions": {"KHR_materials_unlit": {}}}),
    }
    mesh = {
        "name": "head",
        "primitives": [primitive],
        "weights": rig.weights.tolist(),
        "extras": {"targetNames": rig.names},
    }
    document = {
        "asset": {"version": "2.0", "generator": f"uvkit {__version__}", "extras": {"uv_layout": layout.id}},
        **({} if lit else {"extensionsUsed": ["KHR_materials_unlit"]}),
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "head", "mesh": 0}],
        "meshes": [mesh],
        "materials": [material],
        "textures": [{"sampler": 0, "source": 0}],
        "samplers": [{"magFilter": _LINEAR, "minFilter": _TRILINEAR, "wrapS": _CLAMP, "wrapT": _CLAMP}],
        "images": [{"name": "texture", "mimeType": "image/png", "bufferView": buffer.view(texture_png)}],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer)}],
    }
    text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(buffer))
    return b"".join(
        [
            header,
            struct.pack("<I4s", len(text), b"JSON"),
            text,
            struct.pack("<I4s", len(buffer), b"BIN"),
            *buffer.parts,
        ]
    )


def decode_glb(data: bytes) -> tuple[UVLayout, np.ndarray]:
    """The layout, and the vertices under the default weights, of a file that `encode_glb` wrote."""
    (length,) = struct.unpack_from("<I", data, 12)
    document = json.loads(data[20 : 20 + length])

    def read(view: int, component: int, columns: int) -> np.ndarray:
        entry, dtype = document["bufferViews"][view], _COMPONENTS[component]
        return np.frombuffer(data, dtype, entry["byteLength"] // 4, 28 + length + entry["byteOffset"]).reshape(
            -1, columns
        )

    def dense(index: int, columns: int) -> np.ndarray:
        return read(document["accessors"][index]["bufferView"], document["accessors"][index]["componentType"], columns)

    mesh = document["meshes"][0]
    primitive = mesh["primitives"][0]
    vertices = dense(primitive["attributes"]["POSITION"], 3).copy()
    for weight, target in zip(mesh["weights"], primitive["targets"], strict=True):
        sparse = document["accessors"][target["POSITION"]]["sparse"]
        vertices[read(sparse["indices"]["bufferView"], _UINT, 1)[:, 0]] += weight * read(
            sparse["values"]["bufferView"], _FLOAT, 3
        )
    uv, triangles = dense(primitive["attributes"]["TEXCOORD_0"], 2) * [1, -1] + [0, 1], dense(primitive["indices"], 3)
    return UVLayout(document["asset"]["extras"]["uv_layout"], triangles, uv, triangles), vertices
