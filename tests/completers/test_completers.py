from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from skimage.color import rgb2lab

from uvkit.errors import ConfigError
from uvkit.geometry.shading import interpolate
from uvkit.geometry.view import view_of
from uvkit.pipelines import Unwrapper
from uvkit.plugins import build
from uvkit.registry import COMPLETERS
from uvkit.structures import Masks, Observation, PartialUV, Photo

SKIN = (200, 150, 125)


@pytest.fixture(scope="module", params=["mirror", "uvgan"])
def complete(model, renderer, request):
    unwrap = Unwrapper(model, renderer)
    completer = build(COMPLETERS, {"type": request.param}, head_model=model, renderer=renderer)

    def run(fit, colours, hair=None, size=256):
        """Photograph the head with these vertex colours on green, and complete the texture of that photo."""
        view = view_of(renderer, fit.vertices[0].numpy(), model.layout.triangles, fit.camera, (640, 640))
        hair = np.zeros(len(model.mean)) if hair is None else hair
        drawn = interpolate(
            view.fragments, view.triangles, np.c_[np.broadcast_to(colours, (len(hair), 3)), 1 - hair, hair]
        )
        photo = Photo(np.uint8(np.where(view.covered[..., None], drawn[..., :3] + 0.5, (0, 255, 0))))
        masks = Masks(*torch.from_numpy(drawn[..., 3:]).permute(2, 0, 1)[:, None].contiguous(), torch.eye(2, 3)[None])
        run.observation = Observation(unwrap(photo, fit, masks, size), fit, photo)
        texture = completer(run.observation, seed=0).texture[0].permute(1, 2, 0).numpy()
        return 255 * texture[: size * 220 // 256]

    # Unseen ears, and the skin that they shade, are darker on purpose.
    def in_the_open(size=256):
        shaded = (model.regions["open_to_light"] < 0.99) & (np.abs(model.mean[:, 0].numpy()) > 0.055)
        near = cv2.dilate(unwrap.atlas(256).spread(shaded)[:220], np.ones((5, 5)))
        return cv2.resize(near, (size, size * 220 // 256)) == 0

    run.in_the_open, run.name = in_the_open, request.param
    run.completer, run.spread = completer, lambda values: unwrap.atlas(256).spread(values)[:220]
    return run


@pytest.mark.parametrize("size", [256, 333, 1024, 4096])
def test_flat_grey_stays_flat_grey(complete, posed, size):
    texture = complete(posed(35), 128, size=size)
    errors = np.abs(texture - 128)[complete.in_the_open(size)]
    assert errors.max() < 2 if complete.name == "mirror" else np.median(errors) < 2  # a generator paints in a face
    assert np.ptp(texture, axis=2).max() < 2
    assert texture.min() > 32
    assert np.abs(texture[:, 0] - texture[:, -1]).max() < 0.5


@pytest.mark.parametrize("tone", [(250, 220, 205), SKIN, (120, 80, 60), (50, 32, 26)])
@pytest.mark.parametrize("yaw_deg", [0, 90])
def test_filled_skin_has_the_tone_of_seen_skin(complete, posed, tone, yaw_deg):
    lab = rgb2lab(complete(posed(yaw_deg), tone) / 255)
    filled = complete.in_the_open() & (complete.observation.partial.visibility[0, 0, :220].numpy() == 0)
    errors = np.linalg.norm(lab - rgb2lab(np.array(tone) / 255), axis=2)[filled]
    assert errors.max() < 2 if complete.name == "mirror" else errors.mean() < 5


@pytest.mark.parametrize("size", [512, 2048])
def test_seen_texels_keep_the_photos_detail_and_their_twins_get_it(complete, model, posed, size):
    freckles = np.random.default_rng(0).uniform(0.85, 1, (len(model.mean), 1))
    texture = complete(posed(-85), freckles * SKIN, size=size)[..., 0]
    partial, cheek = (
        complete.observation.partial,
        np.s_[size * 40 // 100 : size * 52 // 100, size * 66 // 100 : size * 76 // 100],
    )
    photo, seen, filled = (
        (part - cv2.blur(part, (size // 50,) * 2))[cheek].ravel()
        for part in (255 * partial.texture[0, 0].numpy(), texture, texture[:, ::-1])
    )
    assert partial.visibility[0, 0][cheek].min() > 0.4
    assert np.corrcoef(photo, seen)[0, 1] > 0.99
    assert 0.7 < filled.std() / photo.std() < 1.3


def test_a_mark_is_mirrored_only_where_the_other_cheek_is_unseen(complete, model, posed):
    cheek = model.mean[model.landmarks_68[[13, 35, 45]]].mean(0)
    distance = (model.mean - cheek)[:, :2].norm(dim=1).numpy() + (model.mean[:, 2].numpy() < 0.03)
    colours, mark = np.where(distance[:, None] < 0.006, 20, SKIN), complete.spread(distance) < 0.003
    mark &= complete.spread(model.regions["face"]) > 0.9
    frontal, profile = (complete(posed(yaw_deg), colours)[..., 0] for yaw_deg in (0, -85))
    assert np.median(frontal[mark]) < 30
    assert frontal[:, ::-1][mark].min() > 190
    assert np.median(profile[:, ::-1][mark]) < 40


@pytest.mark.parametrize("yaw_deg", [0, 45, 90])
def test_light_from_one_side_leaves_no_step_and_no_seam(complete, model, posed, yaw_deg):
    light = 0.7 + 0.3 * np.tanh(model.mean[:, :1].numpy() / 0.04)
    texture = complete(posed(yaw_deg), light * SKIN)
    steps = np.abs(np.diff(texture[:, 120:136, 0], axis=1))
    excess = steps[:, 7] - 2 * np.median(steps, 1)  # over the slope on either side
    assert excess.mean() < 0.5
    if complete.name == "mirror":  # a generator paints in features, which have edges of their own
        assert excess.max() < 3
        assert np.quantile(np.abs(np.diff(texture, axis=1)), 0.99) < 8
    assert np.abs(texture[:, 0] - texture[:, -1]).max() < 0.1
    assert np.abs(texture[0] - texture[0, ::-1]).max() < 0.1


@pytest.mark.parametrize("hair_colour", [(20, 18, 18), (215, 185, 120), None])
def test_the_back_of_the_head_follows_the_photo(complete, model, posed, hair_colour):
    hair = (model.regions["scalp"] > 0.5) * float(hair_colour is not None)
    texture = complete(posed(0), np.where(hair[:, None], hair_colour or SKIN, SKIN), hair)
    _, y, z = complete.spread(model.mean.numpy()).transpose(2, 0, 1)
    assert np.abs(texture[(z < -0.07) & (y > 0)].mean(0) - (hair_colour or SKIN)).max() < 6
    assert np.abs(texture[y < -0.11].mean(0) - SKIN).max() < 6


def test_a_bald_crown_leaves_the_hair_round_the_back(complete, model, posed):
    brow = model.mean[model.landmarks_68[19], 1].item()
    hair = (model.regions["scalp"] > 0.5) * (model.mean[:, 1].numpy() < brow + 0.025) * 1.0
    texture = complete(posed(0), np.where(hair[:, None], 30, SKIN), hair)
    _, y, z = complete.spread(model.mean.numpy()).transpose(2, 0, 1)
    assert texture[(z < -0.07) & (np.abs(y - brow) < 0.01)].mean() < 50


def test_the_colour_of_an_unseen_iris_stays_off_the_white(model, renderer):
    mirror = build(COMPLETERS, {"type": "mirror"}, head_model=model, renderer=renderer)
    seen = torch.ones(1, 1, 1024, 1024) * (torch.arange(1024) < 800)[:, None]
    partial = PartialUV(seen * torch.tensor(SKIN)[:, None, None] / 255, seen, model.layout.id)
    brown, blue = (
        mirror.complete(partial, 0, torch.tensor([[[1.0, 1, 1], [1, 1, gain]]])).texture[0] for gain in (1, 3)
    )
    tinted = blue[2] > 1.2 * brown[2]
    assert tinted.sum() > 1000
    assert brown[1][tinted].max() < 0.35 < brown[1][cv2.dilate(tinted.byte().numpy(), np.ones((9, 9))) > 0].max()


def test_a_map_of_another_layout_is_refused(complete, posed):
    complete(posed(0), SKIN)
    other = replace(complete.observation, partial=replace(complete.observation.partial, layout_id="other"))
    with pytest.raises(ConfigError, match="other"):
        complete.completer(other, seed=0)


def test_a_generator_cannot_put_the_hidden_side_in_shadow(complete, posed, monkeypatch):
    if complete.name == "mirror":
        pytest.skip("has no generator")
    side_lit = torch.tensor(SKIN)[None, :, None, None] / 255 * torch.where(torch.arange(256) < 128, 1, 0.3)
    monkeypatch.setattr(complete.completer.generator, "forward", lambda *_: side_lit.repeat(1, 1, 256, 1))
    cheeks = complete(posed(85), SKIN)[95:125]
    np.testing.assert_allclose(cheeks[:, 150:180].mean((0, 1)), cheeks[:, 76:106].mean((0, 1)), rtol=0.1)
