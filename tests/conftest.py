import os
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import torch
from matplotlib import cbook
from PIL import Image

from uvkit import Reconstructor
from uvkit.geometry.camera import orbit_camera, project
from uvkit.renderers import CPURenderer
from uvkit.structures import Fit


@pytest.fixture(scope="session")
def reconstructor():
    return Reconstructor()


@pytest.fixture(scope="session")
def model(reconstructor):
    return reconstructor.pipeline.head_model


@pytest.fixture(scope="session")
def renderer():
    return CPURenderer()


@pytest.fixture(scope="session")
def astronaut():
    return skimage.data.astronaut()


@pytest.fixture(scope="session")
def hopper():
    with cbook.get_sample_data("grace_hopper.jpg") as file:
        return np.asarray(Image.open(file))


@pytest.fixture(scope="session")
def head(reconstructor, astronaut):
    return reconstructor(astronaut)


@pytest.fixture(scope="session")
def posed(model):
    """The mean head at a known yaw, in a picture of 640 pixels a side."""

    def make(yaw_deg, **expression):
        camera, identity = orbit_camera(torch.tensor([[float(yaw_deg), 0, 0]]), 640), torch.zeros(1, 80)
        weights = torch.tensor([[float(expression.get(name, 0)) for name in model.expression_names]])
        vertices = model.shape(identity, weights)
        landmarks = project(vertices[:, model.landmarks_68], camera)[..., :2]
        return Fit(camera, identity, weights, vertices, landmarks, torch.ones(1))

    return make


def named_by(variable, what):
    if variable not in os.environ:
        pytest.skip(f"needs {variable}: {what}, as docs/training.md describes")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def london_folder():
    return named_by("UVKIT_TEST_DATA", "the folder of photo sets") / "london"


@pytest.fixture(scope="session")
def teachers_folder():
    return named_by("UVKIT_TEST_MODELS", "the folder of teachers")


@pytest.fixture(scope="session")
def anny_wheel():
    return named_by("UVKIT_TEST_ANNY", "the anny wheel")
