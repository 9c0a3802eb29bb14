"""The detector's loss."""

from torch import Tensor, nn

from uvkit.registry import LOSSES


@LOSSES.register_module(name="detection")
class DetectionLoss(nn.Module):
    """Quality focal loss (Li et al. 2020) on the cell scores, and L1 on the boxes in units of their size."""

    def __init__(self, box_weight: float = 3.0) -> None:
        super().__init__()
        self.box_weight = box_weight

    def forward(self, logits: Tensor, boxes: Tensor, target_scores: Tensor, target_boxes: Tensor) -> dict[str, Tensor]:
        """Scores are (B, h, w), with a negative target where a cell is ignored; boxes are (B, h, w, 4)."""
        target = target_scores.clamp(min=0)
        total = target.sum().clamp(min=1)
        entropy = nn.functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        focal = entropy * (logits.sigmoid() - target).square() * (target_scores >= 0)
        sides = (target_boxes[..., 2:] - target_boxes[..., :2]).amax(-1).clamp(min=1)
        box_error = (boxes - target_boxes).abs().mean(-1) / sides
        return {"score_loss": focal.sum() / total, "box_loss": self.box_weight * (box_error * target).sum() / total}
