"""The app in a real browser."""

import io
import os
import shutil
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection

import numpy as np
import pygltflib
import pytest
from PIL import Image

FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        number = probe.getsockname()[1]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    folder, command = tmp_path_factory.mktemp("app"), [sys.executable, "-m", "uvkit", "app", "--port", str(number)]
    server = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)
    try:
        assert f"http://127.0.0.1:{number}" in server.stdout.readline()
        yield number
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=30)
    assert not list(folder.iterdir())


def test_a_photo_becomes_a_head_that_turns_poses_and_downloads(port, people, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=FLAGS).new_page(
            viewport={"width": 1100, "height": 640}
        )
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(f"http://127.0.0.1:{port}")
        status, last = page.get_by_role("status").first, [None]

        def changed():
            """The share of the view that differs from the last one, once any does and a head is in it."""
            for _ in range(40):
                view = np.int32(Image.open(io.BytesIO(page.locator("canvas").screenshot())).convert("RGB"))
                if np.ptp(view[200:400], axis=2).mean() > 3 and (last[0] is None or (view != last[0]).any()):
                    before, last[0] = view if last[0] is None else last[0], view
                    return (np.abs(view - before).max(2) > 8).mean()
                page.wait_for_timeout(250)
            raise AssertionError("the view did not change")

        def upload(name, data, then):
            page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "image/png", "buffer": data})
            playwright.expect(status).to_contain_text(then, timeout=60_000)

        upload("<b>text.png", b"no picture", "<b>text.png: is not an image")
        upload("me.png", (people / "sally.png").read_bytes(), "me.png, by uvgan")
        changed()
        page.get_by_label("jawOpen").scroll_into_view_if_needed()
        page.get_by_label("jawOpen").click()
        assert changed() > 0.005
        page.mouse.move(560, 300)
        page.mouse.down()
        page.mouse.move(640, 300)
        page.mouse.up()
        assert changed() > 0.05
        page.get_by_role("radio", name="mirror").click()
        playwright.expect(status).to_contain_text("by mirror", timeout=60_000)
        assert changed() > 0.005
        page.get_by_role("switch").click()
        assert changed() > 0.05
        page.screenshot(path=tmp_path / "app.png")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download GLB").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert len(pygltflib.GLTF2().load(tmp_path / "me.glb").meshes[0].weights) == 52
    assert not errors
    assert all(url.startswith((f"http://127.0.0.1:{port}/", "blob:", "data:")) for url in requests)


@pytest.mark.parametrize(
    ("host", "path", "status"), [("localhost", "/", 200), ("other.test", "/", 400), ("localhost", "/heads/x.glb", 404)]
)
def test_it_answers_only_to_its_own_name(port, host, path, status):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers={"Host": host})
    assert connection.getresponse().status == status
