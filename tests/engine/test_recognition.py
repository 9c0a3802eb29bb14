import io
import json
import struct
from pathlib import Path

import pytest
import torch
from PIL import Image

from uvkit.cli import main
from uvkit.face_generators import CompactGenerator
from uvkit.io.configs import read_config
from uvkit.models.distillation import whitening
from uvkit.models.narrowing import most_needed, narrow
from uvkit.recognisers import MobileRecogniser, OnnxRecogniser, ResNet27, load_trained

ROOT = Path(__file__).parents[2]
LABELLED = [
    "casia_softmax",
    "casia_centre",
    "casia_sphere",
    "casia_arcface",
    "casia_softmax_uv",
    "vggface2_softmax",
    "ms1m_softmax",
]


@pytest.fixture(scope="module")
def photos(tmp_path_factory, people, astronaut):
    """Every training set, with the same three people; a London of two; and a record file."""
    root = tmp_path_factory.mktemp("photos")
    for name in ("casia", "vggface2/train", "congress", "faker_portraits", "sfhq", "sfhq_t2i"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).symlink_to(people)
    for person, sources in (("001", ["eileen/0.png", "eileen/50.png", "eileen/85.png"]), ("002", ["grace/a.jpg"] * 3)):
        (root / "london" / person).mkdir(parents=True)
        for view, source in zip(("front", "left_3quarter", "left_profile"), sources, strict=True):
            for mood in ("neutral", "smiling"):
                (root / "london" / person / f"{mood}_{view}.png").symlink_to(people / source)
    (root / "london/people.csv").write_text("id,split,ethnicity,gender\n1,val,x,f\n2,train,y,f\n")
    Image.fromarray(astronaut[:112, :112]).save(picture := io.BytesIO(), "BMP")
    record = struct.pack("<IfQQ", 0, 3, 0, 0) + picture.getvalue()
    (root / "ms1m").mkdir()
    (root / "ms1m/train.rec").write_bytes(struct.pack("<II", 0xCED7230A, len(record)) + record)
    (root / "ms1m/train.idx").write_text("0\t0\n")
    return root


@pytest.fixture
def run(photos, face_cache, tmp_path):
    def launch(command, config, *options, extra=()):
        settings = read_config(ROOT / config)
        loaders = [name for name in ("train_dataloader", "val_dataloader", "test_dataloader") if settings.get(name)]
        given = [
            f"data_root={photos}",
            "default_hooks.logger.interval=1",
            *(f"{k}.dataset.cache={face_cache}" for k in loaders),
        ]
        if command == "train":
            given += ["train_dataloader.batch_size=2", "train_dataloader.num_workers=0"]
            extra = ["--max-iters", "2", *extra]
        assert main([command, config, *extra, "--work-dir", str(tmp_path), "--cfg-options", *given, *options]) == 0
        (log,) = tmp_path.glob("*/vis_data/scalars.json" if command == "train" else "*/*.json")
        return [json.loads(line) for line in log.read_text().splitlines()]

    return launch


def test_resnet27_has_27_convolutions_and_the_papers_last_map():
    network = ResNet27()
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in network.modules()) == 27
    assert network.layers[-1].in_features == 512 * 5 * 5
    assert network(torch.rand(1, 3, 112, 112)).norm().item() == pytest.approx(1)


@pytest.mark.parametrize("name", LABELLED)
def test_each_row_of_the_papers_table_takes_two_steps(run, name, tmp_path):
    config = f"configs/recognition/{name}.py"
    logged = run("train", config, "model.recogniser.width=2", "model.recogniser.dimension=8", "model.people=3")
    losses = {f"{key}_loss" for key, loss in read_config(ROOT / config).model.losses.items() if loss}
    assert {key for key in logged[1] if key.endswith("_loss")} == losses
    assert load_trained(tmp_path / "weights.safetensors")(torch.rand(1, 3, 112, 112)).isfinite().all()


@pytest.mark.parametrize("name", ["mobile_default", "mobile_no_poses"])
def test_distillation_takes_two_steps(run, name, teachers_folder, tmp_path):
    teacher = f"model.teacher.weights={teachers_folder}/hse-mobilenet/hse_mobilenet.onnx"
    logged = run(
        "train", f"configs/recognition/{name}.py", teacher, "model.start_samples=2", "model.recogniser.size=64"
    )
    assert 0 < logged[1]["distillation_loss"] < 2
    assert load_trained(tmp_path / "weights.safetensors").size == 64


def test_narrowing_by_nothing_gives_the_teacher_and_drops_what_is_redundant(teachers_folder, astronaut):
    teacher = OnnxRecogniser(teachers_folder / "hse-mobilenet/hse_mobilenet.onnx", 128, (0, 1))
    student = MobileRecogniser((32, 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024), norm=False)
    faces = torch.from_numpy(astronaut[30:158, 160:288] / 255).permute(2, 0, 1)[None].float()
    narrow(student, teacher, [torch.cat([faces, faces.flip(3), faces**2])])
    assert torch.cosine_similarity(student.pooled(faces), teacher(faces)).item() > 0.98
    x = torch.randn(500, 3, generator=torch.Generator().manual_seed(0))
    assert most_needed(torch.cat([x, x[:, :1]], 1).T.cov(), torch.ones(1, 4), 3).tolist() in ([0, 1, 2], [1, 2, 3])


def test_whitening_damps_the_way_that_views_stray():
    rng = torch.Generator().manual_seed(0)
    centres = torch.randn(2000, 20, generator=rng)
    weight, _ = whitening(centres + torch.eye(20)[0] * torch.randn(2000, 1, generator=rng), centres, 20)
    assert (weight[:, 0].norm() / weight[:, 1].norm()).item() == pytest.approx((4 / 24) ** 0.5, rel=0.01)


def test_the_shipped_recogniser_is_tested_by_pose(run):
    (found,) = run("test", "configs/recognition/london.py", "test_dataloader.dataset.split=val")
    assert found["face/blend/rank-1@profile"] == found["face/direct/rank-1@profile, x"] == 100
    assert found["face/direct/front to front"] == pytest.approx(1, abs=1e-4)
    assert found["face/direct/front to profile"] < found["face/direct/front to three-quarter"] < 0.99


def test_the_face_generator_takes_two_steps(run, tmp_path):
    assert run("train", "configs/ostec/compact_generator.py")[1]["pixel_loss"] > 0
    assert CompactGenerator(tmp_path / "weights.safetensors")(torch.zeros(1, 1, 160)).shape == (1, 3, 128, 128)
