"""Testing a recogniser with its matchers, and training one on labelled people."""

from pathlib import Path
from typing import Any

from mmengine.model import BaseModel
from torch import Tensor, nn

from uvkit import registry
from uvkit.errors import ConfigError
from uvkit.head_models import load_builtin
from uvkit.io.entries import read_entry, write_entry
from uvkit.matchers import Describer
from uvkit.networks.stored import as_images
from uvkit.plugins import build
from uvkit.recognisers import TrainableRecogniser
from uvkit.renderers import CPURenderer
from uvkit.structures import Face

Config = dict[str, Any]


@registry.MODELS.register_module(name="matching")
class MatchingModel(BaseModel):
    """A `recogniser` and, by name, the `matchers` to score it with. Views that matchers share are embedded once."""

    def __init__(self, recogniser: Config, matchers: dict[str, Config | None]) -> None:
        super().__init__()
        self.recogniser_config, self.recogniser = recogniser, build(registry.RECOGNISERS, recogniser)
        self.matchers = {name: build(registry.MATCHERS, matcher) for name, matcher in matchers.items() if matcher}
        self.describe = Describer(load_builtin(), CPURenderer(), self.recogniser, self.matchers.values())

    def restore(self, path: Path) -> None:
        self.recogniser = self.describe.recogniser = read_entry(path, registry.RECOGNISERS).to(self.device)

    @property
    def device(self) -> Any:
        return self.data_preprocessor.device

    def forward(self, mode: str = "predict", **batch: Any) -> Any:  # type: ignore[override]
        if mode == "loss":
            return self.losses_of(self.recogniser.features(as_images(batch["picture"])), batch["person"])
        return [self._predict(face) for face in batch["face"]]

    def _predict(self, face: Face | None) -> dict[str, Any]:
        if face and face.texture is None and self.describe.painters:
            raise ConfigError("these matchers render heads; give the dataset heads=True")
        return {"embeddings": face and self.describe([face], self.device), "matchers": self.matchers}

    def losses_of(self, features: Tensor, people: Tensor) -> dict[str, Tensor]:
        raise ConfigError("a matching model has nothing to train; it is for `uvkit test`")


class TrainedMatchingModel(MatchingModel):
    def __init__(self, recogniser: Config, matchers: dict[str, Config | None]) -> None:
        super().__init__(recogniser, matchers)
        if not isinstance(self.recogniser, TrainableRecogniser):
            raise ConfigError(f"the recogniser {recogniser['type']!r} cannot be trained")

    def publish(self, path: Path, state: dict[str, Tensor], **metadata: Any) -> None:
        weights = {name: state[f"recogniser.{name}"] for name in self.recogniser.state_dict()}
        write_entry(path, registry.RECOGNISERS, self.recogniser_config, weights, **metadata)


@registry.MODELS.register_module(name="recognition")
class RecognitionModel(TrainedMatchingModel):
    """A recogniser that learns to tell at most `people` people apart, by `losses`. One that is None is left out."""

    def __init__(
        self, recogniser: Config, matchers: dict[str, Config | None], losses: dict[str, Config | None], people: int
    ) -> None:
        super().__init__(recogniser, matchers)
        self.people, sizes = people, {"dimension": self.recogniser.dimension, "people": people}
        self.losses = nn.ModuleDict({k: build(registry.LOSSES, loss, **sizes) for k, loss in losses.items() if loss})

    def prepare(self, dataset: Any) -> None:
        if len(dataset.names) > self.people:
            raise ConfigError(f"the data has more people than the model; set model.people={len(dataset.names)}")

    def losses_of(self, features: Tensor, people: Tensor) -> dict[str, Tensor]:
        return {f"{name}_loss": loss(features, people) for name, loss in self.losses.items()}
