"""Training a generator to complete the face window."""

from pathlib import Path
from typing import Any

import torch
from mmengine.model import BaseModel
from torch import Tensor, nn
from torch.func import functional_call

from uvkit import registry
from uvkit.geometry import window
from uvkit.head_models import load_builtin
from uvkit.io.entries import read_entry, write_entry
from uvkit.models.likeness import Likeness
from uvkit.plugins import build
from uvkit.renderers import CPURenderer
from uvkit.structures import Observation

Config = dict[str, Any]


@registry.MODELS.register_module(name="completion")
class CompletionModel(BaseModel):
    """A generator, its `losses` against the truth, its `adversaries`, and an `identity` loss, each by name.

    An adversary is a `discriminator` and its `loss`. It sees `adversarial_samples` of the batch, or all. `identity`
    holds the arguments of `Likeness`. An entry that is None is left out.

    Both sides of the game are scored on the same batch and step together. One backward pass then serves, and DDP,
    mixed precision and resuming work as they do for any model.
    """

    def __init__(
        self,
        generator: Config,
        losses: dict[str, Config | None],
        adversaries: dict[str, Config | None] | None = None,
        identity: Config | None = None,
        adversarial_samples: int | None = None,
        start: str | None = None,
    ) -> None:
        super().__init__()
        self.generator_config, self.start = generator, start
        self.generator, self.layout_id = build(registry.GENERATORS, generator), load_builtin().layout.id
        self.losses = nn.ModuleDict({name: build(registry.LOSSES, loss) for name, loss in losses.items() if loss})
        self.discriminators, self.adversarial_losses = nn.ModuleDict(), nn.ModuleDict()
        for name, adversary in (adversaries or {}).items():
            if adversary:
                self.discriminators[name] = build(registry.DISCRIMINATORS, adversary["discriminator"])
                self.adversarial_losses[name] = build(registry.LOSSES, adversary["loss"])
        self.adversarial_samples = adversarial_samples
        self.identity_config = identity
        for network in (self.generator, self.discriminators):
            network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def init_weights(self) -> None:
        if self.start:
            self.restore(Path(self.start))

    def restore(self, path: Path) -> None:
        read_entry(path, registry.GENERATORS, self.layout_id, into=self.generator)

    def publish(self, path: Path, state: dict[str, Tensor], **metadata: Any) -> None:
        weights = {name: state[f"generator.{name}"] for name in self.generator.state_dict()}
        write_entry(path, registry.GENERATORS, self.generator_config, weights, layout_id=self.layout_id, **metadata)

    def prepare(self, dataset: Any) -> None:
        """Before training. The frozen recogniser stays out of the module tree, and so out of checkpoints and EMA."""
        if self.identity_config:
            self.likeness = Likeness(dataset.windows_of, next(self.parameters()).device, **self.identity_config)

    def forward(self, mode: str = "tensor", **batch: Any) -> Any:  # type: ignore[override]
        if mode == "predict":
            return self._predict(**batch)
        if mode == "tensor":
            return self.generator(batch["partial"], batch["noise"])
        # The losses that see only a few samples get those with the most of the face to make up.
        order = (batch["partial"][:, 3:][window.FACE_CENTRE] > window.KEPT[0]).sum((1, 2, 3)).argsort(stable=True)
        batch = {name: values[order] for name, values in batch.items()}
        output = self.generator(batch["partial"], batch["noise"])
        losses = {f"{name}_loss": loss(output, batch["truth"], batch["known"]) for name, loss in self.losses.items()}
        if self.identity_config:
            losses |= self.likeness(output, batch["truth"], batch["person"])
        if self.discriminators:
            # Where the truth was never seen, both sides show the same thing, and nothing is learned.
            output, truth, known, partial = (
                maps[: self.adversarial_samples].float()
                for maps in (output, batch["truth"], batch["known"], batch["partial"])
            )
            real, fake = (torch.lerp(output.detach(), maps, known) for maps in (truth, output))
            losses |= self._generator_phase(fake, partial) | self._discriminator_phase(real, fake.detach(), partial)
        return losses

    def _generator_phase(self, fake: Tensor, partial: Tensor) -> dict[str, Tensor]:
        losses = {}
        for name, discriminator in self.discriminators.items():
            frozen = {key: value.detach() for key, value in discriminator.named_parameters()}
            losses[f"{name}_loss"] = self.adversarial_losses[name](
                functional_call(discriminator, frozen, (fake, partial))
            )
        return losses

    def _discriminator_phase(self, real: Tensor, fake: Tensor, partial: Tensor) -> dict[str, Tensor]:
        return {
            f"{name}_discriminator_loss": self.adversarial_losses[name].of_discriminator(  # type: ignore[operator]
                discriminator(real, partial), discriminator(fake, partial)
            )
            for name, discriminator in self.discriminators.items()
        }

    def _predict(self, observation: list[Observation], **_: Any) -> list[dict[str, Tensor]]:
        partial = torch.cat([window.as_input(one.partial) for one in observation]).to(next(self.parameters()).device)
        output = self.generator(partial, window.noise(len(partial), seed=0).to(partial))
        return [{"window": maps} for maps in output.clamp(0, 1).cpu()]


@registry.MODELS.register_module(name="completer")
class CompleterModel(BaseModel):
    """Any completer, for testing: the window of the atlas that it gives."""

    def __init__(self, completer: Config) -> None:
        super().__init__()
        self.completer = build(registry.COMPLETERS, completer, head_model=load_builtin(), renderer=CPURenderer())

    def forward(self, observation: list[Observation], mode: str = "predict", **_: Any) -> Any:  # type: ignore[override]
        atlases = (self.completer(one, seed=0).texture[0].permute(1, 2, 0).numpy(force=True) for one in observation)
        return [{"window": torch.from_numpy(window.cut(atlas)).permute(2, 0, 1)} for atlas in atlases]
