"""Recognition by a test set's `Protocol`, for each of a model's matchers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric
from mmengine.visualization import Visualizer

from uvkit.errors import InputError
from uvkit.evaluation.protocols import fold_accuracies, roc, threshold_at
from uvkit.interfaces import Matcher
from uvkit.registry import METRICS
from uvkit.structures import Embeddings, Protocol
from uvkit.visualization.curves import roc_plot

_PAIRS_AT_ONCE = 2048
_POSES = ("front", "three-quarter", "profile")


class _Scores:
    """A pair with a picture in which no face was found gets the lowest score, and so is never accepted."""

    def __init__(self, rows: Sequence[Embeddings | None]) -> None:
        self.found = np.array([row is not None for row in rows])
        if not self.found.any():
            raise InputError("no face was found in any picture of the test set")
        self.rows, self.embeddings = self.found.cumsum() - 1, Embeddings.cat([row for row in rows if row is not None])

    def __call__(self, matcher: Matcher, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        first, second = np.broadcast_arrays(first, second)
        sides = (torch.from_numpy(self.rows[side.ravel()]).split(_PAIRS_AT_ONCE) for side in (first, second))
        scores = torch.cat([matcher(self.embeddings[a], self.embeddings[b]) for a, b in zip(*sides, strict=True)])
        return np.where(self.found[first] & self.found[second], scores.numpy().reshape(first.shape), -1)

    def of_templates(self, matcher: Matcher, first: np.ndarray, second: np.ndarray) -> float:
        """The mean score of pairs of templates (S, T), each the mean of its pictures' embeddings."""
        whole, sides = self.found[first].all(1) & self.found[second].all(1), []
        for pictures in (first, second):
            rows, every = torch.from_numpy(self.rows[pictures[whole]]), self.embeddings
            vectors = torch.nn.functional.normalize(every.vectors[rows].sum(1), dim=2)
            sides.append(replace(every, vectors=vectors, yaw_deg=every.yaw_deg[rows].abs().mean(1)))
        return matcher(*sides).mean().item()


@METRICS.register_module(name="recognition")
class RecognitionMetric(BaseMetric):
    """Whatever the protocol asks, in percent but for scores. ROC plots go to the visualiser."""

    default_prefix = "face"

    def __init__(self, false_accept_rates: Sequence[float] = (0.01, 0.001)) -> None:
        super().__init__()
        self.rates = false_accept_rates

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.matchers: dict[str, Matcher] = data_samples[0]["matchers"]
        self.results += zip(data_batch["index"], (sample["embeddings"] for sample in data_samples), strict=True)

    def compute_metrics(self, results: list) -> dict[str, float]:
        protocol: Protocol = (self.dataset_meta or {})["protocol"]
        scores = _Scores([row for _, row in sorted(results, key=lambda result: result[0])])
        metrics = {"pictures with no face": float((~scores.found).sum()), **dict(self._verification(protocol, scores))}
        for (name, matcher), measure in product(self.matchers.items(), (self._ranks, self._poses, self._thresholds)):
            metrics |= {f"{name}/{key}": float(value) for key, value in measure(protocol, scores, matcher)}
        return metrics

    def _verification(self, protocol: Protocol, scores: _Scores) -> Iterator[tuple[str, float]]:
        for test, pairs in protocol.pairs.items():
            curves = {}
            for name, matcher in self.matchers.items():
                found = scores(matcher, *pairs.pictures.T)
                accuracies = 100 * fold_accuracies(found, pairs.same, pairs.folds)
                _, false, true = roc(found, pairs.same)
                curves[name] = false / false[-1], true / true[-1]
                yield f"{name}/{test} accuracy", float(accuracies.mean())
                yield f"{name}/{test} spread", float(accuracies.std())
                for rate in self.rates:
                    yield f"{name}/{test} accepted@{rate:g}", float(100 * curves[name][1][curves[name][0] <= rate][-1])
            Visualizer.get_current_instance().add_image(f"roc_{test}", roc_plot(curves, test))

    def _ranks(self, protocol: Protocol, scores: _Scores, matcher: Matcher) -> Iterator[tuple[str, float]]:
        gallery = np.array(protocol.gallery)
        for group, probes in protocol.probes.items():
            found = scores(matcher, np.array(probes)[:, None], gallery)
            own = protocol.people[probes][:, None] == protocol.people[gallery]
            yield (
                f"rank-1@{group}",
                100 * np.mean(found.max(1, where=own, initial=-1) > found.max(1, where=~own, initial=-1)),
            )

    def _poses(self, protocol: Protocol, scores: _Scores, matcher: Matcher) -> Iterator[tuple[str, float]]:
        if (templates := protocol.templates) is not None:
            for (i, first), (j, second) in product(enumerate(_POSES), repeat=2):
                yield f"{first} to {second}", scores.of_templates(matcher, templates[:, i, 0], templates[:, j, 1])

    def _thresholds(self, protocol: Protocol, scores: _Scores, matcher: Matcher) -> Iterator[tuple[str, float]]:
        """The threshold holds the rate in every crowd."""
        impostors, genuine = [], []
        for crowd in protocol.crowds.values():
            first, second = (usable := np.array(crowd)[scores.found[crowd]])[np.array(np.triu_indices(len(usable), 1))]
            found, same = scores(matcher, first, second), protocol.people[first] == protocol.people[second]
            impostors.append(found[~same])
            genuine += found[same].tolist()
        for rate in self.rates if impostors else ():
            yield f"threshold@{rate:g}", (threshold := max(threshold_at(crowd, rate) for crowd in impostors))
            if genuine:
                yield f"accepted@{rate:g}", 100 * np.mean(np.array(genuine) >= threshold)
