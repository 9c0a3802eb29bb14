"""From the frames of one capture to its complete maps."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from uvkit.completers import MirrorCompleter
from uvkit.errors import InputError
from uvkit.fitters import JointFitter
from uvkit.geometry import window
from uvkit.geometry.camera import pose_group
from uvkit.geometry.device import as_arrays
from uvkit.geometry.sampling import resize
from uvkit.io.images import to_uint8
from uvkit.io.uvset import Rejection
from uvkit.pipelines import ReconstructionPipeline
from uvkit.pipelines.fusion import OTHER_EXPRESSION_M, OTHER_EXPRESSION_SAY, Fuser, lips_apart
from uvkit.pipelines.sightings import Sighting, judge
from uvkit.structures import Fit, Landmarks, Observation, PartialUV, Photo
from uvkit.uvdb.captures import Capture

_LONGEST_SIDE_PX = 2048
_LEAST_FACE_PX = 80
_FRONTAL_DEG = 20
_FRAMES_PER_GROUP, _MOST_MAPS = 2, 4


@dataclass(frozen=True)
class Frame(Sighting):
    photo: Photo


def _shrunk(photo: Photo) -> Photo:
    """A capture's frames are all in memory at once, and a map has no use for more pixels."""
    if (factor := _LONGEST_SIDE_PX / max(photo.pixels.shape)) >= 1:
        return photo
    shape = tuple(max(1, round(side * factor)) for side in photo.pixels.shape[:2])
    usable = None if photo.usable is None else resize(photo.usable * np.uint8(255), shape) == 255
    return Photo(resize(photo.pixels, shape), photo.name, photo.focal_px and photo.focal_px * factor, usable)


class MapMaker:
    """Keeps the sharpest frames of each pose group, fits them jointly, and blends a map for each expression."""

    def __init__(self, pipeline: ReconstructionPipeline) -> None:
        head, renderer = pipeline.head_model, pipeline.renderer
        self.pipeline, self.joint = pipeline, JointFitter(head, renderer)
        self.fuse, self.complete = Fuser(head, renderer, window.ATLAS_SIZE), MirrorCompleter(head, renderer)

    def _frame(self, photo: Photo) -> Frame:
        landmarks, *others = self.pipeline.find_faces(photo)
        extent, *other_extents = (np.ptp(face.points[0, :68].numpy(), axis=0).max() for face in (landmarks, *others))
        if others and other_extents[0] > extent / 2:
            raise InputError(f"{photo.name}: shows {len(others) + 1} faces, and any of them may be the person")
        if extent < _LEAST_FACE_PX:
            raise InputError(f"{photo.name}: the face is {extent:.0f} px tall, and a map needs {_LEAST_FACE_PX}")
        return Frame(photo=photo, **vars(judge(self.pipeline, photo, landmarks)))

    @torch.no_grad()
    def select(self, capture: Capture) -> tuple[list[Frame], list[Rejection]]:
        """The frames to use, the most frontal first, and what is wrong with the others."""
        groups, rejected = defaultdict[int, list[Frame]](list), []

        def reject(source: object, error: InputError) -> None:
            rejected.append(Rejection(str(source), str(error).removeprefix(f"{source}: ")))

        for path in capture.files:
            try:
                for photo in capture.frames(path):
                    try:
                        frame = self._frame(_shrunk(photo))
                    except InputError as error:
                        reject(photo.name, error)
                        continue
                    group = groups[pose_group(frame.yaw_deg)]
                    group[:] = sorted([*group, frame], key=lambda kept: -kept.sharpness)[:_FRAMES_PER_GROUP]
            except InputError as error:
                reject(path, error)
        return sorted((frame for group in groups.values() for frame in group), key=lambda f: abs(f.yaw_deg)), rejected

    def _unwrap(self, frame: Frame, fit: Fit) -> PartialUV:
        return self.pipeline.unwrap(frame.photo, fit, frame.landmarks.masks, window.ATLAS_SIZE)

    def _expressions(self, frames: list[Frame], fits: Fit) -> list[list[int]]:
        """The frames in groups of one expression, each led by its most frontal one."""
        apart, leads = lips_apart(self.pipeline.head_model, fits.expression), [0]
        for i, frame in enumerate(frames):
            if abs(frame.yaw_deg) < _FRONTAL_DEG and apart[i, leads].min() > OTHER_EXPRESSION_M:
                leads = [*leads, i][:_MOST_MAPS]
        nearest = apart[:, leads].argmin(1).tolist()
        return [
            [lead, *(i for i in range(len(frames)) if nearest[i] == n and i not in leads)]
            for n, lead in enumerate(leads)
        ]

    @torch.no_grad()
    def maps(self, frames: list[Frame]) -> Iterator[dict[str, np.ndarray]]:
        """The arrays of each map's record."""
        fits = frames[0].fit
        if len(frames) > 1:
            fits = self.joint.fit_person([f.photo for f in frames], Landmarks.cat([f.landmarks for f in frames]))
        partials = PartialUV.cat([self._unwrap(frame, fit) for frame, fit in zip(frames, fits, strict=True)])
        for members in self._expressions(frames, fits):
            order = members + [i for i in range(len(frames)) if i not in members]
            fused = self.fuse(partials[order], [1 if i in members else OTHER_EXPRESSION_SAY for i in order])
            if not fused.visibility.max() > 0:
                continue
            lead = members[0]
            full = self.complete(Observation(fused, fits[lead], frames[lead].photo), seed=0)
            # What each photo gives on its own, with the misfit that the finished completer will meet.
            alone = [self._unwrap(frames[i], frames[i].fit) for i in members] if len(frames) > 1 else [fused]
            yield {
                "texture": to_uint8(full.texture[0].permute(1, 2, 0).numpy()),
                "visibility": to_uint8(fused.visibility[0, 0].numpy()),
                "views": to_uint8(np.concatenate([as_arrays(window.as_input(view)) for view in alone])),
                "yaws_deg": np.array([frames[i].yaw_deg for i in members]),
                "identity": fits.identity[lead].numpy(),
                "expression": fits.expression[lead].numpy(),
            }
