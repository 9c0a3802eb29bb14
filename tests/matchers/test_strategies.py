import pytest
import torch
from torch.nn.functional import normalize

from uvkit.matchers import FrontalToProfile, ProfileToFrontal, TemplateMatcher
from uvkit.plugins import entries
from uvkit.registry import MATCHERS
from uvkit.structures import Embeddings

VIEWS = ("photo", *(f"yaw {yaw}" for yaw in range(0, 91, 15)))


def faces(seed, *yaws, views=VIEWS):
    vectors = torch.randn(len(yaws), len(views), 8, generator=torch.Generator().manual_seed(seed))
    return Embeddings(normalize(vectors, dim=2), torch.tensor(yaws), views)


@pytest.mark.parametrize("name", entries(MATCHERS))
def test_each_is_the_same_either_way_round(name):
    matcher = MATCHERS.build({"type": name})
    views = tuple({*VIEWS, *getattr(matcher, "views", ())})
    first, second = faces(0, 5.0, -80.0, 30.0, views=views), faces(1, 70.0, 10.0, -30.0, views=views)
    torch.testing.assert_close(matcher(first, second), matcher(second, first))


def test_each_compares_the_views_that_the_paper_says():
    frontal, profile = faces(0, 4.0), faces(1, -71.0)
    (a,), (b,) = frontal.vectors, profile.vectors
    assert ProfileToFrontal()(frontal, profile).item() == pytest.approx(a[0] @ b[1])
    assert FrontalToProfile()(frontal, profile).item() == pytest.approx(a[VIEWS.index("yaw 75")] @ b[0])
    assert TemplateMatcher()(frontal, profile).item() == pytest.approx(
        torch.cosine_similarity(a[1:].sum(0), b[1:].sum(0), 0)
    )
    mixed = torch.cosine_similarity(2 * a[0] + a[3], 2 * b[0] + b[3], 0)
    assert TemplateMatcher([30], photo_weight=2)(frontal, profile).item() == pytest.approx(mixed)
