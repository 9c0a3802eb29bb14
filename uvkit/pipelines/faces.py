"""From a photo to the face that recognition works on."""

from dataclasses import replace

import numpy as np
import torch

from uvkit.errors import InputError
from uvkit.geometry import crops
from uvkit.geometry.alignment import align
from uvkit.geometry.camera import orbit_camera, project, warp_camera
from uvkit.geometry.posing import posed
from uvkit.interfaces import HeadModel
from uvkit.io.images import to_uint8
from uvkit.pipelines.reconstruction import ReconstructionPipeline
from uvkit.structures import Face, Fit, Landmarks, Observation, Photo

SIZE = 384  # of the picture and of the maps: about a pixel a millimetre
_MARGIN = 1.2


def _warped(fit: Fit, affine: np.ndarray) -> Fit:
    landmarks = torch.from_numpy(crops.transform(affine, fit.landmarks_68.numpy())).float()
    return replace(fit, camera=warp_camera(fit.camera, torch.from_numpy(affine)[None]), landmarks_68=landmarks)


def face_of_crop(head_model: HeadModel, pixels: np.ndarray) -> Face:
    """A picture that was cropped by ArcFace's five points, with the mean head placed where those would be."""
    if pixels.shape[0] != pixels.shape[1]:
        raise InputError("a picture is not square, so it is no aligned crop; give the dataset heads=True")
    neutral = (torch.zeros(1, len(basis)) for basis in (head_model.identity_basis, head_model.expression_basis))
    fit = posed(head_model, orbit_camera(torch.zeros(1, 3), len(pixels)), *neutral)
    return Face(pixels, _warped(fit, align(fit.landmarks_68[0].numpy(), fit.camera, len(pixels), None)))


@torch.no_grad()
def cut_face(
    pipeline: ReconstructionPipeline,
    photo: Photo,
    landmarks: Landmarks,
    textured: bool = True,
    fit: Fit | None = None,
    map_size: int = SIZE,
) -> Face:
    fit = pipeline.fitter(photo, landmarks) if fit is None else fit
    affine = crops.around(project(fit.vertices, fit.camera)[0, :, :2].numpy(), _MARGIN, SIZE)
    face = Face(crops.crop(photo.pixels, affine, SIZE, None), _warped(fit, affine))
    if not textured:
        return face
    partial = pipeline.unwrap(photo, fit, landmarks.masks, map_size)
    full = pipeline.completer(Observation(partial, fit, photo), seed=0)
    texture = to_uint8(full.texture[0].permute(1, 2, 0).numpy(force=True))
    return replace(face, texture=texture, visibility=to_uint8(partial.visibility[0, 0].numpy()))
