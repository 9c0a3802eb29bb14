import cv2
import numpy as np
import pytest
import torch
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from uvkit.evaluation import CompletionMetric
from uvkit.geometry import window
from uvkit.geometry.similarity import psnr, ssim
from uvkit.structures import Observation, PartialUV


def batch(picture):
    return torch.from_numpy(picture).permute(2, 0, 1)[None].float()


@pytest.mark.parametrize("masked", [False, True])
def test_psnr_and_ssim_agree_with_scikit_image(astronaut, masked):
    first = astronaut[:90, 150:270] / 255
    second = cv2.blur(first, (3, 3)) * 0.9
    mask = np.random.default_rng(0).random((90, 120)) > 0.5 * masked
    mean, scores = structural_similarity(first, second, channel_axis=2, data_range=1, full=True)
    arguments = batch(first), batch(second), batch(mask[..., None])
    assert psnr(*arguments).item() == pytest.approx(peak_signal_noise_ratio(first[mask], second[mask]), abs=1e-3)
    assert ssim(*arguments).item() == pytest.approx(
        scores[3:-3, 3:-3][mask[3:-3, 3:-3]].mean() if masked else mean, abs=1e-5
    )


def test_the_completion_metric_on_a_worked_case(posed, model):
    # The left half is seen. The right half has half the true grain, and its bottom quarter is not known.
    visibility = (torch.arange(512) < 256).float().expand(1, 1, 512, 512)
    observation = Observation(PartialUV(torch.zeros(1, 3, 512, 512), visibility, model.layout.id), posed(0), None)
    grain, known = 0.2 * window.noise(1, 0)[0].sign(), torch.ones(1, 256, 256)
    known[:, 192:, 128:] = 0
    output = 0.5 + grain * torch.where(torch.arange(256) < 128, 1, 0.5) + (1 - known)
    metric = CompletionMetric()
    data = {"observation": [observation], "truth": [0.5 + grain], "known": [known], "yaw_deg": [-60]}
    metric.process(data, [{"window": output}])
    scores = metric.compute_metrics(metric.results)
    assert scores["unseen_psnr@60"] == pytest.approx(20, abs=1e-3)
    assert scores["psnr@60"] == pytest.approx(20 + 10 * np.log10(7 / 3), abs=1e-3)
    assert scores["detail@60"] == pytest.approx(0.25, abs=0.01)
