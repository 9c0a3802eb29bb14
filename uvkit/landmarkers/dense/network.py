"""The dense landmark network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from uvkit.networks.mobilenet import MobileNetV3
from uvkit.networks.pyramid import Merge, cell_centres, separable
from uvkit.networks.stored import StoredNetwork

STRIDE = 8


class Prediction(NamedTuple):
    points: Tensor  # (B, L, 2) in the crop's pixels
    miss_px: Tensor  # (B, L): the distance from the truth that the network expects
    attention: Tensor  # (B, L, cells): log-probabilities
    masks: Tensor  # (B, 3, size / 2, size / 2): logits of anything else, skin and hair
    presence: Tensor  # (B,): logit that the crop shows a roughly upright face


class DenseNetwork(StoredNetwork):
    """Each point attends to the cells near it, and reads its offset and its uncertainty from their features."""

    KIND = "dense landmarker"

    def __init__(
        self, vertex_ids: list[int], layout_id: str, size: int = 160, depth: int = 13, width: int = 96
    ) -> None:
        super().__init__(vertex_ids=vertex_ids, layout_id=layout_id, size=size, depth=depth, width=width)
        self.vertex_ids, self.layout_id, self.size = torch.tensor(vertex_ids), layout_id, size
        self.backbone = MobileNetV3(depth)
        at_4, at_8, at_16, at_32 = self.backbone.widths
        self.merge_16 = Merge(at_32, at_16, 4 * width // 3, kernel=5)
        self.merge_8 = Merge(4 * width // 3, at_8, width)
        self.refine = separable(width, width)
        self.queries = nn.Linear(width, len(vertex_ids), bias=False)
        self.readout = nn.Parameter(torch.zeros(len(vertex_ids), 3, width))
        self.readout_bias = nn.Parameter(torch.zeros(len(vertex_ids), 3))
        self.merge_4 = Merge(width, at_4, 24)
        self.masks = nn.Sequential(nn.Conv2d(24, 12, 1), nn.PixelShuffle(2))
        self.presence = nn.Linear(at_32, 1)

    def forward(self, images: Tensor) -> Prediction:
        at_4, at_8, at_16, at_32 = self.backbone(images)
        merged = self.merge_8(self.merge_16(at_32, at_16), at_8)
        features = (merged + self.refine(merged)).flatten(2).float()
        attention = (self.queries.weight.float() @ features).log_softmax(2)
        cells = cell_centres(merged.shape[2:], STRIDE).flatten(0, 1).to(features)
        pooled = attention.exp() @ torch.cat([cells.expand(images.shape[0], -1, -1), features.transpose(1, 2)], 2)
        read = torch.einsum("blc,lkc->blk", pooled[..., 2:], self.readout) + self.readout_bias
        return Prediction(
            points=pooled[..., :2] + read[..., :2],
            miss_px=0.2 + 2 * (0.3 * read[..., 2]).clamp(max=4).exp(),
            attention=attention,
            masks=self.masks(self.merge_4(merged, at_4)),
            presence=self.presence(at_32.mean((2, 3)))[:, 0],
        )
