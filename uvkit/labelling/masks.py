"""Skin and hair labels from the teachers' masks, the fitted mesh and colour."""

import cv2
import numpy as np

from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.shading import interpolate
from uvkit.geometry.view import View
from uvkit.interfaces import HeadModel
from uvkit.labelling.teacher_points import Crop


def _disc(radius: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)


def studio_matte(crop: Crop) -> np.ndarray:
    """The person, 8-bit, in front of a plain wall: far sharper than the teacher's mask."""
    lab = cv2.cvtColor(crop["picture"] / np.float32(255), cv2.COLOR_RGB2Lab)
    size = len(lab)
    wall = (cv2.dilate(crop["person"], _disc(size / 60)) < 30) & (crop["inside"] == 255) & (lab[..., 0] > 60)
    y, x = np.mgrid[:size, :size].astype(np.float32) / size
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)
    colour = terms @ np.linalg.lstsq(terms[wall][::50], lab[wall][::50])[0]
    differs = smoothstep(np.linalg.norm((lab - colour) * [1, 2, 2], axis=-1), 7, 19)
    core, reach = cv2.erode(crop["person"], _disc(size / 80)) > 200, cv2.dilate(crop["person"], _disc(size / 60)) > 60
    return (255 * np.maximum(core, differs * reach * (crop["inside"] == 255))).astype(np.uint8)


def head_masks(head: HeadModel, crop: Crop, view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Skin, hair, and how sure the two are, each (H, W) in [0, 1]."""
    regions, person = head.regions, crop["person"] / np.float32(255)
    brow = head.mean[head.landmarks_68[19], 1].item()
    features = np.maximum(regions["face"], 1 - regions["skin"]) * smoothstep(
        head.mean[:, 1].numpy(), brow + 0.025, brow + 0.01
    )
    drawn = interpolate(
        view.fragments, view.triangles, np.c_[features, regions["scalp"], regions["face"] * view.facing]
    )
    face, scalp, facing = drawn.transpose(2, 0, 1)
    core = cv2.erode((face > 0.7).view(np.uint8), _disc(0.004 * view.pixels_per_metre)) * (crop["inside"] == 255)
    person = np.maximum(smoothstep(person, 0.25, 0.75), core)
    hair = smoothstep(crop["hair"] / np.float32(255), 0.3, 0.7) * person
    # The teacher takes some brows and beards for hair. Ours is what joins the scalp, or lies off the face.
    patches = cv2.connectedComponents((hair > 0.05).view(np.uint8))[1]
    hair *= np.isin(patches, np.unique(patches[scalp > 0.5])) | (cv2.dilate(face, _disc(4)) < 0.1)

    logs = np.log(cv2.blur(crop["picture"], (3, 3)) + np.float32(12))
    colour = np.dstack([logs[..., 0] - logs[..., 1], logs[..., 1] - logs[..., 2], logs.mean(-1)])
    samples = colour[(facing > 0.3) & (hair < 0.1) & (core > 0)][::7]
    precision = np.linalg.inv(np.cov(samples.T) + np.diag([0.015, 0.02, 0.2]) ** 2)
    offset = colour - np.median(samples, 0)
    alike: np.ndarray = smoothstep(np.sqrt(((offset @ precision) * offset).sum(-1)), 4.2, 3).astype(np.float32)
    alike = cv2.morphologyEx(cv2.medianBlur(alike, 5), cv2.MORPH_OPEN, _disc(0.002 * view.pixels_per_metre))
    # Edge pixels mix skin with what is behind it, so they follow their neighbours; the person mask draws the edge.
    alike = np.maximum(alike, cv2.dilate(alike, _disc(2)) * (cv2.erode(person, _disc(2)) < 0.5))
    skin = np.maximum(alike, smoothstep(face, 0.4, 0.8)) * (person - hair)
    # What covers the scalp and is neither may be a hat, or hair that the teacher missed.
    sure = 1 - (person - hair - skin) * (cv2.dilate(scalp, _disc(0.02 * view.pixels_per_metre)) > 0.5)
    return skin.astype(np.float32), hair.astype(np.float32), sure.astype(np.float32)
