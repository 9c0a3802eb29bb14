"""Each CPU kernel against its plain torch twin, which is what an accelerator runs."""

import gc
import threading
from collections import defaultdict

import numpy as np
import pytest
import scipy.ndimage
import torch

from uvkit.geometry import maps
from uvkit.geometry.device import Twinned
from uvkit.structures import Fragments

# Kernels that give 8-bit pixels round them. The rest must agree to float32's precision, except where a threshold falls.
ROUNDED = {"stretch", "resize", "squares"}


def numbers(result):
    if isinstance(result, list | tuple):
        return [each for part in result for each in numbers(part)]
    values = result.depth.clamp(max=9) if isinstance(result, Fragments) else torch.as_tensor(result)
    return [values / 255 if values.dtype == torch.uint8 else values.double().clone()]


def test_every_kernel_agrees_with_its_twin_on_what_a_reconstruction_gives_it(
    reconstructor, hopper, turned, monkeypatch
):
    photos, shares, inside = [hopper, turned(35), turned(-80)], defaultdict(float), threading.Lock()

    def both(twinned, *args):
        if not inside.acquire(blocking=False):
            return twinned.kernel(*args)
        plain = twinned.plain(*args)
        plain = numbers(args[-1] if plain is None else plain)
        result = twinned.kernel(*args)
        inside.release()
        for first, second in zip(plain, numbers(args[-1] if result is None else result), strict=True):
            allowed = 1.5 / 255 if twinned.__name__ in ROUNDED else 1e-4 * max(1, second.abs().max())
            wrong = ~((first - second).abs() <= allowed)
            shares[twinned.__name__] = max(shares[twinned.__name__], wrong.double().mean().item())
        return result

    monkeypatch.setattr(Twinned, "__call__", both)
    for photo in photos:
        reconstructor(photo)
    assert set(shares) == {each.__name__ for each in gc.get_objects() if type(each) is Twinned}
    assert {name: share for name, share in shares.items() if share > (1e-3 if name == "draw" else 2e-5)} == {}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("way", ["kernel", "plain"])
def test_filters_agree_with_scipy_at_odd_sizes(seed, way):
    rng = np.random.default_rng(seed)
    values = rng.random((2, 3, *rng.integers(20, 40, 2)), np.float32)
    height, width = rng.integers(2, 7, 2).tolist()
    for ours, theirs in (
        (maps.dilate, lambda: scipy.ndimage.maximum_filter(values, (1, 1, height, width), mode="constant", cval=-1)),
        (maps.erode, lambda: scipy.ndimage.minimum_filter(values, (1, 1, height, width), mode="constant", cval=2)),
        (maps.box, lambda: scipy.ndimage.uniform_filter(values, (1, 1, height, width), mode="mirror")),
    ):
        np.testing.assert_allclose(getattr(ours, way)(torch.from_numpy(values), height, width), theirs(), atol=1e-6)
    truth = scipy.ndimage.gaussian_filter(values, (0, 0, 2, 1), mode="mirror")
    np.testing.assert_allclose(maps.blur(torch.from_numpy(values), 2, 1), truth, atol=1e-5)
    mask = values[:1, :1] > 0.01
    exact = scipy.ndimage.distance_transform_edt(mask[0, 0])
    found = getattr(maps.distance, way)(torch.from_numpy(mask).float(), 7.5)
    np.testing.assert_allclose(found[0, 0], exact.clip(0, 7.5), rtol=0.05)
