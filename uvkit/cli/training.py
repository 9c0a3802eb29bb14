"""`uvkit train` and `uvkit test`."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from uvkit.errors import ConfigError


def add_commands(commands: _SubParsersAction) -> None:
    train = commands.add_parser("train", help="train a network from a config")
    _add_common(train)
    train.add_argument("--max-iters", type=int, metavar="N")
    train.add_argument("--resume", action="store_true", help="go on from the work folder's last checkpoint")
    train.add_argument("--amp", action="store_true", help="mixed precision, where the hardware has it")
    train.set_defaults(run=run_train)
    test = commands.add_parser("test", help="measure a checkpoint")
    _add_common(test)
    test.add_argument("checkpoint", nargs="?", type=Path, metavar="CHECKPOINT", help="a .pth or a .safetensors file")
    test.set_defaults(run=run_test)


def _add_common(parser: ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG")
    parser.add_argument("--work-dir", type=Path, metavar="D", help="default: work_dirs/<config's name>")
    parser.add_argument("--launcher", choices=["none", "pytorch"], default="none", help="pytorch: under torchrun")
    parser.add_argument("--cfg-options", nargs="+", default=[], metavar="K=V", help="override config values")


def _engine_and_overrides(options: Namespace) -> tuple[Any, dict[str, Any]]:
    if find_spec("albumentations") is None:
        raise ConfigError('training needs the train extra: pip install ".[train]"')
    if malformed := [pair for pair in options.cfg_options if "=" not in pair]:
        raise ConfigError(f"--cfg-options takes KEY=VALUE, not {malformed[0]!r}")
    from mmengine.config import DictAction

    from uvkit import engine

    parsed = Namespace()
    DictAction([], "overrides")(ArgumentParser(), parsed, options.cfg_options)
    return engine, {"launcher": options.launcher, **parsed.overrides}


def run_train(options: Namespace) -> None:
    engine, overrides = _engine_and_overrides(options)
    engine.train(options.config, options.work_dir, options.max_iters, options.resume, options.amp, overrides)


def run_test(options: Namespace) -> None:
    engine, overrides = _engine_and_overrides(options)
    engine.test(options.config, options.checkpoint, options.work_dir, overrides)
