import pytest
import torch

from uvkit.structures import Detections


def test_a_structure_checks_its_shapes():
    with pytest.raises(ValueError, match=r"Detections.scores has shape \(3,\)"):
        Detections(torch.zeros(2, 4), torch.zeros(3))
    with pytest.raises(ValueError, match="boxes"):
        Detections(torch.zeros(2, 5), torch.zeros(2))


def test_indexing_keeps_the_batch_axis():
    found = Detections(torch.arange(12.0).view(3, 4), torch.tensor([0.25, 0.5, 0.75]))
    assert found[1].boxes.tolist() == [[4, 5, 6, 7]]
    assert [item.scores.tolist() for item in found[1:]] == [[0.5], [0.75]]
