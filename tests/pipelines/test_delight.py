import numpy as np
import pygltflib
import pytest
from skimage.color import rgb2lab

from uvkit import Reconstructor


@pytest.fixture(scope="module")
def delighter():
    return Reconstructor(delight=True)


def cheeks(head):
    lab = rgb2lab(head.texture)
    return lab[470:530, 340:400].mean((0, 1)), lab[470:530, 624:684].mean((0, 1))


def test_a_shadow_is_taken_out_and_the_tone_kept(reconstructor, delighter, turned, head):
    photo = turned(0, size=600)
    shaded = np.uint8(photo * np.interp(np.arange(600), [250, 350], [1, 0.55])[:, None])
    baked, even = cheeks(reconstructor(shaded)), cheeks(delighter(shaded))
    assert baked[0][0] - baked[1][0] > 15
    assert np.linalg.norm(even[0] - even[1]) < 4
    assert np.linalg.norm(np.mean(cheeks(delighter(photo)), 0) - np.mean(cheeks(head), 0)) < 7


def test_only_its_material_is_lit(delighter, astronaut, head, tmp_path):
    for one, unlit in ((delighter(astronaut), False), (head, True)):
        one.save(tmp_path / "face.glb")
        (material,) = pygltflib.GLTF2().load(tmp_path / "face.glb").materials
        assert ("KHR_materials_unlit" in material.extensions) == unlit != one.record()["delighted"]
        assert material.pbrMetallicRoughness.metallicFactor == 0
