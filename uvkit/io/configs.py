"""Config files: the user's, and those that ship with the package."""

from pathlib import Path

from mmengine.config import Config

from uvkit._compat import drop_own_scope, enable_config_scope
from uvkit.errors import ConfigError

SHIPPED_CONFIGS = Path(__file__).resolve().parents[1] / ".mim" / "configs"
DEFAULT_PIPELINE = SHIPPED_CONFIGS / "pipelines" / "default.py"


def read_config(path: str | Path) -> Config:
    """Load a config and its `custom_imports`. Outside a checkout, `configs/...` names a shipped one.

    A config is a Python program: load only those that you trust.
    """
    enable_config_scope()
    found = next((p for p in (Path(path), SHIPPED_CONFIGS.parent / path) if p.is_file()), None)
    if found is None:
        raise ConfigError(f"{path}: no such config file")
    try:
        config = Config.fromfile(found)
    except Exception as error:  # the user's own code can raise anything
        cause = " ".join(str(error.__cause__ or error).split())
        raise ConfigError(f"{path}: cannot be loaded ({type(error).__name__}: {cause})") from error
    drop_own_scope(list(config.values()))
    return config
