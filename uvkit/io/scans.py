"""Textured scans, in any format that trimesh reads."""

from pathlib import Path

import cv2
import numpy as np

from uvkit.errors import InputError
from uvkit.io.images import read_photo
from uvkit.structures import TexturedMesh, UVLayout

SUFFIXES = frozenset({".glb", ".gltf", ".obj", ".ply"})
_HEIGHT_M = 0.32


def read_scan(path: Path) -> TexturedMesh:
    """The scan, which must have +Y up, centred and scaled to about the size of a head."""
    import trimesh

    try:
        mesh = trimesh.load_mesh(path, process=False)
    except Exception as error:  # trimesh's readers raise anything on a damaged file
        raise InputError(f"{path}: cannot be read as a mesh ({type(error).__name__})") from error
    material, uv = getattr(mesh.visual, "material", None), getattr(mesh.visual, "uv", None)
    image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    if uv is None or image is None or min(image.size) < 16:  # trimesh puts a tiny picture in place of a missing one
        raise InputError(f"{path}: has no texture; keep its material and its picture beside it")
    texture = cv2.resize(read_photo(image).pixels, (max(image.size),) * 2, interpolation=cv2.INTER_CUBIC)
    vertices = (mesh.vertices - mesh.bounds.mean(0)) * _HEIGHT_M / mesh.extents[1]
    faces = np.asarray(mesh.faces)
    return TexturedMesh(UVLayout(path.name, faces, np.asarray(uv), faces), vertices.astype(np.float32), texture)
