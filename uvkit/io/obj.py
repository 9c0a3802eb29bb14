"""Wavefront OBJ and MTL."""

import re
from functools import lru_cache
from itertools import pairwise

import numpy as np

from uvkit.structures import UVLayout


def _lines(pattern: str, rows: np.ndarray) -> str:
    return pattern * len(rows) % tuple(rows.ravel().tolist())


@lru_cache(1)
def _topology(layout: UVLayout) -> str:
    corners = np.stack([layout.triangles, layout.uv_triangles], -1) + 1
    return _lines("vt %.7f %.7f\n", layout.uv) + "usemtl head\ns 1\n" + _lines("f %d/%d %d/%d %d/%d\n", corners)


def encode_obj(layout: UVLayout, vertices: np.ndarray, mtl_name: str) -> bytes:
    header = f"# uv_layout {layout.id}\nmtllib {mtl_name}\no head\n"
    return (header + _lines("v %.6f %.6f %.6f\n", vertices) + _topology(layout)).encode()


def encode_mtl(texture_name: str) -> bytes:
    return f"newmtl head\nKa 1 1 1\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {texture_name}\n".encode()


def decode_obj(data: bytes) -> tuple[UVLayout, np.ndarray]:
    """The layout and the vertices of a file of textured polygons, each cut into a fan of triangles."""
    rows: dict[str, list[list[str]]] = {}
    for key, *values in filter(None, map(str.split, data.decode("utf-8-sig").splitlines())):
        rows.setdefault(key, []).append(values)
    layout_id = next((words[1] for words in rows.get("#", []) if words[:1] == ["uv_layout"]), "unknown")
    fans = ((face[0], *pair) for face in rows["f"] for pair in pairwise(face[1:]))
    corners = np.array([[corner.split("/")[:2] for corner in triangle] for triangle in fans], np.int32) - 1
    layout = UVLayout(layout_id, corners[..., 0], np.array(rows["vt"], np.float32)[:, :2], corners[..., 1])
    return layout, decode_vertices(data)


def decode_vertices(data: bytes) -> np.ndarray:
    return np.loadtxt(re.findall(rb"\nv[ \t]([^\r\n]*)", b"\n" + data), np.float32, usecols=(0, 1, 2), ndmin=2)
