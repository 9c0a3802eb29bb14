"""The folder that holds one head. docs/formats.md describes its files."""

import json
import os
import re
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from uvkit import __version__
from uvkit.errors import InputError, OutputError
from uvkit.geometry.camera import pose_deg
from uvkit.io.atomic import write_files
from uvkit.io.glb import decode_glb, encode_glb
from uvkit.io.images import SUFFIXES, encode_png, list_files, read_photo
from uvkit.io.obj import decode_obj, encode_mtl, encode_obj
from uvkit.io.videos import SUFFIXES as VIDEO_SUFFIXES
from uvkit.structures import TexturedHead, TexturedMesh

FORMAT_VERSION = 1
FORMATS = ("glb", "obj")
FILES = ("face.glb", "face.obj", "face.mtl", "texture.png", "visibility.png", "preview.png", "fit.json")


def fit_record(head: TexturedHead) -> dict[str, Any]:
    """What `fit.json` holds."""
    fit = head.fit
    return {
        "format_version": FORMAT_VERSION,
        "generator": f"uvkit {__version__}",
        "head_model": head.head_model_id,
        "uv_layout": head.mesh.layout.id,
        "faces_in_photo": head.faces_in_photo,
        "delighted": head.lit,
        "confidence": fit.confidence.item(),
        "camera": {name: getattr(fit.camera, name)[0].tolist() for name in ("K", "R", "t")},
        "pose_deg": dict(zip(("yaw", "pitch", "roll"), pose_deg(fit.camera)[0].tolist(), strict=True)),
        "landmarks_68": fit.landmarks_68[0].tolist(),
        "coefficients": {
            "identity": fit.identity[0].tolist(),
            "expression": dict(zip(head.rig.names, head.rig.weights.tolist(), strict=True)),
        },
    }


def photos_in(path: Path, videos: bool = False) -> list[Path]:
    """The path itself, or the images in a folder and below it, without those of earlier results."""
    if not os.path.isdir(path):
        return [path]
    found = list_files(path, SUFFIXES | VIDEO_SUFFIXES if videos else SUFFIXES)
    if photos := [p for p in found if not (p.name in FILES and p.with_name("fit.json").exists())]:
        return photos
    raise InputError(f"{path}: the folder holds no images")


def _obj_and_material(mesh: TexturedMesh, name: str, mtl_name: str, texture_name: str) -> dict[str, bytes]:
    return {mtl_name: encode_mtl(texture_name), name: encode_obj(mesh.layout, mesh.vertices, mtl_name)}


def obj_files(mesh: TexturedMesh, name: str) -> dict[str, bytes]:
    """An .obj of that name, with a material and a texture that are named after it."""
    stem = re.sub(r"[^\w.]", "_", Path(name).stem)  # an OBJ cannot quote the names that it refers to
    texture_name = f"{stem}_texture.png"
    return {texture_name: encode_png(mesh.texture)} | _obj_and_material(mesh, name, f"{stem}.mtl", texture_name)


def glb_of(head: TexturedHead, png: bytes | None = None) -> bytes:
    return encode_glb(head.mesh.layout, head.rig, png or encode_png(head.mesh.texture), head.lit)


def write_mesh(path: Path, head: TexturedHead) -> None:
    """Write a .glb, or an .obj with its material and texture beside it."""
    if (kind := path.suffix[1:].lower()) not in FORMATS:
        raise OutputError(f"{path}: name a .glb file, an .obj file, or a folder")
    write_files(path.parent, {path.name: glb_of(head)} if kind == "glb" else obj_files(head.mesh, path.name))


def write_result(folder: Path, head: TexturedHead, preview_png: bytes, formats: Iterable[str], **extra: Any) -> None:
    """Write the folder. A mesh that an earlier run left in another format is renewed too, to match the new texture."""
    png = encode_png(head.mesh.texture)
    files = {"texture.png": png, "visibility.png": encode_png(head.visibility), "preview.png": preview_png}
    kinds = {*formats, *(kind for kind in FORMATS if (folder / f"face.{kind}").exists())}
    if "glb" in kinds:
        files["face.glb"] = glb_of(head, png)
    if "obj" in kinds:
        files |= _obj_and_material(head.mesh, "face.obj", "face.mtl", "texture.png")
    write_files(folder, files | {"fit.json": json.dumps(fit_record(head) | extra, indent=1, allow_nan=False).encode()})


def read_fit_record(folder: Path) -> dict[str, Any]:
    path = folder / "fit.json"
    try:
        record = json.loads(path.read_bytes())
        newer = record["format_version"] > FORMAT_VERSION
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}); name a folder that `uvkit reconstruct` wrote"
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged, or was not written by uvkit") from error
    if newer:
        raise InputError(f"{path}: is in format {record['format_version']}; upgrade uvkit to read it")
    return record


def read_mesh(folder: Path) -> TexturedMesh:
    """The stored head with the photo's expression, wearing the folder's `texture.png`."""
    read_fit_record(folder)
    path, decode = (
        (folder / "face.glb", decode_glb) if (folder / "face.glb").exists() else (folder / "face.obj", decode_obj)
    )
    texture = read_photo(folder / "texture.png").pixels
    if texture.shape[0] != texture.shape[1]:
        raise InputError(f"{folder / 'texture.png'}: is not square")
    try:
        return TexturedMesh(*decode(path.read_bytes()), texture)
    except OSError as error:
        raise InputError(f"{folder}: has no readable face.glb or face.obj ({error.strerror})") from error
    except (ValueError, LookupError, TypeError, struct.error) as error:
        raise InputError(f"{path}: is damaged, or was not written by uvkit") from error
