"""The browser app."""

from uvkit.app.server import serve

__all__ = ["serve"]
