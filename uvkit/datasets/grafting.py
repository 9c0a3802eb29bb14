"""Real views for portraits, which have only the one."""

from functools import cache

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from uvkit.datasets.uv_maps import read_truth
from uvkit.datasets.uv_transforms import Results, random_viewpoint, simulator
from uvkit.errors import ConfigError
from uvkit.geometry import window
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.sampling import blur_weighted, resize, shrink_weighted
from uvkit.io.records import read_record
from uvkit.registry import TRANSFORMS

_EVEN = np.ones((1, 1, 1), np.float32)


@cache
def _front() -> np.ndarray:
    """(256, 256, 1): 1 on what every portrait shows, fading to 0 at the hairline, the cheeks and the jaw."""
    head, atlas = simulator().head, simulator().unwrap.atlas(window.ATLAS_SIZE)
    _, y, z = head.mean.numpy().T
    brow, chin = y[head.landmarks_68[[19, 8]]]
    front = (
        smoothstep(z, 0.045, 0.065)
        * smoothstep(y, brow + 0.04, brow + 0.015)
        * smoothstep(y, chin - 0.005, chin + 0.01)
    )
    return cv2.GaussianBlur(window.cut(atlas.spread(front)), (0, 0), 4)[..., None]


def _smoothed(values: np.ndarray, weight: np.ndarray, side: int) -> np.ndarray:
    """Values (256, 256, 3), where they have weight, blurred by a cell of a grid of `side`²."""
    return resize(blur_weighted(*shrink_weighted(values, weight, (side, side)), 0.8)[0], values.shape)


@TRANSFORMS.register_module()
class BorrowedView(BaseTransform):
    """The map's face is set into one of the dataset's `hosts`, and shown as a photo of that host showed theirs.

    A simulated view lacks what turning does to a face: highlights move, lashes and lips overlap, the rim reflects the
    room. The host's photo, over the host's map, is that change. It is at least `least_yaw_deg` from frontal.
    """

    def __init__(self, least_yaw_deg: float = 60) -> None:
        self.least_yaw_deg = least_yaw_deg

    def transform(self, results: Results) -> Results:
        rng, front = results["rng"], _front()
        views = [view for view in results.get("hosts", ()) if abs(view[2]) >= self.least_yaw_deg]
        if not views:
            raise ConfigError(f"BorrowedView needs the dataset's hosts to have a photo at {self.least_yaw_deg} degrees")
        path, number, yaw_deg = views[rng.integers(len(views))]
        host, view = read_truth(path), read_record(path, "views")["views"][number] / np.float32(255)
        if yaw_deg < 0:
            host, view = cv2.flip(host, 1), cv2.flip(view, 1)
        own, seen = results["img"][..., :4], view[..., 3]
        logs, hosts, photo = (np.log(maps[..., :3] + window.BLACK) for maps in (own, host, view))
        # The face keeps its tone and its features, and takes the host's light.
        sure = front[..., 0] * own[..., 3] * host[..., 3] + 1e-6
        tone = shrink_weighted(logs - hosts, sure, (1, 1))[0]
        grafted = hosts + tone + front * (logs - hosts - _smoothed(logs - hosts, sure, 16))
        truth = (np.exp(grafted) - window.BLACK).clip(0, 1)
        stretched = random_viewpoint(rng, abs(yaw_deg)).photograph(truth, _EVEN, rng.uniform(0.25, 0.4))
        turned = np.log(stretched + window.BLACK) + _smoothed(photo - hosts, np.float32(1) * (seen > 0), 128)
        partial = np.exp(photo + tone + front * (turned - photo - tone)) - window.BLACK
        known = host[..., 3] + front[..., 0] * (own[..., 3] - host[..., 3])
        return results | {"img": np.dstack([truth, known, partial.clip(0, 1), seen]), "yaw_deg": abs(yaw_deg)}
