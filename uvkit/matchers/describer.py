"""From faces to the embeddings of the views that some matchers need."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from uvkit.geometry.alignment import aligned_photo
from uvkit.geometry.camera import pose_deg
from uvkit.interfaces import HeadModel, Matcher, Recogniser, Renderer
from uvkit.networks.stored import as_images
from uvkit.structures import Embeddings, Face

PHOTO = "photo"


class Describer:
    """The photo's embedding is the mean of its own and its mirror image's."""

    def __init__(
        self, head_model: HeadModel, renderer: Renderer, recogniser: Recogniser, matchers: Iterable[Matcher]
    ) -> None:
        self.recogniser = recogniser
        self.painters = {k: v for matcher in matchers for k, v in matcher.painters(head_model, renderer).items()}

    @torch.no_grad()
    def __call__(self, faces: Sequence[Face], device: torch.device | str = "cpu") -> Embeddings:
        size, box, rows = self.recogniser.size, self.recogniser.box, []
        for face in faces:
            photo = aligned_photo(face, size, box)
            crops = np.stack([photo[:, ::-1], photo, *(paint(face, size, box) for paint in self.painters.values())])
            vectors = self.recogniser.describe(as_images(torch.from_numpy(crops).to(device)), face.fit).cpu()
            rows.append(torch.cat([torch.nn.functional.normalize(vectors[:1] + vectors[1:2]), vectors[2:]]))
        yaws = torch.cat([pose_deg(face.fit.camera)[:, 0] for face in faces])
        return Embeddings(torch.stack(rows), yaws, (PHOTO, *self.painters))
