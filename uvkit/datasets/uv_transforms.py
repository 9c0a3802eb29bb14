"""mmcv transforms that turn a complete window into a training sample. `WindowDataset` describes `img`."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from uvkit.datasets.augmenter import Augmenter
from uvkit.datasets.scenery import smooth_noise
from uvkit.datasets.simulation import Simulator, Viewpoint
from uvkit.geometry.membrane import picture_membrane
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import resize, shrink_weighted
from uvkit.geometry.window import BLACK, KEPT, SIZE
from uvkit.io.images import to_uint8
from uvkit.io.records import read_record
from uvkit.registry import TRANSFORMS

Results = dict[str, Any]
TRUTH, KNOWN, PARTIAL, VISIBILITY = np.s_[..., :3], np.s_[..., 3], np.s_[..., 4:7], np.s_[..., 7]
_YAW_STEP_DEG, _HEADS_PER_YAW = 5, 8
_PROFILE_DEG = 60

simulator = cache(Simulator)


@cache
def _viewpoint(step: int, number: int) -> Viewpoint:
    rng = np.random.default_rng([step, number])
    return simulator().viewpoint(rng, _YAW_STEP_DEG * (step + rng.uniform(-0.5, 0.5)), misfit=rng.uniform(0.3, 1.5))


def random_viewpoint(rng: np.random.Generator, yaw_deg: float) -> Viewpoint:
    """One of a few heads near this yaw, each of which is worked out once."""
    return _viewpoint(round(yaw_deg / _YAW_STEP_DEG), int(rng.integers(_HEADS_PER_YAW)))


@TRANSFORMS.register_module()
class RandomView(BaseTransform):
    """What a photo with the nose `yaw_deg` to the right would show; flip the sample for the other side.

    A `realistic` one is shaded, stretched and misaligned. Otherwise the truth is only masked, as in the paper.
    """

    def __init__(self, yaw_deg: tuple[float, float] = (0, 90), realistic: bool = True) -> None:
        self.yaw_deg, self.realistic = yaw_deg, realistic

    def transform(self, results: Results) -> Results:
        rng, stack = results["rng"], results["img"].copy()
        yaw_deg = rng.uniform(*self.yaw_deg)
        view = random_viewpoint(rng, yaw_deg)
        stack[VISIBILITY] = view.visibility
        if self.realistic:
            facing, lamp = (-view.normals[..., 2:]).clip(0, 1), rng.normal(0, rng.choice([0.05, 0.25]), 3)
            light = np.exp(view.normals @ lamp[:, None] + lamp[2]) * (0.25 + 0.75 * facing) ** rng.uniform(0, 0.8)
            light = light * (1 + (1 - facing) ** 2 * rng.normal(0, 0.05, 3))  # the rim reflects the room
            stack[PARTIAL] = view.photograph(stack[TRUTH], light.astype(np.float32), rng.uniform(0.25, 0.5))
            # The masks cut the rim of a real photo unevenly.
            stack[VISIBILITY] *= smoothstep(view.visibility + 0.08 * smooth_noise(rng, SIZE, 14)[..., 0], 0, 0.15)
        return results | {"img": stack, "yaw_deg": yaw_deg}


@TRANSFORMS.register_module()
class PhotoView(BaseTransform):
    """One of the photos that the map was blended from, as it unwraps on its own."""

    def transform(self, results: Results) -> Results:
        record = read_record(results["record"], "views", "yaws_deg")
        chosen = results["rng"].integers(len(record["views"]))
        stack = np.dstack([results["truth"], record["views"][chosen] / np.float32(255)])
        return results | {"img": stack, "yaw_deg": record["yaws_deg"][chosen]}


@TRANSFORMS.register_module()
class RandomOcclusion(BaseTransform):
    """A blob of the partial map is unseen, as behind hair, a hand or the photo's edge."""

    def transform(self, results: Results) -> Results:
        rng, stack = results["rng"], results["img"].copy()
        blobs = smooth_noise(rng, SIZE, int(rng.integers(3, 9)))[..., 0]
        stack[VISIBILITY] *= ((np.quantile(blobs[::8, ::8], rng.uniform(0.65, 0.95)) - blobs) * 20).clip(0, 1)
        return results | {"img": stack}


@TRANSFORMS.register_module()
class MatchLight(BaseTransform):
    """Give the truth the light that the photo has where it faces the camera.

    Skin also darkens as it turns from the camera. A complete map does not, so a generator learns to undo that.
    """

    def transform(self, results: Results) -> Results:
        stack = results["img"].copy()
        small = resize(stack, (32, 32))
        seen, truth = np.log(small[PARTIAL] + BLACK), np.log(small[TRUTH] + BLACK)
        gain, whole = seen - truth, resize(np.float32(1) * (stack[VISIBILITY] > KEPT[0]), (32, 32)) > 0.95
        # From a profile, nothing tells that the far side had another light, so the truth's is taken out.
        twin = seen[:, ::-1] - truth if abs(results["yaw_deg"]) > _PROFILE_DEG else gain[:, ::-1]
        sure = whole * smoothstep(small[VISIBILITY], 0.7, 0.9) * (np.abs(gain).max(2) < 0.8)
        borrowed = sure[:, ::-1] * (1 - sure) * small[KNOWN] * (np.abs(twin - gain[:, ::-1]).max(2) < 0.7)
        both = (gain * sure[..., None] + twin * borrowed[..., None]) / (sure + borrowed + 1e-6)[..., None]
        gain = cv2.GaussianBlur(picture_membrane(*shrink_weighted(both, sure + borrowed, (8, 8))), (0, 0), 0.7)
        gain = resize(np.exp(cv2.resize(gain, (32, 32), interpolation=cv2.INTER_CUBIC)), (SIZE, SIZE))
        stack[TRUTH] = ((stack[TRUTH] + BLACK) * gain - BLACK).clip(0, 1)
        return results | {"img": stack}


@TRANSFORMS.register_module()
class Recolour(BaseTransform):
    """albumentations' colour transforms, the same on the truth and on the partial map."""

    def __init__(self, augment: list[dict[str, Any]]) -> None:
        self.augment = Augmenter(augment)

    def transform(self, results: Results) -> Results:
        stack = results["img"].copy()
        both = self.augment(results["rng"], to_uint8(np.vstack([stack[TRUTH], stack[PARTIAL]])))
        stack[TRUTH], stack[PARTIAL] = np.vsplit(both / np.float32(255), 2)
        return results | {"img": stack}
