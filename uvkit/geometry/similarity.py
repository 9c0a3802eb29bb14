"""How alike two pictures (B, 3, H, W) in [0, 1] are, over the pixels of a mask (B, 1, H, W). Results are (B,)."""

from torch import Tensor
from torch.nn.functional import avg_pool2d

_SSIM_SIDE = 7


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """NaN where the mask is empty."""
    return (values.mean(1, keepdim=True) * mask).sum((1, 2, 3)) / mask.sum((1, 2, 3))


def psnr(first: Tensor, second: Tensor, mask: Tensor) -> Tensor:
    return -10 * masked_mean((first - second).square(), mask).clamp(min=1e-10).log10()


def ssim(first: Tensor, second: Tensor, mask: Tensor) -> Tensor:
    """As scikit-image has it by default: 7x7 windows, sample covariance, and no border."""
    x, y, rim, count = first.double(), second.double(), _SSIM_SIDE // 2, _SSIM_SIDE**2
    mx, my, xx, yy, xy = (avg_pool2d(part, _SSIM_SIDE, 1) for part in (x, y, x * x, y * y, x * y))
    variances, covariance = ((part * count / (count - 1)) for part in (xx + yy - mx * mx - my * my, xy - mx * my))
    scores = (
        (2 * mx * my + 0.01**2) * (2 * covariance + 0.03**2) / ((mx * mx + my * my + 0.01**2) * (variances + 0.03**2))
    )
    return masked_mean(scores, mask[..., rim:-rim, rim:-rim]).float()
