"""Let the built-in networks serve another model.

The built-in mesh is registered to the model and given its shape space. Every stage works on that stand-in, and so
fits the model's own coefficients; the model's own mesh and UV layout are put back at the end.
"""

from dataclasses import replace

import numpy as np
import scipy  # loads `spatial` on first use
import torch
from scipy.sparse import csr_array

from uvkit.errors import WeightsError
from uvkit.geometry.icp import NORMAL_M, Placement, Surface, face_vertices, find_face, settle
from uvkit.geometry.mesh import vertex_normals
from uvkit.geometry.transfer import across_seams
from uvkit.head_models.builtin import load_builtin
from uvkit.head_models.foreign.source import Part, SourceModel
from uvkit.interfaces import HeadModel
from uvkit.structures import NativeMesh, UVLayout

_HEAD_M = 0.25  # about the longest side of any model
_WORST_FIT_M = 0.005
_MATCH_M = 0.004
_NEIGHBOURS = 8


def _apply(matrix: csr_array, fields: np.ndarray) -> np.ndarray:
    """A matrix (N, V) on each of the fields (K, V, 3)."""
    return np.stack([matrix @ field for field in fields]).astype(np.float32)


def _upright(source: SourceModel, head: HeadModel) -> tuple[SourceModel, Placement]:
    """The model in metres in the head frame, wound outwards, and where the built-in mean face lies on it."""
    metres = 10.0 ** np.round(np.log10(_HEAD_M / np.ptp(source.mean, axis=0).max()))
    corners = source.mean[source.triangles] - source.mean.mean(0)
    if np.linalg.det(corners.astype(np.float64)).sum() < 0:
        flipped = None if source.uv_triangles is None else source.uv_triangles[:, ::-1].copy()
        source = replace(source, triangles=source.triangles[:, ::-1].copy(), uv_triangles=flipped)
    axes = scipy.spatial.transform.Rotation.create_group("O").as_matrix().round()
    skin = Surface(source.mean * metres, source.triangles[source.parts[source.triangles[:, 0]] == Part.SKIN])
    found, distance = find_face(head, skin, axes, (1.0,))
    if distance > _WORST_FIT_M:
        raise WeightsError(f"{source.id}: its mean shape is not a face in metres, centimetres, millimetres or microns")
    # The model keeps its own idea of upright; only its axes are renamed.
    rotation = axes[np.einsum("nij,ij->n", axes, found.rotation).argmax()].T
    move, turn = Placement(metres, rotation, -rotation @ found.shift), Placement(metres, rotation, np.zeros(3))
    upright = replace(
        source,
        mean=move(source.mean),
        identity=source.identity @ (metres * rotation.T).astype(np.float32),
        landmarks_68=None if source.landmarks_68 is None else move(source.landmarks_68),
        expressions={name: turn(offsets) for name, offsets in source.expressions.items()},
    )
    return upright, Placement(found.scale, rotation @ found.rotation, np.zeros(3))


def _registered(head: HeadModel, source: SourceModel, start: Placement) -> np.ndarray:
    """The built-in vertices, in the shape of the model's mean."""
    mean, regions = head.mean.numpy(), head.regions
    skin = Surface(source.mean, source.triangles[source.parts[source.triangles[:, 0]] == Part.SKIN])
    normals, outer = (
        vertex_normals(mean, head.layout.triangles),
        (regions["skin"] > 0.5) & (regions["open_to_light"] > 0.5),
    )
    ids = np.union1d(face_vertices(head, 1500), np.flatnonzero(outer)[::5])
    ids = ids[np.linalg.norm(skin.closest(start(mean[ids]), normals[ids]).points - start(mean[ids]), axis=1) < 0.012]
    ids, basis = np.r_[ids, head.landmarks_68[36:]], head.identity_basis.numpy()
    pins = None if source.landmarks_68 is None else source.landmarks_68[36:]
    placement, identity, _ = settle(skin, mean[ids], normals[ids], start, 10, basis[:, ids], pins)
    return placement(mean + np.tensordot(identity, basis, 1))


