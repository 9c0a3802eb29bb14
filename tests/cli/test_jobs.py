"""Large jobs: reruns, kills, processes and shards."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial

import pytest
from PIL import Image

from uvkit.cli import main
from uvkit.io.results import read_mesh

SMALL = ["--texture-size", "128", "--completer", "mirror"]


@pytest.fixture
def photos(tmp_path, astronaut):
    (tmp_path / "in").mkdir()
    for i in range(4):
        Image.fromarray(astronaut[i:300, 80:380]).save(tmp_path / f"in/{i}.png")
    return tmp_path / "in"


def statuses(out, pattern="report.jsonl"):
    lines = [json.loads(line) for path in out.glob(pattern) for line in path.read_text().splitlines()]
    return [status for _, status in sorted({line["input"]: line["status"] for line in lines}.items())]


def test_a_rerun_skips_what_is_finished_and_redoes_what_changed(photos, tmp_path, hopper):
    def run(*more):
        assert main(["reconstruct", str(photos), "-o", str(tmp_path / "out"), *SMALL, *more]) == 0
        return statuses(tmp_path / "out")

    assert run() == ["done"] * 4
    Image.fromarray(hopper).save(photos / "1.png")
    (tmp_path / "out/2/face.glb").unlink()
    (tmp_path / "out/3/texture.png").write_bytes(b"the user's edit")
    assert run() == ["skipped", "done", "done", "skipped"]
    assert (tmp_path / "out/3/texture.png").read_bytes() == b"the user's edit"
    assert run("--seed", "1") == run("--seed", "1", "--format", "obj") == ["done"] * 4
    assert sorted(os.listdir(tmp_path / "out")) == ["0", "1", "2", "3", "report.jsonl"]


@pytest.mark.parametrize("kill", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_job_leaves_whole_results_and_goes_on(photos, tmp_path, kill):
    for i in range(4, 16):
        (photos / f"{i}.png").symlink_to(photos / "0.png")
    arguments = ["reconstruct", str(photos), "-o", str(out := tmp_path / "out"), *SMALL]
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit deafness to it
    job = subprocess.Popen(
        [sys.executable, "-m", "uvkit", *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=hear
    )
    while not (out / "report.jsonl").exists() and job.poll() is None:
        time.sleep(0.01)
    job.send_signal(kill)
    assert "Traceback" not in job.communicate()[1]
    finished = [read_mesh(folder) for folder in out.glob("[0-9]*")]
    assert 0 < len(finished) < 16
    assert main(arguments) == 0
    assert (statuses(out).count("skipped"), len(statuses(out))) == (len(finished), 16)


def test_processes_give_what_threads_give(photos, tmp_path):
    for name, more in (("threads", []), ("processes", ["--processes", "2"])):
        assert main(["reconstruct", str(photos), "-o", str(tmp_path / name), *SMALL, *more]) == 0
    for i in range(4):
        ours, theirs = (read_mesh(tmp_path / name / str(i)).vertices for name in ("threads", "processes"))
        assert abs(ours - theirs).max() < 1e-5


def test_torchrun_shards_the_work_and_a_failure_stops_no_shard(photos, tmp_path):
    (photos / "0.png").write_text("broken")
    (photos / "2.png").write_text("broken")  # so the first shard fails at once
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        "2",
    ]
    done = subprocess.run([*launch, "-m", "uvkit", "reconstruct", photos, "-o", tmp_path, *SMALL], capture_output=True)
    assert done.returncode
    assert (statuses(tmp_path, "report-0.jsonl"), statuses(tmp_path, "report-1.jsonl")) == (
        ["failed"] * 2,
        ["done"] * 2,
    )


def test_benchmark_times_each_stage(photos, capsys):
    assert main(["benchmark", str(photos / "0.png"), "--repeats", "1", "--json", *SMALL]) == 0
    *stages, whole = json.loads(capsys.readouterr().out)
    assert [row["stage"] for row in stages][::5] == ["decode", "preview and write"]
    assert whole["milliseconds"] == pytest.approx(sum(row["milliseconds"] for row in stages))
