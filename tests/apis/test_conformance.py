import pytest
import torch

from uvkit.apis.conformance import check_completer
from uvkit.cli import main
from uvkit.interfaces import Completer
from uvkit.registry import COMPLETERS
from uvkit.structures import FullUV


@pytest.mark.parametrize("name", ["uvgan", "mirror"])
def test_our_completers_conform(name, capsys):
    assert main(["check", name]) == 0
    assert capsys.readouterr().out.count("ok ") == 7


def test_each_breach_is_named(monkeypatch):
    class Careless(Completer):
        def forward(self, observation, *, seed):
            texture = observation.partial.texture.mul_(0.5)
            return FullUV(texture * torch.rand(()), observation.partial.layout_id)

    monkeypatch.setitem(COMPLETERS.module_dict, "careless", Careless)
    failed = [requirement.split()[:3] for requirement, failure in check_completer("careless") if failure]
    assert [" ".join(words) for words in failed][:4] == [
        "leaves its input",
        "fills the unseen",
        "keeps the texels",
        "gives the same",
    ]
