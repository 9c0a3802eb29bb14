from itertools import pairwise

import numpy as np
import pytest
import torch
from mmengine.visualization import Visualizer

from uvkit.evaluation import RecognitionMetric
from uvkit.evaluation.protocols import fold_accuracies, roc, threshold_at
from uvkit.matchers import DirectMatcher
from uvkit.structures import Embeddings, Pairs, Protocol


def known_scores(seed, count=200):
    rng = np.random.default_rng(seed)
    same = rng.random(count) < 0.5
    return (rng.normal(same * 1.5, 1)).round(1), same, np.arange(count) % 10  # rounded, for ties


@pytest.mark.parametrize("seed", range(5))
def test_ten_folds_agree_with_a_search_over_every_threshold(seed):
    scores, same, folds = known_scores(seed)
    expected = []
    for fold in range(10):
        seen = sorted(set(scores[folds != fold]), reverse=True)
        candidates = [np.inf, *((a + b) / 2 for a, b in pairwise(seen)), seen[-1]]
        best = max(
            candidates,
            key=lambda t: sum((s >= t) == y for s, y, f in zip(scores, same, folds, strict=True) if f != fold),
        )
        expected.append(np.mean([(s >= best) == y for s, y, f in zip(scores, same, folds, strict=True) if f == fold]))
    np.testing.assert_allclose(fold_accuracies(scores, same, folds), expected)


def test_no_fold_is_scored_at_its_own_threshold():
    """Each fold is separable, but the last lies wholly above the others' threshold."""
    same, folds = np.arange(40) % 2 == 0, np.arange(40) // 4
    assert fold_accuracies(same + 10.0 * (folds == 9), same, folds).tolist() == [1] * 9 + [0.5]


def test_the_area_under_the_roc_is_the_chance_of_a_right_order():
    scores, same, _ = known_scores(0)
    _, false, true = roc(scores, same)
    chance = np.mean((np.sign(scores[same][:, None] - scores[~same]) + 1) / 2)
    assert np.trapezoid(true / true[-1], false / false[-1]) == pytest.approx(chance)


@pytest.mark.parametrize(("rate", "accepted"), [(0.01, 10), (0.001, 1), (0.0001, 0)])
def test_a_threshold_holds_its_rate(rate, accepted):
    scores = np.random.default_rng(0).normal(size=1000)
    assert (scores >= threshold_at(scores, rate)).sum() == accepted


def test_the_metric_on_faces_at_known_angles(tmp_path):
    """Three people, each at 0, 100 and 200 degrees of a circle; one probe strays, and one has no face."""
    angles = [0, 100, 200, 10, 160, None]
    rows = [a is not None and torch.tensor([[[np.cos(r := np.radians(a)), np.sin(r)]]]) for a in angles]
    rows = [None if row is False else Embeddings(row, torch.zeros(1), ("photo",)) for row in rows]
    pairs = Pairs(np.array([[0, 3], [1, 3], [2, 5], [0, 4]] * 2), np.array([True, False] * 4), np.arange(8) // 4)
    Visualizer.get_instance("metric", vis_backends=[{"type": "LocalVisBackend"}], save_dir=str(tmp_path))
    metric = RecognitionMetric([0.25])
    metric.dataset_meta = {
        "protocol": Protocol(
            np.array(list("abcabc")),
            {"T": pairs},
            [0, 1, 2],
            {"all": [3, 4, 5]},
            np.array([[[[0], [3]], [[1], [4]], [[2], [2]]]]),
            {"everyone": [0, 1, 2, 3, 4, 5]},
        )
    }
    metric.process(
        {"index": range(5, -1, -1)}, [{"embeddings": r, "matchers": {"d": DirectMatcher()}} for r in rows[::-1]]
    )
    found = metric.compute_metrics(metric.results)
    assert (found["pictures with no face"], found["d/T accuracy"]) == (1, 75)
    assert found["d/rank-1@all"] == pytest.approx(100 / 3)
    assert found["d/front to three-quarter"] == pytest.approx(np.cos(np.radians(160)))
    assert found["d/threshold@0.25"] == pytest.approx(
        np.cos(np.radians(100))
    )  # above it: 40 and 90 degrees, of 8 pairs
    assert len(list(tmp_path.glob("**/roc_T*.png"))) == 1
