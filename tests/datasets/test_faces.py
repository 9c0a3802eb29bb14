import io
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from uvkit.datasets import CFP, LFW, IdentityFolders, InsightfacePairs, MultiPIEPoses, RandomPose, VGGFace2Poses
from uvkit.errors import InputError
from uvkit.geometry.alignment import aligned_photo
from uvkit.geometry.camera import pose_deg
from uvkit.io.insightface import RecordFile

MAGIC = struct.pack("<I", 0xCED7230A)


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def pairs_of(dataset, test):
    pairs = dataset.metainfo["protocol"].pairs[test]
    return [tuple(dataset.pictures[i].source for i in pair) for pair in pairs.pictures], pairs


def test_a_face_only_turns_further_from_frontal_and_its_head_is_made_once(people, face_cache, reconstructor):
    pipeline = [{"type": "RandomPose", "prob": 1}, {"type": "FaceCrop", "size": 224}]
    dataset = IdentityFolders(str(people), {"eileen": {}}, pipeline=pipeline, cache=face_cache)
    for index in range(len(dataset.pictures)):
        own = pose_deg((face := dataset.face(index)).fit.camera)[0, 0].item()
        draws = [RandomPose(1)({"face": face, "rng": np.random.default_rng(seed)}) for seed in range(20)]
        yaws = np.array([draw["pose_deg"][0] for draw in draws if "pose_deg" in draw])
        assert (np.abs(yaws) >= abs(own)).all()
        assert (yaws * own > 0).all() if abs(own) > 10 else yaws.min() < -40 < 40 < yaws.max()
    again = IdentityFolders(str(people), {"eileen": {}}, pipeline=pipeline, cache=face_cache)
    np.testing.assert_array_equal(again[0]["picture"], dataset[0]["picture"])
    assert "reconstruction" not in vars(again)
    assert reconstructor(again[0]["picture"]).record()["pose_deg"]["yaw"] < -40  # the picture -50.png


def test_the_export_is_identity_folders(people, face_cache, tmp_path):
    tool = Path(__file__).parents[2] / "tools/export_poses.py"
    subprocess.run(
        [sys.executable, tool, people, "-o", tmp_path, "--per-person", "7", "--cache", face_cache], check=True
    )
    exported = IdentityFolders(str(tmp_path), pipeline=[{"type": "FaceCrop"}], heads=False)
    assert exported.people == [0] * 7 + [1] * 7 + [2] * 7
    np.testing.assert_allclose(exported[9]["picture"], Image.open(exported.pictures[9].source), atol=1)


@pytest.mark.parametrize("seed", range(4))
def test_records_survive_whatever_they_hold(tmp_path, seed):
    """Written as MXNet does: cut wherever the magic number falls on a word."""
    rng, data, index = np.random.default_rng(seed), b"", ""
    pictures = [
        b"".join(MAGIC if rng.random() < 0.3 else rng.bytes(4) for _ in range(9)) + rng.bytes(i) for i in range(4)
    ]
    records = [struct.pack("<IfQQ2f", 2, 0, 0, 0, 5, 6)] + [
        struct.pack("<IfQQ", 0, i, 0, 0) + p for i, p in enumerate(pictures)
    ]
    for key, record in enumerate([*records, struct.pack("<IfQQ2f", 2, 0, 0, 0, 1, 5)]):
        index, parts = f"{index}{key}\t{len(data)}\n", record.split(MAGIC)
        for i, part in enumerate(parts):
            kind = 0 if len(parts) == 1 else 1 if not i else 3 if i == len(parts) - 1 else 2
            data += MAGIC + struct.pack("<I", kind << 29 | len(part)) + part + bytes(-len(part) % 4)
    (tmp_path / "a.rec").write_bytes(data)
    (tmp_path / "a.idx").write_text(index)
    file = RecordFile(tmp_path / "a.rec")
    assert [(labels[0], picture) for labels, picture in map(file.read, file.offsets)] == list(enumerate(pictures))
    (tmp_path / "a.rec").write_bytes(data[: file.offsets[-1] + 12])
    with pytest.raises(InputError, match="is damaged"):
        RecordFile(tmp_path / "a.rec").read(file.offsets[-1])


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_bin_files_pictures_are_used_as_they_are(tmp_path, astronaut, protocol):
    crops, encoded = [astronaut[i : i + 112, :112] for i in range(3)], []
    for crop in crops:
        Image.fromarray(crop).save(file := io.BytesIO(), "PNG")
        encoded.append(file.getvalue())
    (tmp_path / "x.bin").write_bytes(pickle.dumps(([*encoded, encoded[0]] * 10, [True, False] * 10), protocol))
    dataset = InsightfacePairs(str(tmp_path), "x.bin")
    pairs = dataset.metainfo["protocol"].pairs["x"]
    assert (pairs.pictures[:2].tolist(), pairs.folds[:5].tolist()) == ([[0, 1], [2, 0]], [0, 0, 1, 1, 2])
    np.testing.assert_allclose(aligned_photo(dataset.face(2), 112, None), crops[2], atol=1)


