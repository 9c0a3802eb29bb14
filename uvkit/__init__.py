"""uvkit: a rigged, textured 3D head from one photo."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from uvkit.apis import Reconstructor, Verifier

__version__ = "0.4.0"
__all__ = ["Reconstructor", "Verifier", "__version__"]


def __getattr__(name: str) -> Any:
    # Importing torch takes a second or more, and `uvkit --help` does not need it.
    from importlib import import_module

    if name in {"Reconstructor", "Verifier"}:
        return getattr(import_module("uvkit.apis"), name)
    if name in {"errors", "interfaces", "registry", "structures"}:
        return import_module(f"uvkit.{name}")
    raise AttributeError(f"module 'uvkit' has no attribute {name!r}")
