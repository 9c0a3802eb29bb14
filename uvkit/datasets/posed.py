"""Labelled pictures of one head: photos, and renders of the head model wearing real textures."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from uvkit.datasets.blinks import EYES, paint_shut
from uvkit.datasets.scenery import log_uniform
from uvkit.errors import InputError
from uvkit.geometry import crops
from uvkit.geometry.camera import orbit_camera, project, warp_camera
from uvkit.geometry.mesh import smoothstep, vertex_normals
from uvkit.geometry.sampling import resize, sample
from uvkit.geometry.shading import interpolate, sample_texture
from uvkit.interfaces import HeadModel
from uvkit.io.records import list_records, read_record
from uvkit.renderers import CPURenderer
from uvkit.structures import Camera

_SPAN_M = (0.2, 0.37)  # what a crop covers: from the face alone to the whole head
_SUPERSAMPLING = 1.5
_BLINK_SHARE = 0.2
_TURNED_COSINE, _TURNED_COPIES = 0.77, 3
# Expressions that renders add, each as its share of renders and the targets that it moves.
_EXPRESSIONS = (
    (0.12, ("eyeBlinkLeft", "eyeBlinkRight")),
    (0.06, ("eyeBlinkLeft",)),
    (0.06, ("eyeBlinkRight",)),
    (0.2, ("jawOpen",)),
    (0.1, ("mouthSmileLeft", "mouthSmileRight", "mouthUpperUpLeft", "mouthUpperUpRight")),
    (0.05, ("mouthPucker",)),
    (0.08, ("browInnerUp", "browOuterUpLeft", "browOuterUpRight")),
    (0.1, ("eyeLookInLeft", "eyeLookOutRight")),
    (0.1, ("eyeLookOutLeft", "eyeLookInRight")),
)


@dataclass
class PosedHead:
    picture: np.ndarray  # (S, S, 4) in 8 bits: colours, and where the photo has any
    layers: np.ndarray  # (S, S, 4) in 8 bits: skin, hair, how sure those are, and the person
    points: np.ndarray  # (L, 2)
    weight: np.ndarray  # (L,): how far each point's label is to be believed
    mm_per_px: float
    plain: bool  # whether the background is a wall or nothing, which asks to be replaced


class Source:
    """Records of one kind, drawn so that `studio_share` of them are of the multi-view sitters."""

    def __init__(self, folder: Path, head: HeadModel, ids: np.ndarray, size: int, studio_share: float) -> None:
        self.head, self.ids, self.size, self.studio_share = head, ids, size, studio_share
        paths = list_records(folder)
        whole = [bool(read_record(path, "whole_head")["whole_head"]) for path in paths]
        self.groups = [
            [path for path, flag in zip(paths, whole, strict=True) if flag == wanted] or paths
            for wanted in (False, True)
        ]
        regions = {name: values[ids] for name, values in head.regions.items()}
        self.face = np.maximum(regions["face"] * (1 - regions["scalp"]), regions["eyes"])
        self.whole_head_weight = np.maximum(np.maximum(self.face, 0.7 * regions["ears"]), 0.3)
        self.normals = vertex_normals(head.mean.numpy(), head.layout.triangles)
        self.fine = np.maximum(regions["lids"], regions["lips"]) > 0.3

    def draw(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        group = self.groups[int(rng.random() < self.studio_share)]
        return read_record(group[rng.integers(len(group))])

    def framing(
        self, rng: np.random.Generator, points: np.ndarray, px_per_metre: float, roll_deg: float, detail: bool
    ) -> np.ndarray:
        """A random crop, centred on the face when it is close and on the head when it is wide.

        A `detail` is too close to be a face: an ear, an eye, the neck or some hair.
        """
        if detail:
            centre = points[rng.choice(np.flatnonzero(self.face < rng.choice([0.5, 0.5, 2])))]
            return crops.crop_affine(centre, rng.uniform(0.06, 0.13) * px_per_metre, self.size, rng.uniform(0, 360))
        span = log_uniform(rng, *_SPAN_M)
        face, whole = ((part.min(0) + part.max(0)) / 2 for part in (points[self.face > 0.9], points))
        centre = face + (whole - face) * rng.random() * smoothstep(np.array(span), 0.22, 0.3)
        centre += rng.normal(0, 0.035 * span * px_per_metre, 2)
        return crops.crop_affine(centre, span * px_per_metre, self.size, roll_deg)

    def weights(self, camera: Camera, whole_head: bool) -> np.ndarray:
        """Points on the far side count for half. Normals at lids and lips point anywhere, so those go by position."""
        outward = np.where(self.fine[:, None], self.head.mean[self.ids].numpy() * [15, 0, 10], self.normals[self.ids])
        near = outward @ camera.R[0, 2].numpy() < 0.2
        return np.where(near, 1, 0.5) * (self.whole_head_weight if whole_head else np.maximum(self.face, 0.04))


class Photos(Source):
    def __init__(self, folder: Path, head: HeadModel, ids: np.ndarray, size: int, studio_share: float) -> None:
        super().__init__(folder, head, ids, size, studio_share)
        if (made_for := str(read_record(self.groups[0][0], "head_model_id")["head_model_id"])) != head.id:
            raise InputError(f"{folder}: was labelled with the head model {made_for}, not {head.id}; prepare it again")
        # Turned heads outside the studio are scarce, so each is drawn more often.
        turned = [path for path in self.groups[0] if read_record(path, "R")["R"][2, 2] > -_TURNED_COSINE]
        self.groups[0] = self.groups[0] + _TURNED_COPIES * turned
        self.basis = torch.cat([head.identity_basis[:, ids], head.expression_basis[:, ids]])

    def _shape(self, record: dict[str, np.ndarray]) -> torch.Tensor:
        coefficients = torch.from_numpy(np.r_[record["identity"], record["expression"]])
        return self.head.mean[self.ids] + torch.tensordot(coefficients, self.basis, 1)

    def _points(self, record: dict[str, np.ndarray], camera: Camera) -> np.ndarray:
        return project(self._shape(record)[None], camera)[0, :, :2].numpy()

    def _blink(
        self,
        rng: np.random.Generator,
        record: dict[str, np.ndarray],
        camera: Camera,
        opened: np.ndarray,
        px_per_mm: float,
    ) -> np.ndarray:
        """Shut one eye or both in the record, and return its new points. An eye that is turned away needs no paint."""
        names, turn = self.head.expression_names, -record["R"][2, 0]  # positive shows the person's left
        chosen = list(EYES) if rng.random() < 0.5 or abs(turn) > 0.7 else [list(EYES)[rng.integers(2)]]
        shape = self._shape(record)
        for name in chosen:
            lids, blink = shape[EYES[name], 1], self.head.expression_basis[names.index(name), self.ids[EYES[name]], 1]
            record["expression"][names.index(name)] -= (lids[1:3] - lids[4:]).sum() / (blink[1:3] - blink[4:]).sum()
        shut = self._points(record, camera)
        for name in chosen:
            if turn * (1 if name.endswith("Left") else -1) > -0.85:
                colours = np.ascontiguousarray(record["picture"][..., :3])
                record["picture"][..., :3] = paint_shut(rng, colours, opened[EYES[name]], shut[EYES[name]], px_per_mm)
        return shut

    def __call__(self, rng: np.random.Generator, roll_deg: float, detail: bool) -> PosedHead:
        record = self.draw(rng)
        camera = Camera(*(torch.from_numpy(record[name])[None] for name in ("K", "R", "t")))
        px_per_metre = record["K"][0, 0] / record["t"][2]
        points = self._points(record, camera)
        if rng.random() < _BLINK_SHARE:
            points = self._blink(rng, record, camera, points, px_per_metre / 1000)
        affine = self.framing(rng, points, px_per_metre, roll_deg, detail)
        # A gentle warp makes each photo many slightly different faces.
        warp = cv2.resize(
            rng.normal(0, 0.008 * self.size, (4, 4, 2)).astype(np.float32),
            (self.size,) * 2,
            interpolation=cv2.INTER_CUBIC,
        )
        picture, layers = (
            sample(crops.crop(record[name], affine, self.size, 0), warp, order=cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP)
            for name in ("picture", "layers")
        )
        points = moved = crops.transform(affine, points)
        for _ in range(3):
            moved = points - sample(warp, moved)
        whole_head = bool(record["whole_head"])
        mm_per_px = 1000 / px_per_metre / crops.scale_of(affine)
        return PosedHead(picture, layers, moved, self.weights(camera, whole_head), mm_per_px, plain=whole_head)


class Renders(Source):
    def _shape(self, rng: np.random.Generator, record: dict[str, np.ndarray]) -> np.ndarray:
        identity = 0.75 * record["identity"] + rng.normal(0, 0.55, len(record["identity"]))
        expression = record["expression"].copy()
        for share, names in _EXPRESSIONS:
            if rng.random() < share:
                strength = min(1, rng.uniform(0.4, 1.6)) if "Blink" in names[0] else rng.uniform(0.1, 0.8)
                expression[[self.head.expression_names.index(name) for name in names]] = strength
        return self.head.shape(torch.from_numpy(identity).float()[None], torch.from_numpy(expression)[None])[0].numpy()

    def __call__(self, rng: np.random.Generator, roll_deg: float, detail: bool) -> PosedHead:
        record, layout = self.draw(rng), self.head.layout
        vertices, texture = self._shape(rng, record), record["texture"]
        yaw = (
            rng.choice([-1, 1]) * rng.uniform(0, 100)
            if rng.random() < 0.6
            else rng.choice([-1, 1]) * rng.uniform(50, 100)
        )
        pose = torch.tensor([[yaw, np.clip(rng.normal(0, rng.choice([12, 12, 32])), -65, 65), 0]])
        camera = orbit_camera(pose, 1000, span_m=1, distance_m=log_uniform(rng, 0.4, 4))
        points = project(torch.from_numpy(vertices[self.ids])[None], camera)[0, :, :2].numpy()
        affine = self.framing(rng, points, 1000, roll_deg, detail)

        # Hair stands off the skull, and the neck runs on below the model's edge.
        regions, normals = self.head.regions, vertex_normals(vertices, layout.triangles)
        hairy = texture[: len(texture) // 8, :, 3].mean() / 255
        waves = 1 + 0.3 * np.sin(vertices @ rng.normal(0, 30, 3).astype(np.float32))
        lift = hairy * rng.uniform(0, 0.022) * regions["scalp"] ** 4 * waves
        drawn = vertices + lift[:, None] * self.normals
        drawn[:, 1] -= rng.uniform(0, 0.06) * smoothstep(self.head.mean[:, 1].numpy(), -0.125, -0.15) * regions["neck"]

        large = round(self.size * _SUPERSAMPLING)
        close = warp_camera(
            camera, torch.from_numpy(crops.compose(crops.scaling(*[large / self.size] * 2), affine))[None]
        )
        fragments = CPURenderer().rasterise(
            project(torch.from_numpy(drawn).float()[None], close), layout.triangles, (large, large)
        )
        lamp = (rng.normal(0, 1, 3) + np.array([0, -0.5, -0.8])) @ camera.R[0].numpy()
        contrast = rng.uniform(0.1, 0.75)
        shade = 1 - 0.8 * contrast + 1.2 * contrast * (normals @ (lamp / np.linalg.norm(lamp))).clip(0)
        light = interpolate(fragments, layout.triangles, shade[:, None])
        colours = sample_texture(fragments, layout, texture)
        cover = (fragments.face[0].numpy() >= 0).astype(np.float32)
        lit = colours * cv2.merge([light, light, light, cover])
        lit, cover = (resize(part, (self.size, self.size)) for part in (lit, cover))
        rgb, hair, cover = lit[..., :3], lit[..., 3:], cover[..., None]
        full = np.full_like(cover, 255)
        picture = np.dstack([rgb / np.maximum(cover, 1e-3), full]).clip(0, 255).astype(np.uint8)
        layers = np.dstack([255 * cover - hair, hair, full, 255 * cover]).clip(0, 255).astype(np.uint8)
        return PosedHead(
            picture,
            layers,
            crops.transform(affine, points),
            self.weights(camera, True),
            1 / crops.scale_of(affine),
            True,
        )