def test_cfps_protocol(tmp_path):
    touch(tmp_path, *(f"Data/Images/train/00{i}/{kind}/01.jpg" for i in (1, 2) for kind in ("frontal", "profile")))
    touch(tmp_path, *(f"Protocol/Split/FP/{fold:02}/x" for fold in range(1, 11)))
    for letter, kind in (("F", "frontal"), ("P", "profile")):
        (tmp_path / f"Protocol/Pair_list_{letter}.txt").write_text(
            "".join(f"{i} ../Data/Images/00{i}/{kind}/01.jpg\r\n" for i in (1, 2))
        )
    for fold in tmp_path.glob("Protocol/Split/FP/*"):
        (fold / "same.txt").write_text("2,2\n")
        (fold / "diff.txt").write_text("1,2\n")
    paths, pairs = pairs_of(CFP(str(tmp_path), ["FP"]), "FP")
    assert [path.parts[-3:-1] for path in paths[1]] == [("001", "frontal"), ("002", "profile")]
    assert (pairs.same.tolist(), pairs.folds.tolist()) == ([True, False] * 10, sorted([*range(10)] * 2))
    with pytest.raises(InputError, match="is not CFP"):
        CFP(str(tmp_path / "Data"))


@pytest.mark.parametrize(("header", "encoding"), [("10\t1\n", "utf-8"), ("", "utf-16"), ("10 1\r\n", "utf-8-sig")])
def test_lfws_pairs(tmp_path, header, encoding):
    touch(tmp_path, "A_B/A_B_0001.jpg", "A_B/A_B_0012.jpg", "C/C_0002.jpg")
    (tmp_path / "pairs.txt").write_text(header + "A_B\t1\t12\nA_B\t12\tC\t2\n" * 10, encoding)
    paths, pairs = pairs_of(LFW(str(tmp_path)), "LFW")
    assert [[path.stem for path in pair] for pair in paths[:2]] == [["A_B_0001", "A_B_0012"], ["A_B_0012", "C_0002"]]
    assert (pairs.same[:2].tolist(), np.bincount(pairs.folds).tolist()) == ([True, False], [2] * 10)


def test_multi_pie_and_vggface2_by_their_names(tmp_path):
    names = [
        "001_01_01_051_07",
        "201_02_01_051_07",
        "201_01_01_051_07",
        "201_01_01_240_03",
        "201_01_02_240_03",
        "201_01_01_081_03",
    ]
    touch(tmp_path, *(f"{name}.png" for name in [*names, "201_01_01_130_00"]))
    dataset = MultiPIEPoses(str(tmp_path))
    protocol, stems = dataset.metainfo["protocol"], np.array([picture.source.stem for picture in dataset.pictures])
    assert stems[protocol.gallery].tolist() == ["201_01_01_051_07"]
    assert {k: stems[v].tolist() for k, v in protocol.probes.items()} == {"30": ["201_01_01_130_00"], "90": [names[3]]}
    (tmp_path / "test_posetemp_imglist.txt").write_text("".join(f"n{i // 30}/{i}.jpg\n" for i in range(60)))
    assert VGGFace2Poses(str(tmp_path)).metainfo["protocol"].templates[1, 2, 0].tolist() == [50, 51, 52, 53, 54]
