import numpy as np
import pytest

from uvkit.geometry import crops


@pytest.mark.parametrize("seed", range(10))
def test_a_crop_of_a_ramp_shows_where_each_pixel_came_from(seed):
    rng = np.random.default_rng(seed)
    ramp = np.dstack(np.meshgrid(np.arange(900), np.arange(700))).astype(np.float32)
    affine = crops.crop_affine(rng.uniform(320, 380, 2), rng.uniform(20, 400), 48, rng.uniform(-180, 180))
    grid = np.dstack(np.meshgrid(np.arange(48), np.arange(48)))
    np.testing.assert_allclose(crops.transform(affine, crops.crop(ramp, affine, 48)), grid, atol=0.05)


def test_shrinking_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (800, 400))
    assert np.ptp(crops.crop(stripes, crops.crop_affine(np.array([400, 400]), 402, 50), 50)) <= 2


def test_a_crop_beyond_the_picture_is_padding():
    picture = np.zeros((30, 30, 3), np.uint8)
    assert (crops.crop(picture, crops.crop_affine(np.array([-900, 900]), 200, 16), 16) == crops.PADDING).all()
