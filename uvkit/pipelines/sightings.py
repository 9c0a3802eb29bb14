"""How useful one face in one picture is to a head that is made from several."""

from dataclasses import dataclass

import cv2
import numpy as np

from uvkit.errors import InputError
from uvkit.geometry import crops
from uvkit.geometry.camera import pose_deg
from uvkit.pipelines.reconstruction import ReconstructionPipeline
from uvkit.structures import Fit, Landmarks, Photo

_LEAST_CONFIDENCE = 0.85
_MOST_YAW_DEG = 105


@dataclass(frozen=True)
class Sighting:
    landmarks: Landmarks
    fit: Fit  # of this picture alone
    yaw_deg: float
    sharpness: float


def judge(pipeline: ReconstructionPipeline, photo: Photo, landmarks: Landmarks) -> Sighting:
    fit = pipeline.fitter(photo, landmarks)
    yaw_deg = pose_deg(fit.camera)[0, 0].item()
    if fit.confidence < _LEAST_CONFIDENCE or abs(yaw_deg) > _MOST_YAW_DEG:
        raise InputError(f"{photo.name}: the face is too covered, blurred or turned away to be fitted well")
    face = crops.crop(photo.pixels, crops.around(fit.landmarks_68[0, 17:].numpy(), 1, 160), 160)
    return Sighting(landmarks, fit, yaw_deg, float(np.abs(cv2.Laplacian(face[..., 1], cv2.CV_32F)).mean()))
