import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("device", ["standin", pytest.param("cuda", marks=no_gpu)])
def test_the_pipeline_runs_in_batches_off_the_cpu(device):
    here = Path(__file__).parent
    paths = os.pathsep.join([str(here), *sys.path])
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", here / "scenarios.py"],
        env=os.environ | {"UVKIT_TEST_DEVICE": device, "PYTHONPATH": paths, "NVIDIA_TF32_OVERRIDE": "0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
