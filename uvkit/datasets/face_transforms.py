"""mmcv transforms from a `face` to a recogniser's training crop, `img`, in 8 bits."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from uvkit.datasets.augmenter import Augmenter
from uvkit.datasets.scenery import relight, smooth_noise
from uvkit.errors import ConfigError
from uvkit.geometry import crops
from uvkit.geometry.alignment import BACKGROUND, aligned_photo
from uvkit.geometry.camera import pose_deg
from uvkit.geometry.view import view_of
from uvkit.pipelines.poses import PoseSynthesiser
from uvkit.registry import TRANSFORMS
from uvkit.renderers import CPURenderer
from uvkit.structures import Box

Results = dict[str, Any]
_FRONTAL_DEG = 10


@TRANSFORMS.register_module()
class RandomPose(BaseTransform):
    """With probability `prob`, turn the head further from frontal, up to `most_yaw_deg`, for `FaceCrop` to render.

    A frontal face turns either way, and any other only shows more of the side that the photo saw.
    """

    def __init__(self, prob: float = 0.5, most_yaw_deg: float = 90, pitch_sigma_deg: float = 6) -> None:
        self.prob, self.most_yaw_deg, self.pitch_sigma_deg = prob, most_yaw_deg, pitch_sigma_deg

    def transform(self, results: Results) -> Results:
        rng, face = results["rng"], results["face"]
        if face.texture is None:
            raise ConfigError("RandomPose needs a dataset with heads=True")
        yaw, pitch, _ = pose_deg(face.fit.camera)[0].tolist()
        if rng.random() >= self.prob or abs(yaw) >= self.most_yaw_deg:
            return results
        side = rng.choice([-1, 1]) if abs(yaw) < _FRONTAL_DEG else np.sign(yaw)
        turned = side * rng.uniform(abs(yaw), self.most_yaw_deg), pitch / 2 + rng.normal(0, self.pitch_sigma_deg), 0
        return results | {"pose_deg": tuple(map(float, turned))}


@TRANSFORMS.register_module()
class CutOut(BaseTransform):
    """Whatever of the photo lies outside the head turns the grey of a render's background."""

    def transform(self, results: Results) -> Results:
        face, triangles = results["face"], results["head_model"].layout.triangles
        if "pose_deg" in results:
            return results
        view = view_of(CPURenderer(), face.fit.vertices[0].numpy(), triangles, face.fit.camera, face.picture.shape[:2])
        picture = cv2.copyTo(face.picture, view.covered.view(np.uint8), np.full_like(face.picture, BACKGROUND))
        return results | {"face": replace(face, picture=picture)}


@TRANSFORMS.register_module()
class FaceCrop(BaseTransform):
    """The photo, or the head at the pose that `RandomPose` chose, cropped for a recogniser of that `size` and `box`.

    The box "ffhq" is a face generator's crop.

    `jitter` is the spread of the crop's place and scale, as a share of its side. `plain` is the share of renders that
    stand on the grey that matchers use; the others stand on blotches of colour.
    """

    def __init__(self, size: int = 112, box: Any = None, jitter: float = 0, plain: float = 1) -> None:
        self.size, self.box, self.jitter, self.plain = size, Box(**box) if isinstance(box, dict) else box, jitter, plain

    def transform(self, results: Results) -> Results:
        rng, size = results["rng"], self.size
        x, y, zoom, roll = rng.normal(0, self.jitter, 4)
        jitter = crops.crop_affine((size - 1) / 2 + size * np.array([x, y]), size * np.exp(zoom), size, 100 * roll)
        if "pose_deg" not in results:
            return results | {"img": aligned_photo(results["face"], size, self.box, jitter)}
        background = None
        if rng.random() >= self.plain:
            blotches = smooth_noise(rng, size, int(rng.integers(2, 16))) * rng.uniform(0, 60, 3).astype(np.float32)
            background = (
                (blotches + np.float32(rng.uniform(0, 230) + rng.normal(0, 25, 3))).clip(0, 255).astype(np.uint8)
            )
        synthesise = PoseSynthesiser(results["head_model"], CPURenderer())
        return results | {"img": synthesise(results["face"], results["pose_deg"], size, self.box, jitter, background)}


@TRANSFORMS.register_module()
class Degrade(BaseTransform):
    """Uneven light with probability `shade`, and then albumentations' transforms."""

    def __init__(self, augment: list[dict[str, Any]], shade: float = 0.5) -> None:
        self.augment, self.shade = Augmenter(augment), shade

    def transform(self, results: Results) -> Results:
        rng, picture = results["rng"], results["img"]
        return results | {"img": self.augment(rng, relight(rng, picture) if rng.random() < self.shade else picture)}
