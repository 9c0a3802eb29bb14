import math

import pytest
import torch

from uvkit.losses import DetectionLoss, LandmarkLoss, MaskLoss


def test_detection_loss_on_a_worked_case():
    scores, truth = torch.tensor([[[1.0, 0, -1]]]), torch.tensor([0.0, 0, 20, 10]).expand(1, 1, 3, 4)
    losses = DetectionLoss(box_weight=1)(torch.zeros(1, 1, 3), truth + 2, scores, truth)
    assert losses["score_loss"].item() == pytest.approx(2 * math.log(2) / 4)
    assert losses["box_loss"].item() == pytest.approx(2 / 20)


def test_landmark_loss_on_a_worked_case():
    # The first point lies midway between the top two of four cells; the second has no weight.
    truth, weight = torch.tensor([[[7.5, 3.5], [0, 0]]]), torch.tensor([[1.0, 0]])
    attention = torch.tensor([0.5, 0.25, 0.125, 0.125]).log().expand(1, 2, 4)
    losses = LandmarkLoss(1, 1)(truth + torch.tensor([3.0, 4]), torch.full((1, 2), 5.0), attention, 8, truth, weight)
    assert losses["point_loss"].item() == pytest.approx(4 * math.log(1 + 5 / 3), rel=1e-3)
    assert losses["attention_loss"].item() == pytest.approx(1.5 * math.log(2))
    assert losses["uncertainty_loss"].item() == pytest.approx(1 + math.log(5), rel=1e-3)


def test_mask_loss_agrees_with_cross_entropy():
    logits, truth = torch.randn(2, 2, 3, 4, 4, generator=torch.Generator().manual_seed(0))
    ours = MaskLoss(1)(logits, truth.softmax(1), torch.ones(2, 4, 4))["mask_loss"]
    torch.testing.assert_close(ours, torch.nn.functional.cross_entropy(logits, truth.softmax(1)))
