"""dlib's ResNet, the independent judge. It has no gradients, and so no part in any loss."""

import threading
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from uvkit.errors import ConfigError
from uvkit.interfaces import Recogniser
from uvkit.io.images import to_uint8
from uvkit.registry import RECOGNISERS
from uvkit.structures import Box


@RECOGNISERS.register_module(name="dlib")
class DlibRecogniser(Recogniser):
    """dlib's ResNet, from the PyPI packages `dlib-bin` and `face-recognition-models`."""

    def __init__(self) -> None:
        super().__init__(150, Box(zoom=1.25, lift=0.08))  # on average, dlib's own crop of a frontal face
        models = find_spec("face_recognition_models")
        if find_spec("dlib") is None or models is None or models.origin is None:
            raise ConfigError("the dlib recogniser needs: pip install dlib-bin face-recognition-models")
        import dlib

        self.models, self.lock = Path(models.origin).parent / "models", threading.Lock()
        self.network = dlib.face_recognition_model_v1(str(self.models / "dlib_face_recognition_resnet_model_v1.dat"))

    def forward(self, faces: Tensor) -> Tensor:
        with self.lock:
            found = self.network.compute_face_descriptor(list(to_uint8(faces.permute(0, 2, 3, 1).numpy(force=True))))
        return normalize(torch.from_numpy(np.array(found, np.float32)))
