"""`uvkit list`."""

import inspect
from argparse import Namespace, _SubParsersAction

from uvkit.errors import ConfigError


def add_commands(commands: _SubParsersAction) -> None:
    parser = commands.add_parser("list", help="show the entries of each registry, plugins included")
    parser.add_argument("registry", nargs="?", metavar="REGISTRY", help="such as completers; default: all")
    parser.set_defaults(run=run)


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
            print(f"  {key:<12} {summary}".rstrip())
