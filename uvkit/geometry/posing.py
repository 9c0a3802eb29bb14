"""A head model's coefficients and a camera, as a fit."""

from torch import Tensor

from uvkit.geometry.camera import project
from uvkit.geometry.device import resident
from uvkit.interfaces import HeadModel
from uvkit.structures import Camera, Fit

LIPS, LIDS = ((61, 67), (62, 66), (63, 65)), ((37, 41), (38, 40), (43, 47), (44, 46))  # iBUG pairs, upper first


def posed(
    head: HeadModel, camera: Camera, identity: Tensor, expression: Tensor, confidence: Tensor | None = None
) -> Fit:
    head = resident(head, identity.device)
    vertices = head.shape(identity, expression)
    landmarks = project(vertices[:, head.landmarks_68], camera)[..., :2]
    confidence = identity.new_ones(len(camera)) if confidence is None else confidence
    return Fit(camera, identity, expression, vertices, landmarks, confidence)