class _Correspondence:
    """For each vertex of one mesh, a place on the same part of another. Both are (vertices, triangles, parts)."""

    def __init__(self, mine: tuple[np.ndarray, ...], theirs: tuple[np.ndarray, ...]) -> None:
        (points, own_triangles, parts), (vertices, triangles, their_parts) = mine, theirs
        normals, whole = vertex_normals(points, own_triangles), Surface(vertices, triangles)
        self.matches = whole.closest(points, normals)
        for part in np.intersect1d(parts, their_parts):
            # Where a model has no eyeballs, its skin runs on over the eyes.
            kinds = [part, *([Part.EYES] if part == Part.SKIN and Part.EYES not in parts else [])]
            faces, chosen = np.flatnonzero(np.isin(their_parts[triangles[:, 0]], kinds)), parts == part
            found = Surface(vertices, triangles[faces]).closest(points[chosen], normals[chosen])
            self.matches.faces[chosen] = faces[found.faces]
            for name in ("barycentric", "points", "normals"):
                getattr(self.matches, name)[chosen] = getattr(found, name)
        near = np.linalg.norm(self.matches.points - points, axis=1) < _MATCH_M
        self.matched = near & ((self.matches.normals * normals).sum(1) > 0.5) & np.isin(parts, their_parts)

        # A vertex with no counterpart follows the matched ones round it.
        known, places = np.flatnonzero(self.matched), np.c_[points, NORMAL_M * normals]
        distance, nearest = scipy.spatial.KDTree(places[known]).query(places, _NEIGHBOURS)
        weight = (distance + 1e-9) ** -2.0
        weight /= weight.sum(1, keepdims=True)
        starts = np.arange(0, weight.size + 1, _NEIGHBOURS)
        self.extension = csr_array((weight.ravel(), known[nearest].ravel(), starts), (len(points),) * 2)
        self.reader = self.extension @ whole.weights(self.matches)


def _layout(source: SourceModel, atlas: UVLayout, atlas_uv: np.ndarray) -> UVLayout:
    """The model's own layout or, if it has none, the places of its vertices in the built-in atlas."""
    if source.uv is not None and source.uv_triangles is not None:
        return UVLayout(source.id, source.triangles, source.uv.astype(np.float32), source.uv_triangles)
    torn, uv_triangles = across_seams(source.mean, source.triangles, atlas_uv), source.triangles.copy()
    uv_triangles[torn] = len(atlas_uv) + np.arange(3 * torn.sum()).reshape(-1, 3)
    uv = np.r_[atlas_uv, atlas_uv[source.triangles[torn, 0]].repeat(3, 0)]
    return UVLayout(f"{source.id}-on-{atlas.id}", source.triangles, uv, uv_triangles)


def adopt(source: SourceModel) -> HeadModel:
    """An ARKit expression that the model lacks is carried over from the built-in head."""
    head = load_builtin()
    source, start = _upright(source, head)
    parts = np.argmax([head.regions[part.name.lower()] for part in Part], 0)
    mean, theirs = _registered(head, source, start), (source.mean, source.triangles, source.parts)
    onto = _Correspondence((mean, head.layout.triangles, parts), theirs)
    outer = parts <= Part.EYES  # teeth and tongue are stand-ins, and keep their own form
    lift = ((onto.matches.points - mean) * onto.matches.normals).sum(1, keepdims=True) * onto.matches.normals
    mean = mean + outer[:, None] * (onto.extension @ lift)
    back = _Correspondence(theirs, (mean, head.layout.triangles, parts))

    expressions = head.expression_basis.numpy().copy()
    native = _apply(back.reader, expressions)
    native[np.linalg.norm(native, axis=2) < 1e-5] = 0
    for name, offsets in source.expressions.items():
        own = expressions[index := head.expression_names.index(name)]
        native[index], moved = offsets, onto.reader @ offsets
        strength = (moved[outer] * own[outer]).sum() / (own[outer] ** 2).sum()
        expressions[index] = np.where(outer[:, None], moved, strength * own)

    corners = head.layout.uv[head.layout.uv_triangles[back.matches.faces]]
    atlas_uv = np.einsum("vc,vcd->vd", back.matches.barycentric, corners).astype(np.float32)
    mesh = NativeMesh(
        _layout(source, head.layout, atlas_uv),
        source.mean.astype(np.float32),
        source.identity.astype(np.float32),
        native,
        None if source.uv is None else atlas_uv,
    )
    return replace(
        head,
        id=source.id,
        mean=torch.from_numpy(mean).float(),
        identity_basis=torch.from_numpy(_apply(onto.reader, source.identity)),
        expression_basis=torch.from_numpy(expressions),
        native=mesh,
    )
