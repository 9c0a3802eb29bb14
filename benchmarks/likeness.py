"""Whom a head looks like, by dlib's recogniser, which has no part in training.

Needs the PyPI packages `dlib-bin` and `face-recognition-models`.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from uvkit.geometry.sampling import resize
from uvkit.io.images import read_photo
from uvkit.recognisers import DlibRecogniser
from uvkit.renderers import CPURenderer
from uvkit.structures import TexturedMesh
from uvkit.visualization.views import views


class Judge:
    def __init__(self, gallery: Mapping[str, Path]) -> None:
        import dlib

        recogniser = DlibRecogniser()
        self.detect = dlib.get_frontal_face_detector()
        self.mark = dlib.shape_predictor(str(recogniser.models / "shape_predictor_5_face_landmarks.dat"))
        self.network = recogniser.network
        self.names = list(gallery)
        self.gallery = np.array([self._embed(resize(read_photo(path).pixels, (400, 400))) for path in gallery.values()])

    def _embed(self, picture: np.ndarray) -> np.ndarray:
        """NaN where dlib finds no face."""
        for box in sorted(self.detect(picture), key=lambda box: -box.area()):
            return np.array(self.network.compute_face_descriptor(picture, self.mark(picture, box)))
        return np.full(128, np.nan)

    def __call__(self, mesh: TexturedMesh, name: str) -> tuple[bool, float]:
        """Whether a frontal render is nearest to that person's photo, and its distance from it."""
        distances = np.linalg.norm(self.gallery - self._embed(next(views(CPURenderer(), mesh, [0], 320))), axis=1)
        own = distances[self.names.index(name)]
        return bool(own <= distances.min()), float(own)
