import math

import pytest
import torch

from uvkit.losses import ArcFaceLoss, ClassCentreLoss, SoftmaxLoss, SphereFaceLoss


def two_classes(kind, angle):
    """A feature of length 2 at an angle to its own class, which lies along x; the other class lies along y."""
    loss = kind(dimension=2, people=2)
    loss.classes.data = torch.eye(2)
    return loss, (2 * torch.tensor([[math.cos(angle), math.sin(angle)]]), torch.tensor([0]))


def entropy(own, other):
    return math.log1p(math.exp(other - own))


@pytest.mark.parametrize("angle", [0.3, 1.0, 2.0])
def test_the_classifiers_follow_their_papers(angle):
    loss, batch = two_classes(SoftmaxLoss, angle)
    assert loss(*batch).item() == pytest.approx(entropy(2 * math.cos(angle), 2 * math.sin(angle)), rel=1e-4)
    loss, batch = two_classes(ArcFaceLoss, angle)
    assert loss(*batch).item() == pytest.approx(entropy(64 * math.cos(angle + 0.5), 64 * math.sin(angle)), abs=1e-3)
    loss, batch = two_classes(SphereFaceLoss, angle)
    k = int(angle // (math.pi / 4))
    for steps, plain in ((0, 1000), (10**6, 5)):
        loss.steps.fill_(steps)
        own = (plain * math.cos(angle) + (-1) ** k * math.cos(4 * angle) - 2 * k) / (1 + plain)
        assert loss(*batch).item() == pytest.approx(entropy(2 * own, 2 * math.sin(angle)), rel=1e-4)


def test_a_centre_moves_by_its_summed_offset_over_its_count_plus_one():
    loss, features = ClassCentreLoss(1, 3, weight=0.1), torch.tensor([[1.0], [5.0], [4.0]], requires_grad=True)
    value = loss(features, torch.tensor([0, 0, 1]))
    value.backward()
    assert value.item() == pytest.approx(0.1 * (1 + 25 + 16) / 3 / 2)
    assert loss.centres.grad[:, 0].tolist() == pytest.approx([-6 / 3, -4 / 2, 0])
    torch.testing.assert_close(features.grad, 0.1 * features.detach() / 3)
