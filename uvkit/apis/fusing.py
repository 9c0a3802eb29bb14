"""One head from many pictures of a person. They are read twice, so that only the chosen few are held at once."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import interpolate

from uvkit.apis.threads import MOST_THREADS, on_each_core
from uvkit.apis.verifier import Comparer
from uvkit.errors import InputError, NoFaceError
from uvkit.fitters import JointFitter
from uvkit.io import videos
from uvkit.io.images import PhotoSource, read_photo
from uvkit.pipelines import ReconstructionPipeline
from uvkit.pipelines.fusion import OTHER_EXPRESSION_M, OTHER_EXPRESSION_SAY, Fuser, lips_apart
from uvkit.pipelines.sightings import Sighting, judge
from uvkit.structures import Embeddings, Landmarks, Observation, PartialUV, Photo, TexturedHead

MOST_PICTURES = 500
_MOST_FACES = 4  # of one picture
_GROUP_DEG = 30
_LARGEST_MAP = 2048
# Lamps that stay put light each view differently, and a head for every side wants their mean.
_EVEN_LIGHT = {"reach": 1 / 200, "favour": 1.6}


@dataclass(frozen=True)
class Use:
    """What became of one photo or frame."""

    name: str
    outcome: str  # used; spare, where a sharper picture has its pose; or left out
    reason: str = ""
    error: bool = False  # whether the file could not be read


@dataclass(frozen=True)
class _Candidate:
    source: int
    frame: int | None
    picture: int
    sighting: Sighting
    embeddings: Embeddings


def _is_video(source: PhotoSource) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in videos.SUFFIXES


def _pictures(sources: Sequence[PhotoSource]) -> Iterator[tuple[int, int | None, Photo | InputError]]:
    for number, source in enumerate(sources):
        try:
            if _is_video(source):
                yield from ((number, i, frame) for i, frame in enumerate(videos.read_frames(Path(str(source)))))
            else:
                yield number, None, read_photo(source)
        except InputError as error:
            yield number, None, error


def one_person(scores: np.ndarray, pictures: np.ndarray, threshold: float) -> list[int]:
    """The faces of whoever shows in the most pictures, or of the earliest of those, from their scores (N, N).

    From its best-matched face the group takes in, one a picture, whichever face is most like its three closest members.
    """
    apart = pictures[:, None] != pictures
    support = [len(set(pictures[row])) for row in (scores >= threshold) & apart]
    group = [int(np.argmax(support))]
    while len(others := np.flatnonzero(apart[group].all(0))):
        likeness = np.sort(scores[others][:, group], 1)[:, -3:].mean(1)
        if likeness.max() < threshold:
            break
        group.append(int(others[likeness.argmax()]))
    return sorted(group)


def _survey(
    pipeline: ReconstructionPipeline, comparer: Comparer, sources: Sequence[PhotoSource]
) -> tuple[list[_Candidate], list[Use]]:
    """Every usable face, and for each picture what would be said of it if none were the person's."""

    def look(photo: Photo | InputError) -> tuple[list[tuple[Sighting, Embeddings]], Use]:
        if isinstance(photo, InputError):
            name, _, reason = str(photo).partition(": ")
            return [], Use(name, "left out", reason, error=True)
        found, reason = [], "the face is too covered, blurred or turned away to be fitted well"
        try:
            for landmarks in pipeline.find_faces(photo)[:_MOST_FACES]:
                with suppress(InputError), torch.no_grad():
                    sighting = judge(pipeline, photo, landmarks)
                    found.append((sighting, comparer.describe(photo, landmarks, sighting.fit)))
        except NoFaceError as error:
            reason = str(error).removeprefix(f"{photo.name}: ")
        return found, Use(photo.name, "left out", "it seems to show someone else" if found else reason)

    candidates, uses, pictures = list[_Candidate](), list[Use](), _pictures(sources)
    while some := list(islice(pictures, MOST_THREADS)):
        for (source, frame, _), (found, use) in zip(some, on_each_core(look, [each[2] for each in some]), strict=True):
            candidates += [_Candidate(source, frame, len(uses), *each) for each in found]
            uses.append(use)
    return candidates, uses


