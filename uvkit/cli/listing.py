"""`uvkit list` and `uvkit check`, which look at registry entries."""

import inspect
from argparse import Namespace, _SubParsersAction
from pathlib import Path

from uvkit.errors import ConfigError


def add_commands(commands: _SubParsersAction) -> None:
    parser = commands.add_parser("list", help="show the entries of each registry, plugins included")
    parser.add_argument("registry", nargs="?", metavar="REGISTRY", help="such as completers; default: all")
    parser.set_defaults(run=run)
    check = commands.add_parser("check", help="test that a completer keeps the pipeline's contract")
    check.add_argument("completer", nargs="?", metavar="COMPLETER", help="default: the config's")
    check.add_argument("--config", type=Path, metavar="FILE", help="a pipeline config, for imports and arguments")
    check.set_defaults(run=run_check)


def run_check(options: Namespace) -> int:
    from uvkit.apis.conformance import check_completer

    failed = False
    for requirement, failure in check_completer(options.completer, options.config):
        print(f"FAILED {requirement}: {failure}" if failure else f"ok     {requirement}")
        failed |= bool(failure)
    return int(failed)


def run(options: Namespace) -> None:
    from uvkit.plugins import entries
    from uvkit.registry import COMPONENTS

    if options.registry is not None and options.registry not in COMPONENTS:
        raise ConfigError(f"there is no registry named {options.registry!r}; choose from: {', '.join(COMPONENTS)}")
    for name in [options.registry] if options.registry else COMPONENTS:
        found = entries(COMPONENTS[name])
        print(f"{name}:" if found else f"{name}: none")
        for key, entry in found.items():
            summary = inspect.cleandoc(entry.__doc__ or "").partition("\n")[0]
            print(f"  {key:<18} {summary}".rstrip())
