"""The second step: fit the head model to each crop, and store the fit, the masks and a whole texture."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from uvkit.completers import MirrorCompleter
from uvkit.fitters import OutlineFitter
from uvkit.fitters.gauss_newton import Solver
from uvkit.fitters.priors import Priors
from uvkit.geometry import crops
from uvkit.geometry.camera import pose_deg, warp_camera
from uvkit.geometry.view import view_of
from uvkit.head_models import load_builtin
from uvkit.io.images import to_uint8
from uvkit.io.records import list_records, read_record, write_record
from uvkit.labelling.crops import PORTRAIT_SIZE
from uvkit.labelling.ears import EarFinder
from uvkit.labelling.masks import head_masks, studio_matte
from uvkit.labelling.studio import MOODS, VIEWS, Sitter
from uvkit.labelling.teacher_points import Crop, FaceMeshMap, millimetre_px, sparse_targets
from uvkit.landmarkers import DenseLandmarker
from uvkit.pipelines.fusion import Fuser
from uvkit.pipelines.unwrap import Unwrapper
from uvkit.renderers import CPURenderer
from uvkit.structures import Detections, Fit, Masks, Observation, PartialUV, Photo
from uvkit.teachers.onnx import OPENSEEFACE_IBUG

_TEXTURE_SIZE = 384
_CALIBRATION_PHOTOS = 200
_EAR_SITTERS = 10
_PORTRAIT_YAW_DEG = 42  # beyond this the face mesh teacher is not to be believed
_TEXTURE_YAW_DEG = 25
_TEACHERS_DISAGREE_MM = 5.5
_SURE_SIGMA_MM = 2.6


def _is_studio(path: Path) -> bool:
    return path.name.startswith("london-")


class Labeller:
    def __init__(self, root: Path) -> None:
        self.root, self.head, self.renderer = root, load_builtin(), CPURenderer()
        self.solver = Solver(self.head, Priors())
        self.unwrap, self.complete = Unwrapper(self.head, self.renderer), MirrorCompleter(self.head, self.renderer)
        self.fuse = Fuser(self.head, self.renderer, _TEXTURE_SIZE)
        paths = [
            path for path in list_records(root / "crops" / "train") if not _is_studio(path) or "front" in path.stem
        ]
        sample = [read_record(path) for path in paths[:: max(1, len(paths) // _CALIBRATION_PHOTOS)]]
        self.mesh_map = FaceMeshMap.calibrate(
            self.solver, self.renderer, [c for c in sample if c["mesh_presence"] > 0.95]
        )

    def _target(self, kind: str, path: Path) -> Path:
        return self.root / kind / path.parent.name / path.name

    def _unlabelled(self, split: str) -> list[Path]:
        paths = list_records(self.root / "crops" / split)
        return [path for path in paths if not _is_studio(path) and not self._target("labels", path).exists()]

    def portraits(self, split: str) -> None:
        """Label single photos by the face mesh teacher, where the other teacher agrees with it."""
        for path in tqdm(self._unlabelled(split), f"{split} portraits"):
            if (crop := read_record(path))["mesh_presence"] < 0.9:
                continue
            targets, sparse = self.mesh_map.targets([crop]), sparse_targets(self.solver, [crop], 1)
            fit = self.solver.refine(self.solver.start(targets), targets, 6).as_fit(self.head)
            disagreement = (fit.landmarks_68[:, OPENSEEFACE_IBUG] - sparse.points)[:, 27:].norm(dim=2) / millimetre_px(
                [crop]
            )
            yaw = pose_deg(fit.camera)[0, 0].abs()
            if yaw < _PORTRAIT_YAW_DEG and disagreement.mean() < _TEACHERS_DISAGREE_MM:
                masks = self.write_label(path, crop, fit, whole_head=False)
                if yaw < _TEXTURE_YAW_DEG and split == "train":
                    self._write_texture(path, [crop], fit, [masks])

    def hard_portraits(self, weights: Path) -> None:
        """Label the turned and covered faces that the teachers gave up on, where our own network is sure of them."""
        landmarker, fitter = DenseLandmarker(self.head, weights), OutlineFitter(self.head, self.renderer)
        for path in tqdm(self._unlabelled("train"), "hard portraits"):
            crop = read_record(path)
            photo = Photo(crop["picture"], usable=crop["inside"] == 255)
            landmarks = landmarker(photo, Detections(torch.from_numpy(crop["box"])[None], torch.ones(1)))
            sigma_mm = landmarks.sigma_px[:, landmarker.face].median() / millimetre_px([crop])
            if landmarks.confidence > 0.9 and sigma_mm < _SURE_SIGMA_MM:
                self.write_label(path, crop, fitter(photo, landmarks), whole_head=False)

    def _sitter(self, paths: list[Path]) -> Sitter:
        records = [read_record(path) for path in paths]
        sitter = Sitter(self.head, self.renderer, self.mesh_map, [c | {"person": studio_matte(c)} for c in records])
        sitter.align((0.03, 0.016))
        return sitter

    def _people(self, split: str) -> list[list[Path]]:
        folder = self.root / "crops" / split
        names = groupby(filter(_is_studio, list_records(folder)), lambda path: path.stem.rpartition("-")[0])
        people = [[folder / f"{name}-{mood}_{view}.npz" for mood in MOODS for view in VIEWS] for name, _ in names]
        return [paths for paths in people if all(path.exists() for path in paths)]

    def studio(self) -> None:
        """Label all ten photos of each London sitter by one joint fit."""
        people = self._people("train")
        ears = EarFinder(
            self.head, [pair for paths in people[:_EAR_SITTERS] for pair in self._sitter(paths).profiles()]
        )
        for paths in tqdm(people + self._people("val"), "studio"):
            if self._target("textures", paths[len(VIEWS)]).exists():
                continue
            sitter = self._sitter(paths)
            sitter.pin_ears(ears)
            sitter.align((0.014, 0.009, 0.006))
            fits = sitter.state.as_fit(self.head, torch.ones(len(paths)))
            masks = [self.write_label(*row, whole_head=True) for row in zip(paths, sitter.crops, fits, strict=True)]
            for first in range(0, len(paths), len(VIEWS)):
                mood = slice(first, first + len(VIEWS))
                self._write_texture(paths[first], sitter.crops[mood], fits[mood], masks[mood])

    def write_label(self, path: Path, crop: Crop, fit: Fit, whole_head: bool) -> Masks:
        """`whole_head` says that the ears, neck and skull were measured too, not guessed from the face."""
        view = view_of(
            self.renderer, fit.vertices[0].numpy(), self.head.layout.triangles, fit.camera, crop["hair"].shape
        )
        skin, hair, sure = head_masks(self.head, crop, view)
        shrink = crops.scaling(*[PORTRAIT_SIZE / len(skin)] * 2)
        layers = np.dstack([to_uint8(skin), to_uint8(hair), to_uint8(sure), crop["person"]])
        camera = warp_camera(fit.camera, torch.from_numpy(shrink)[None])
        write_record(
            self._target("labels", path),
            picture=crops.crop(np.dstack([crop["picture"], crop["inside"]]), shrink, PORTRAIT_SIZE),
            layers=crops.crop(layers, shrink, PORTRAIT_SIZE),
            whole_head=whole_head,
            head_model_id=self.head.id,
            **{name: getattr(camera, name)[0].numpy() for name in ("K", "R", "t")},
            **{name: getattr(fit, name)[0].numpy() for name in ("identity", "expression")},
        )
        return Masks(torch.from_numpy(skin)[None], torch.from_numpy(hair)[None], torch.eye(2, 3)[None])

    def _write_texture(self, path: Path, views: list[Crop], fits: Fit, masks: list[Masks]) -> None:
        """Fuse the views, with hair as a fourth channel."""
        photos = [Photo(crop["picture"], usable=crop["inside"] == 255) for crop in views]
        maps = [self.unwrap(*row, _TEXTURE_SIZE) for row in zip(photos, fits, masks, strict=True)]
        fused = self.fuse(PartialUV.cat(maps))
        assert fused.hair is not None
        texture, hair = (
            self.complete(Observation(replace(fused, texture=channels), fits[0], photos[0]), seed=0).texture[0]
            for channels in (fused.texture, fused.hair.expand(-1, 3, -1, -1))
        )
        write_record(
            self._target("textures", path),
            texture=to_uint8(torch.cat([texture, hair[:1]]).permute(1, 2, 0).numpy()),
            whole_head=len(views) > 1,
            **{name: getattr(fits, name)[0].numpy() for name in ("identity", "expression")},
        )
