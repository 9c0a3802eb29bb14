"""Train and test the UV-GAN paper's ablation and the Context Encoder, all small and on one budget."""

import argparse
from pathlib import Path

from uvkit import engine
from uvkit.io.configs import read_config

CONFIGS = {f"({row})": f"configs/uvgan/ablation_{row}.py" for row in "abcde"}
CONFIGS["Context Encoder"] = "configs/context_encoder/context_encoder_wilduv.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uv_set", help="a folder that `uvkit build-uvdb` wrote")
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--width", type=int, default=12, help="of every network; the papers' is 64")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/ablation"))
    given, table = parser.parse_args(), {}
    for name, config in CONFIGS.items():
        options = {
            "data_root": given.uv_set,
            "model.generator.width": given.width,
            "optim_wrapper.optimizer.lr": 2e-3,
            "optim_wrapper.paramwise_cfg": {"custom_keys": {"discriminators": {"lr_mult": 0.1}}},
            "train_dataloader.batch_size": 4,
            "val_dataloader.dataset.count": 1,
            "test_dataloader.dataset.yaws_deg": [-90, 90],
        }
        adversaries = read_config(config).model.adversaries
        options |= {
            f"model.adversaries.{key}.discriminator.width": given.width for key in adversaries if adversaries[key]
        }
        if name == "(e)":
            options |= {"model.identity.samples": 1}
        if name == "Context Encoder":
            options["model.generator.bottleneck"] = 4000 * given.width // 64
        folder = given.work_dir / Path(config).stem
        engine.train(Path(config), folder, given.steps, resume=True, options=options)
        table[name] = engine.test(Path(config), folder / "weights.safetensors", folder, options)
    for name, scores in table.items():
        print(name, {key.removeprefix("uv/"): round(value, 3) for key, value in scores.items() if "@" in key})


if __name__ == "__main__":
    main()
