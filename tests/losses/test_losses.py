import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from uvkit.losses import (
    AdversarialLoss,
    CentreLoss,
    DetailLoss,
    DetectionLoss,
    GapLoss,
    L1Loss,
    LandmarkLoss,
    MaskLoss,
    MSELoss,
)
from uvkit.losses.features import FeatureTaps, feature_distance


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


def test_pixel_losses_count_only_what_is_known():
    output, known = torch.tensor([0.25, 1]).expand(1, 3, 1, 2), torch.tensor([[[[1.0, 0]]]])
    assert L1Loss(3)(output, 0 * output, known).item() == pytest.approx(3 * 0.5)
    assert MSELoss()(output, 0 * output, known).item() == pytest.approx(0.25)


def test_the_detail_loss_prefers_other_grain_to_blur():
    truth, other = 0.5 + 0.05 * torch.randn(2, 1, 1, 64, 64, generator=torch.Generator().manual_seed(0))
    flat, known = torch.full_like(truth, 0.5), torch.ones_like(truth)
    assert L1Loss()(flat, truth, known) < L1Loss()(other, truth, known)
    assert DetailLoss()(flat, truth, known) > 5 * DetailLoss()(other, truth, known)


def test_adversarial_and_centre_losses_on_worked_cases():
    likely = torch.tensor([math.log(3)])  # three to one that it is real
    assert AdversarialLoss(2)(likely).item() == pytest.approx(-2 * math.log(0.75))
    assert AdversarialLoss(2).of_discriminator(likely, likely).item() == pytest.approx(-math.log(0.75 * 0.25) / 2)
    assert CentreLoss()(torch.tensor([[3.0, 4], [1, 1]]), torch.tensor([[0.0, 0], [1, 1]])).item() == 12.5


def test_the_gap_loss_sees_a_lid_move_and_not_the_head():
    truth, weight = torch.zeros(1, 68, 2), torch.ones(1, 68)
    points = truth + 5
    points[0, 37, 1] += 7
    assert GapLoss()(points, truth, weight)["gap_loss"].item() == pytest.approx((7 + 6 * 0.1) / 7, rel=1e-3)


def test_the_feature_distance_is_that_of_unit_vectors():
    ours, theirs = torch.randn(2, 3, 8, 4, 4, generator=torch.Generator().manual_seed(0))
    expected = 2 - 2 * torch.cosine_similarity(ours, theirs)
    torch.testing.assert_close(feature_distance(ours, theirs)[:, 0], expected)
    assert feature_distance(0 * ours, 0 * ours).abs().max() < 1e-5


def test_taps_give_a_thread_its_own_features_only():
    network = torch.nn.Module()
    network.layers = torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Tanh())
    taps = FeatureTaps(network, [1])

    def interrupted(values):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(taps, network.layers, 2 * values).result()
        return network.layers(values)

    assert [maps.tolist() for maps in taps(interrupted, torch.tensor([-1.0, 3]))[1]] == [[0, 3]]
