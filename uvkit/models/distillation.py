"""Distilling a recogniser: any view of a person should give what the teacher makes of their photos."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear, normalize

from uvkit import registry
from uvkit.errors import ConfigError
from uvkit.geometry.alignment import aligned_photo
from uvkit.models.narrowing import narrow
from uvkit.models.recognition import Config, TrainedMatchingModel
from uvkit.networks.stored import as_images
from uvkit.plugins import build
from uvkit.recognisers import MobileRecogniser, OnnxRecogniser

_BATCH = 16
_SHRINKAGE = 4  # of the mean variance, added to each before whitening


def whitening(views: Tensor, centres: Tensor, dimension: int) -> tuple[Tensor, Tensor]:
    """The linear layer that damps the ways in which `views` (N, D) stray from their people's `centres` (N, D).

    It keeps the `dimension` directions in which the views then vary most.
    """
    mean = (views.mean(0) + centres.mean(0)) / 2
    variances, axes = torch.linalg.eigh((views - centres).T @ (views - centres))
    damped = axes * (_SHRINKAGE + variances / variances.mean()).rsqrt()
    spread = (views - mean) @ damped
    weight = (damped @ torch.linalg.eigh(spread.T @ spread)[1][:, -dimension:]).T
    return weight, -weight @ mean


@registry.MODELS.register_module(name="distillation")
class DistillationModel(TrainedMatchingModel):
    """A `mobile` recogniser that learns from an ONNX MobileNet, and needs no labels: a lone portrait is a person.

    It starts as the least-squares fit of each layer to the teacher's on `start_samples`, under a `whitening` that is
    found from three times as many. Its first `frozen` layers stay so. The target of a sample is the teacher's mean
    embedding of that person's photos, whitened.
    """

    whitening_weight: Tensor
    whitening_bias: Tensor

    def __init__(
        self,
        recogniser: Config,
        matchers: dict[str, Config | None],
        teacher: Config,
        loss: Config,
        frozen: int = 7,
        start_samples: int = 900,
    ) -> None:
        super().__init__(recogniser, matchers)
        if not isinstance(self.recogniser, MobileRecogniser):
            raise ConfigError("distillation trains the `mobile` recogniser")
        self.teacher_config, self.loss, self.start_samples = teacher, build(registry.LOSSES, loss), start_samples
        self.recogniser.to(memory_format=torch.channels_last).layers[:frozen].requires_grad_(False)  # type: ignore[call-overload]
        for name, value in self.recogniser.head.state_dict().items():
            self.register_buffer(f"whitening_{name}", torch.zeros_like(value))

    @torch.no_grad()
    def prepare(self, dataset: Any) -> None:
        """The teacher stays out of the module tree, and so out of checkpoints."""
        teacher, centres = build(registry.RECOGNISERS, self.teacher_config), dict[int, Tensor]()

        def centre(person: int) -> Tensor:
            if person not in centres:
                photos = np.stack([aligned_photo(face, teacher.size, teacher.box) for face in dataset.faces_of(person)])
                centres[person] = normalize(teacher(as_images(torch.from_numpy(photos))).mean(0), dim=0)
            return centres[person]

        self.centre = centre
        if not self.whitening_weight.any():  # else it is resumed
            self._start(teacher, dataset)

    def _start(self, teacher: OnnxRecogniser, dataset: Any) -> None:
        student = self.recogniser.cpu()
        samples = [dataset[i] for i in np.random.default_rng(0).integers(len(dataset), size=3 * self.start_samples)]
        pictures = torch.from_numpy(np.stack([sample["picture"] for sample in samples]))
        narrow(student, teacher, [as_images(batch) for batch in pictures[: self.start_samples].split(_BATCH)])
        views = torch.cat([student.pooled(as_images(batch)) for batch in pictures.split(_BATCH)])
        centres = torch.stack([self.centre(sample["person"]) for sample in samples])
        if views.shape != centres.shape:
            raise ConfigError(f"the recogniser's last width must be the teacher's, {centres.shape[1]}")
        weight, bias = whitening(normalize(views), centres, student.dimension)
        student.head.load_state_dict({"weight": weight, "bias": bias * views.shape[1] ** 0.5})
        self.whitening_weight.copy_(weight)
        self.whitening_bias.copy_(bias)
        student.to(self.device)

    def losses_of(self, features: Tensor, people: Tensor) -> dict[str, Tensor]:
        centres = torch.stack([self.centre(person) for person in people.tolist()]).to(features.device)
        targets = normalize(linear(centres, self.whitening_weight, self.whitening_bias))
        return {"distillation_loss": self.loss(normalize(features), targets)}