def _choose(faces: Sequence[_Candidate]) -> list[_Candidate]:
    """The reference, and then the sharpest of each other group of poses."""
    stills = [face for face in faces if face.frame is None]
    sharpest = {
        round(face.sighting.yaw_deg / _GROUP_DEG): face for face in sorted(faces, key=lambda f: f.sighting.sharpness)
    }
    reference = stills[0] if stills else sharpest[min(sharpest, key=abs)]
    return [reference, *(face for face in sharpest.values() if face is not reference)]


@torch.no_grad()
def _blend(pipeline: ReconstructionPipeline, photos: Sequence[Photo], chosen: Sequence[_Candidate]) -> Observation:
    head, size = pipeline.head_model, min(pipeline.texture_size, _LARGEST_MAP)
    fits = chosen[0].sighting.fit
    if len(chosen) > 1:
        fits = JointFitter(head, pipeline.renderer).fit_person(
            photos, Landmarks.cat([f.sighting.landmarks for f in chosen])
        )
    order = sorted(range(len(chosen)), key=lambda i: abs(chosen[i].sighting.yaw_deg))
    say = torch.where(lips_apart(head, fits.expression[order])[0] > OTHER_EXPRESSION_M, OTHER_EXPRESSION_SAY, 1)
    views = PartialUV.cat(
        [pipeline.unwrap(photos[i], fits[i], chosen[i].sighting.landmarks.masks, size) for i in order]
    )
    fused = Fuser(head, pipeline.renderer, size, **_EVEN_LIGHT)(views, say.tolist())
    if size < pipeline.texture_size:
        texture, visibility, hair = (
            maps if maps is None else interpolate(maps, pipeline.texture_size, mode="bilinear")
            for maps in (fused.texture, fused.visibility, fused.hair)
        )
        fused = PartialUV(texture, visibility, fused.layout_id, hair)  # type: ignore[arg-type]
    return Observation(fused, fits[0], photos[0])


def fuse(
    pipeline: ReconstructionPipeline, comparer: Comparer, sources: Sequence[PhotoSource], seed: int
) -> tuple[TexturedHead, Photo, list[Use]]:
    """The head, the photo that its fit belongs to, and the use of each picture."""
    count = sum(videos.FRAMES if _is_video(source) else 1 for source in sources)
    if not 0 < count <= MOST_PICTURES:
        raise InputError(
            f"fusing takes 1 to {MOST_PICTURES} pictures, a video counting for {videos.FRAMES}, not {count}"
        )
    candidates, uses = _survey(pipeline, comparer, sources)
    if not candidates:
        others = f", and none of the other {len(uses) - 1} pictures can be used" * (len(uses) > 1)
        raise NoFaceError(f"{uses[0].name}: {uses[0].reason}{others}")
    every = Embeddings.cat([face.embeddings for face in candidates])
    own = one_person(comparer.scores(every, every), np.array([face.picture for face in candidates]), comparer.threshold)
    chosen = _choose([candidates[i] for i in own])
    for outcome, faces in (("spare", [candidates[i] for i in own]), ("used", chosen)):
        for face in faces:
            uses[face.picture] = Use(uses[face.picture].name, outcome)
    photos, wanted = {}, {(face.source, face.frame) for face in chosen}
    for source in {face.source for face in chosen}:
        for _, frame, photo in _pictures([sources[source]]):
            if isinstance(photo, InputError):
                raise photo
            if (source, frame) in wanted:
                photos[source, frame] = photo
    observation = _blend(pipeline, [photos[face.source, face.frame] for face in chosen], chosen)
    faces_in_photo = sum(face.picture == chosen[0].picture for face in candidates)
    return pipeline.finish(observation, seed, faces_in_photo), observation.photo, uses
