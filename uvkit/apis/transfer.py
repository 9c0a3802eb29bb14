"""A stored head's texture in the UV layout of another head model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from uvkit.errors import ConfigError, InputError, OutputError
from uvkit.geometry.transfer import Transfer
from uvkit.head_models import load_builtin
from uvkit.io.atomic import write_files
from uvkit.io.images import encode_png
from uvkit.io.results import obj_files, read_fit_record, read_mesh
from uvkit.plugins import build
from uvkit.registry import HEAD_MODELS
from uvkit.renderers import CPURenderer
from uvkit.structures import TexturedMesh

_SHAPE_SIGMA_M = 0.003


def transfer_result(folder: Path, head_model: Mapping[str, Any], out: Path) -> None:
    """Write the folder's `texture.png` in that model's layout to a .png, or on its nearest head to an .obj."""
    if out.suffix.lower() not in (".png", ".obj"):
        raise OutputError(f"{out}: name a .png file for the texture, or an .obj file for the mesh with it")
    record, stored, ours = read_fit_record(folder), read_mesh(folder), load_builtin()
    if record["head_model"] != ours.id:
        raise InputError(
            f"{folder}: was made with the head model {record['head_model']}; only the built-in one transfers"
        )
    if out.resolve().parent == folder.resolve() and out.name in ("texture.png", "face.obj"):
        raise OutputError(f"{out}: is the head's own file; name another")
    theirs = build(HEAD_MODELS, head_model)
    if (native := theirs.native) is None:
        raise ConfigError(f"the head model {head_model['type']!r} has the built-in layout")
    texture = Transfer(CPURenderer(), native, len(stored.texture))(stored.texture)
    if out.suffix.lower() == ".png":
        return write_files(out.parent, {out.name: encode_png(texture)})
    # Their stand-in has our vertices, so their coefficients are a least-squares fit to our shape, on the face.
    coefficients, face = record["coefficients"], torch.from_numpy(ours.regions["face"] > 0.5)
    basis = theirs.identity_basis[:, face].flatten(1) / _SHAPE_SIGMA_M
    offsets = (ours.shape(torch.tensor([coefficients["identity"]]))[0] - theirs.mean)[face]
    identity = torch.linalg.solve(
        basis @ basis.T + torch.eye(len(basis)), basis @ (offsets - offsets.mean(0)).flatten() / _SHAPE_SIGMA_M
    )
    expression = [coefficients["expression"][name] for name in theirs.expression_names]
    mesh = TexturedMesh(native.layout, native.shape(identity.numpy(), expression), texture)
    write_files(out.parent, obj_files(mesh, out.name))
