import json

import numpy as np
import pytest
from PIL import Image

from uvkit import Verifier
from uvkit.cli import main
from uvkit.errors import ConfigError, InputError, NoFaceError
from uvkit.io import london


def test_verify_prints_the_contract(people, capsys):
    assert main(["verify", str(people / "sally.png"), str(people / "eileen/-50.png"), "--json"]) == 0
    verdict = json.loads(capsys.readouterr().out)
    assert list(verdict) == ["score", "threshold", "same"]
    assert verdict["same"] is True
    assert verdict["score"] > verdict["threshold"]


def test_two_people_differ_either_way_round_and_a_photo_is_itself(verifier, astronaut, hopper):
    different = verifier(astronaut, hopper)
    assert not different.same
    assert verifier(hopper, astronaut).score == pytest.approx(different.score, abs=1e-4)
    assert verifier(hopper, hopper).score == pytest.approx(1, abs=1e-5)


def test_no_face_or_several_give_no_score(verifier, astronaut, hopper):
    pair = np.hstack([astronaut, hopper[:512]])
    with pytest.raises(InputError, match="shows 2 faces"):
        verifier(astronaut, pair)
    with pytest.raises(NoFaceError):
        verifier(np.zeros((200, 200, 3), np.uint8), astronaut)
    assert Verifier(largest=True, matcher="direct")(pair, hopper).same


def test_search_ranks_a_folder_and_names_what_it_refuses(people, tmp_path, capsys):
    for name in ("eileen/50.png", "grace/a.jpg"):
        (tmp_path / name.replace("/", " ")).symlink_to(people / name)
    Image.new("RGB", (99, 99)).save(tmp_path / "wall.png")
    assert main(["search", str(people / "sally.png"), str(tmp_path), "--json"]) == 1
    printed = capsys.readouterr()
    assert [(m["photo"][-3:], m["same"]) for m in json.loads(printed.out)] == [("png", True), ("jpg", False)]
    assert "wall.png: no face" in printed.err


def test_another_recogniser_never_takes_the_shipped_threshold(tmp_path, astronaut):
    (config := tmp_path / "shape.py").write_text(
        "_base_ = 'uvkit::pipelines/default.py'\nrecogniser = dict(type='shape')"
    )
    with pytest.raises(ConfigError, match="no threshold is calibrated"):
        Verifier(config)(astronaut, astronaut)
    assert Verifier(config, threshold=0.9, matcher="direct")(astronaut, astronaut).same


def test_londons_validation_profiles_find_their_frontal_photos(verifier, london_folder):
    photos = london.photos(london_folder, "val")
    fronts, profiles = ([p for p in photos if p.stem == stem] for stem in ("neutral_front", "smiling_left_profile"))
    scores = verifier.scores(verifier.embed(profiles), verifier.embed(fronts))
    assert scores.argmax(1).tolist() == list(range(8))
