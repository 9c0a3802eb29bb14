"""How well a face window was completed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric

from uvkit.evaluation.perceptual import PerceptualDistance
from uvkit.geometry import window
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.regions import plain_skin
from uvkit.geometry.similarity import masked_mean, psnr, ssim
from uvkit.head_models import load_builtin
from uvkit.pipelines.identity import WindowIdentity
from uvkit.plugins import build
from uvkit.registry import METRICS, RECOGNISERS
from uvkit.renderers import CPURenderer


@METRICS.register_module(name="completion")
class CompletionMetric(BaseMetric):
    """Means for each size of yaw, over the texels that the true map really saw. docs/results.md defines them.

    `perceptual` downloads ImageNet weights; a `recogniser` adds the similarity of identity.
    """

    default_prefix = "uv"

    def __init__(self, perceptual: bool = False, recogniser: dict[str, Any] | None = None) -> None:
        super().__init__()
        head, renderer = load_builtin(), CPURenderer()
        skin = head.regions["face"] * plain_skin(head)
        self.skin = torch.from_numpy(window.cut(Atlas(renderer, head.layout, window.ATLAS_SIZE).spread(skin)) > 0.5)
        self.perceptual = PerceptualDistance() if perceptual else None
        self.identity = WindowIdentity(head, renderer, build(RECOGNISERS, recogniser)) if recogniser else None

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        truth, known = torch.stack(data_batch["truth"]), torch.stack(data_batch["known"]) > 0.5
        # What the true map never saw is only a guess, and must not reach the neighbouring texels' scores.
        output = torch.where(known, torch.stack([sample["window"] for sample in data_samples]), truth)
        visibility = torch.cat([window.as_input(one.partial) for one in data_batch["observation"]])[:, 3:]
        unseen = known & (visibility <= window.SEEN)
        energies = (masked_mean(window.high_pass(maps).square(), unseen & self.skin) for maps in (output, truth))
        scores = {
            "psnr": psnr(output, truth, known),
            "ssim": ssim(output, truth, known),
            "unseen_psnr": psnr(output, truth, unseen),
            "unseen_ssim": ssim(output, truth, unseen),
            "detail": next(energies) / next(energies),
        }
        if self.perceptual:
            scores["perceptual"] = self.perceptual(output, truth, unseen)
        if self.identity:
            scores["identity"] = (self.identity(output) * self.identity(truth)).sum(1)
        for i, yaw_deg in enumerate(data_batch["yaw_deg"]):
            self.results.append((abs(yaw_deg), {name: values[i].item() for name, values in scores.items()}))

    def compute_metrics(self, results: list) -> dict[str, float]:
        return {
            f"{name}@{yaw:g}": float(np.mean(values))
            for yaw in sorted({yaw for yaw, _ in results})
            for name in results[0][1]
            if (values := [scores[name] for its, scores in results if its == yaw and np.isfinite(scores[name])])
        }
