"""From a photo to textured heads."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import torch

from uvkit import registry
from uvkit.errors import ConfigError, NoFaceError
from uvkit.geometry.transfer import Transfer
from uvkit.interfaces import Completer, Detector, Fitter, HeadModel, Landmarker, Renderer
from uvkit.io.images import to_uint8
from uvkit.pipelines.delight import Delighter
from uvkit.pipelines.engines import Engines
from uvkit.pipelines.unwrap import Unwrapper
from uvkit.plugins import build
from uvkit.structures import Detections, Landmarks, NativeMesh, Observation, Photo, Rig, TexturedHead, TexturedMesh

TEXTURE_SIZES = range(128, 4097)
STAGES = ("detector", "landmarker", "fitter", "completer")
_SURE_SCORE = 0.8


def _covers(face: Landmarks, detection: Detections) -> bool:
    centre = detection.boxes.view(2, 2).mean(0).tolist()
    return cv2.pointPolygonTest(cv2.convexHull(face.points[0].numpy()), centre, measureDist=False) > 0


class ReconstructionPipeline:
    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        detector: Detector,
        landmarker: Landmarker,
        fitter: Fitter,
        completer: Completer,
        texture_size: int,
        min_face_px: float,
        min_confidence: float,
        engines: Engines | None = None,
        delight: bool = False,
    ) -> None:
        if texture_size not in TEXTURE_SIZES:
            raise ConfigError(f"the texture size must be {TEXTURE_SIZES[0]} to {TEXTURE_SIZES[-1]}, not {texture_size}")
        self.head_model, self.renderer, self.unwrap = head_model, renderer, Unwrapper(head_model, renderer)
        self.detector, self.landmarker, self.fitter, self.completer = detector, landmarker, fitter, completer
        self.texture_size, self.min_face_px, self.min_confidence = texture_size, min_face_px, min_confidence
        self.engines = engines or Engines(None, head_model.layout.id)
        self.delight = Delighter(head_model, renderer) if delight else None
        self.offsets = head_model.expression_basis.numpy()  # one array for every head, so that it is encoded once
        self.transfer = lru_cache(1)(lambda native: Transfer(renderer, native, texture_size))

    @classmethod
    def from_config(cls, config: Mapping[str, Any], device: torch.device) -> "ReconstructionPipeline":
        """Build each stage that `configs/pipelines/default.py` names. Networks go to `device`."""
        settings = ("texture_size", "min_face_px", "min_confidence")
        if missing := [key for key in ("head_model", "renderer", *STAGES, *settings) if key not in config]:
            raise ConfigError(
                f"the config lacks {', '.join(missing)}; start it with _base_ = 'uvkit::pipelines/default.py'"
            )
        shared = {
            key: build(registry.COMPONENTS[f"{key}s"], config[key], device=device) for key in ("head_model", "renderer")
        }
        engines, built = Engines(config.get("engine"), shared["head_model"].layout.id), {}
        for key in STAGES:
            built[key] = engines.build(key, config[key], device, **shared)
        return cls(
            **shared,
            **built,
            **{key: config[key] for key in settings},
            engines=engines,
            delight=config.get("delight", False),
        )

    @torch.no_grad()
    def find_faces(self, photo: Photo, every: bool = False) -> list[Landmarks]:
        """The faces that the landmarker confirms, largest first. Far smaller ones may be missing, unless `every`."""
        faces: list[Landmarks] = []
        too_small = 0.0
        for detection in self.detector(photo) if every else self.detector.prominent(photo):
            side = (detection.boxes[0, 2:] - detection.boxes[0, :2]).max().item()
            if side < self.min_face_px and (faces or too_small):
                break
            # A doubtful face in the middle of a head is its ear.
            if detection.scores < _SURE_SCORE and any(_covers(face, detection) for face in faces):
                continue
            landmarks = self.landmarker(photo, detection)
            repeated = any((landmarks.points - face.points).norm(dim=2).median() < 0.4 * side for face in faces)
            if landmarks.confidence < self.min_confidence or repeated:
                continue
            if side < self.min_face_px:
                too_small = side
            else:
                faces.append(landmarks)
        if not faces and not every:  # what looked like a large face was none, and may have hidden a small one
            return self.find_faces(photo, every=True)
        if not faces and too_small:
            raise NoFaceError(
                f"{photo.name}: the face is {too_small:.0f} px tall, and at least {self.min_face_px} are needed"
            )
        if not faces:
            raise NoFaceError(f"{photo.name}: no face was found")
        return faces

    def __call__(self, photo: Photo, all_faces: bool = False, seed: int = 0) -> Iterator[TexturedHead]:
        """The largest face's head, or every face's, one at a time."""
        faces = self.find_faces(photo, all_faces)
        for landmarks in faces if all_faces else faces[:1]:
            yield self._head(photo, landmarks, seed, len(faces))

    @torch.no_grad()
    def _head(self, photo: Photo, landmarks: Landmarks, seed: int, faces_in_photo: int) -> TexturedHead:
        fit = self.fitter(photo, landmarks)
        partial = self.unwrap(photo, fit, landmarks.masks, self.texture_size)
        return self.finish(Observation(partial, fit, photo), seed, faces_in_photo)

    @torch.no_grad()
    def finish(self, observation: Observation, seed: int, faces_in_photo: int) -> TexturedHead:
        """The head of one observed face."""
        model, partial, fit, photo = self.head_model, observation.partial, observation.fit, observation.photo
        if not partial.visibility.max() > 0:
            raise NoFaceError(f"{photo.name}: none of the face can be used; it is transparent or masked out")
        full = self.completer(observation, seed=seed)
        if full.layout_id != model.layout.id:
            raise ConfigError(
                f"the completer works in UV layout {full.layout_id}, and the head model in {model.layout.id}"
            )
        colours = full.texture[0].permute(1, 2, 0).numpy(force=True)
        texture = to_uint8(self.delight(colours, observation) if self.delight else colours)
        rig = Rig(
            model.shape(fit.identity)[0].numpy(),
            self.offsets,
            fit.expression[0].numpy(),
            model.expression_names,
        )
        mesh = TexturedMesh(model.layout, fit.vertices[0].numpy(), texture)
        head = TexturedHead(
            mesh, rig, to_uint8(partial.visibility[0, 0].numpy()), fit, model.id, faces_in_photo, lit=bool(self.delight)
        )
        return head if model.native is None else self._on_native_mesh(head, model.native)

    def _on_native_mesh(self, head: TexturedHead, native: NativeMesh) -> TexturedHead:
        neutral = native.mean + np.tensordot(head.fit.identity[0].numpy(), native.identity_basis, 1)
        vertices = neutral + np.tensordot(head.rig.weights, native.expression_basis, 1)
        transfer = self.transfer(native)
        return replace(
            head,
            mesh=TexturedMesh(native.layout, vertices, transfer(head.mesh.texture)),
            rig=replace(head.rig, neutral=neutral, offsets=native.expression_basis),
            visibility=transfer(head.visibility),
            fit=replace(head.fit, vertices=torch.from_numpy(vertices)[None]),
        )
