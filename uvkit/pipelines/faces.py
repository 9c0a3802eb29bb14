"""From a photo to the face that recognition works on."""

from dataclasses import replace

import torch

from uvkit.geometry import crops
from uvkit.geometry.camera import project, warp_camera
from uvkit.io.images import to_uint8
from uvkit.pipelines.reconstruction import ReconstructionPipeline
from uvkit.structures import Face, Landmarks, Observation, Photo

SIZE = 384  # of the picture and of the maps: about a pixel a millimetre
_MARGIN = 1.2


@torch.no_grad()
def cut_face(pipeline: ReconstructionPipeline, photo: Photo, landmarks: Landmarks, textured: bool = True) -> Face:
    fit = pipeline.fitter(photo, landmarks)
    affine = crops.around(project(fit.vertices, fit.camera)[0, :, :2].numpy(), _MARGIN, SIZE)
    moved = replace(
        fit,
        camera=warp_camera(fit.camera, torch.from_numpy(affine)[None]),
        landmarks_68=torch.from_numpy(crops.transform(affine, fit.landmarks_68.numpy())).float(),
    )
    face = Face(crops.crop(photo.pixels, affine, SIZE, None), moved)
    if not textured:
        return face
    partial = pipeline.unwrap(photo, fit, landmarks.masks, SIZE)
    full = pipeline.completer(Observation(partial, fit, photo), seed=0)
    texture = to_uint8(full.texture[0].permute(1, 2, 0).numpy(force=True))
    return replace(face, texture=texture, visibility=to_uint8(partial.visibility[0, 0].numpy()))
