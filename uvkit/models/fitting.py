"""A pipeline as far as its fit, for testing."""

from pathlib import Path
from typing import Any

import torch
from mmengine.model import BaseModel

from uvkit.errors import NoFaceError
from uvkit.io.configs import read_config
from uvkit.pipelines import ReconstructionPipeline
from uvkit.registry import MODELS
from uvkit.structures import Fit, Photo, Truth


@MODELS.register_module(name="fitting")
class FittingModel(BaseModel):
    """The `pipeline` config, with any of its stages replaced by `stages`. Weights to test are the landmarker's."""

    def __init__(self, pipeline: str = "configs/pipelines/default.py", **stages: Any) -> None:
        super().__init__()
        self.settings = read_config(pipeline).to_dict() | {"completer": {"type": "mirror"}} | stages
        self.pipeline = ReconstructionPipeline.from_config(self.settings, torch.device("cpu"))

    def restore(self, path: Path) -> None:
        landmarker = self.settings["landmarker"] | {"weights": path}
        self.pipeline = ReconstructionPipeline.from_config(
            self.settings | {"landmarker": landmarker}, torch.device("cpu")
        )

    def forward(self, photo: list[Photo], truth: list[Truth], mode: str = "predict") -> Any:  # type: ignore[override]
        return [{"fit": self._fit(one)} for one in photo]

    def _fit(self, photo: Photo) -> Fit | None:
        try:
            return self.pipeline.fitter(photo, self.pipeline.find_faces(photo)[0])
        except NoFaceError:
            return None
