import pytest
import torch
from scipy.ndimage import uniform_filter

from uvkit.geometry.window import box_blur


@pytest.mark.parametrize("side", [3, 5])
def test_the_box_blur_agrees_with_scipy(side):
    maps = torch.rand(2, 3, 9, 14, generator=torch.Generator().manual_seed(0))
    expected = uniform_filter(maps.numpy(), side, mode="nearest", axes=(2, 3))
    torch.testing.assert_close(box_blur(maps, side), torch.from_numpy(expected))
