"""A pipeline config with a caller's overrides."""

import os
from pathlib import Path
from typing import Any

import torch

from uvkit.errors import ConfigError
from uvkit.io.configs import DEFAULT_PIPELINE, read_config

_ENTRIES = ("completer", "matcher")


def settings_of(config: str | os.PathLike[str] | None, **overrides: Any) -> dict[str, Any]:
    """An override of None changes nothing. An entry's name replaces the config's entry, unless it is the same one."""
    settings = read_config(Path(config or DEFAULT_PIPELINE)).to_dict()
    for key, value in overrides.items():
        if value is not None and key not in _ENTRIES:
            settings[key] = value
        elif value is not None and value != settings.get(key, {}).get("type"):
            settings[key] = {"type": value}
    return settings


def torch_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:  # torch asserts when it was built without the device
        raise ConfigError(f"the device {name!r} is not available: {str(error).splitlines()[0][:120]}") from error
