"""The vertices that the landmark network learns to find."""

import numpy as np

from uvkit.interfaces import HeadModel


def dense_vertices(head: HeadModel, count: int) -> np.ndarray:
    """The 68 landmarks, the pupils, and about `count` in all: symmetric, and closest on lids, lips, nose and ears."""
    regions, mean = head.regions, head.mean.numpy()
    lines = regions["lid_line"] + regions["inner_lip_line"] + regions["outer_lip_line"]
    nose = np.exp(-((np.linalg.norm(mean - mean[head.landmarks_68[33]], axis=1) / 0.028) ** 2))
    midline = head.mirror == np.arange(len(mean))
    density = 0.4 + regions["face"] * (0.6 + 0.7 * nose + 0.5 * midline) + regions["ears"]
    outer = (regions["skin"] > 0.5) & (regions["lids"] < 0.5) & (regions["lips"] < 0.2) & (mean[:, 1] > -0.125)
    density = np.where(lines > 0.5, 3.5, density * outer)
    chosen = [*head.landmarks_68.tolist(), *head.pupils()]
    distance = np.linalg.norm(mean[:, None] - mean[chosen], axis=2).min(1)
    while len(chosen) < count:
        # A point just off the midline would sit on top of its twin.
        vertex = int((np.where(midline, distance, np.minimum(distance, 2 * np.abs(mean[:, 0]))) * density).argmax())
        for twin in sorted({vertex, int(head.mirror[vertex])}):
            chosen.append(twin)
            distance = np.minimum(distance, np.linalg.norm(mean - mean[twin], axis=1))
    return np.array(chosen)
