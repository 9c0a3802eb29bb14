"""Building registry entries, our own and other packages'."""

import inspect
import warnings
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from mmengine.registry import Registry

from uvkit.errors import ConfigError


def require(module: str, extra: str) -> Any:
    """Import a library that one of uvkit's extras brings."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ConfigError(
            f'this needs {module} ({error}); in a clone of uvkit, run: pip install ".[{extra}]"'
        ) from error


@cache
def load_plugins() -> None:
    """Import the modules that installed packages list under the `uvkit.plugins` entry points."""
    for plugin in entry_points(group="uvkit.plugins"):
        try:
            plugin.load()
        except Exception as error:  # someone else's code can raise anything, and must not stop the rest
            warnings.warn(f"the plugin {plugin.name} ({plugin.value}) failed to load: {error!r}", stacklevel=2)


def entries(registry: Registry) -> dict[str, Any]:
    """Every entry by name."""
    registry.import_from_location()
    load_plugins()
    return dict(sorted(registry.module_dict.items()))


def build(registry: Registry, config: Mapping[str, Any], **shared: Any) -> Any:
    """Build `config["type"]` with the rest of `config`, and with those `shared` parts that its constructor names."""
    arguments, known = dict(config), entries(registry)
    name = arguments.pop("type", None)
    if name not in known:
        raise ConfigError(f"there is no {registry.name} named {name!r}; choose from: {', '.join(known) or 'none'}")
    signature = inspect.signature(known[name])
    arguments = {key: part for key, part in shared.items() if key in signature.parameters} | arguments
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise ConfigError(f"the {registry.name} {name!r} cannot be built: {error}") from error
    return known[name](**arguments)
