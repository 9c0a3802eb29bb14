"""The server. It keeps photos and heads in memory, and only while their page is open."""

import ipaddress
import socket
from collections.abc import Mapping
from typing import Any

from fastapi import Response
from nicegui import app, ui
from starlette.middleware.trustedhost import TrustedHostMiddleware

from uvkit.app.page import Page
from uvkit.app.studio import Studio
from uvkit.errors import ConfigError


def serve(host: str, port: int, options: Mapping[str, Any]) -> None:
    """Run until interrupted. `options` are `Reconstructor`'s."""
    try:
        with socket.create_server((host, port)) as probe:
            loopback = ipaddress.ip_address(probe.getsockname()[0]).is_loopback
    except (OSError, OverflowError) as error:
        raise ConfigError(f"cannot listen on {host}, port {port} ({error}); choose another with --port") from error
    studio = Studio(options)
    if loopback:  # or another site could point a name of its own at this port
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1", host])

    @app.get("/heads/{token}.glb")
    def glb(token: str) -> Response:
        data = studio.files.get(token)
        return Response(data, 200 if data else 404, {"Cache-Control": "no-store"}, "model/gltf-binary")

    @ui.page("/")
    def page() -> None:
        Page(studio)

    app.on_startup(lambda: print(f"uvkit is at http://{host}:{port}; Ctrl-C stops it", flush=True))
    ui.run(
        host=host,
        port=port,
        title="uvkit",
        show=False,
        reload=False,
        show_welcome_message=False,
        gzip_middleware_factory=None,
    )
