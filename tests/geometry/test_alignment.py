import numpy as np
import pytest
import torch
from skimage.transform import estimate_transform

from uvkit.geometry import crops
from uvkit.geometry.alignment import FIVE_POINTS, align, five_points, framed_camera, similarity
from uvkit.geometry.camera import orbit_camera, project
from uvkit.geometry.sampling import reduce, shrink_weighted
from uvkit.structures import Box


@pytest.mark.parametrize("seed", range(5))
def test_the_similarity_is_scikit_images(seed):
    points = np.random.default_rng(seed).uniform(0, 300, (5, 2))
    theirs = estimate_transform("similarity", points, FIVE_POINTS).params[:2]
    np.testing.assert_allclose(similarity(points, FIVE_POINTS), theirs, atol=1e-8)


@pytest.mark.parametrize("box", [None, "ffhq", Box(1.5, 0.1, 1.2)])
@pytest.mark.parametrize("yaw", [0, 50, -90])
def test_a_crop_is_the_same_whatever_the_photos_roll_and_size(model, box, yaw):
    marks, cropped = model.mean[None, model.landmarks_68], []
    for roll, size in ((0, 200), (130, 900)):
        camera = orbit_camera(torch.tensor([[yaw, 0.0, roll]]), size)
        points = project(marks, camera)[0, :, :2].numpy()
        cropped.append(crops.transform(align(points, camera, 112, box), points))
    np.testing.assert_allclose(*cropped, atol=0.01)
    np.testing.assert_allclose(
        project(marks, framed_camera(marks, (yaw, 0, 0), 112, box))[0, :, :2], cropped[0], atol=0.01
    )
    assert ((five_points(cropped[0]) > 10) & (five_points(cropped[0]) < 102)).all()


@pytest.mark.parametrize("step", [2, 3, 7])
def test_blocks_are_averaged(step):
    pixels = np.random.default_rng(step).integers(0, 256, (50, 60, 3), np.uint8)
    means = pixels[1 : 1 + 4 * step, 5 : 5 + 6 * step].reshape(4, step, 6, step, 3).mean((1, 3))
    np.testing.assert_allclose(reduce(pixels, step, (1, 5), (4, 6)), means, atol=0.51)


@pytest.mark.parametrize("shape", [(6, 5), (7, 9), (1, 1)])
def test_weighted_shrinking_is_exact_by_area(shape):
    rng = np.random.default_rng(0)
    values, weight = rng.random((18, 20, 3), np.float32), rng.random((18, 20), np.float32)

    def pooled(maps):
        return maps.repeat(shape[0], 0).repeat(shape[1], 1).reshape(shape[0], 18, shape[1], 20, -1).mean((1, 3))

    expected = pooled(values * weight[..., None]) / pooled(weight)
    np.testing.assert_allclose(shrink_weighted(values, weight, shape)[0], expected, atol=1e-5)
