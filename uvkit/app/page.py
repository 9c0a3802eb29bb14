"""The page: a photo in, a head to turn and pose, and its GLB out."""

import math
from functools import partial
from pathlib import PurePath

from nicegui import events, run, ui
from nicegui.elements.scene.scene_object3d import Object3D

from uvkit.app.studio import Made, Studio
from uvkit.errors import UVKitError
from uvkit.io.images import decode_photo
from uvkit.structures import Photo

_MOST_BYTES = 200_000_000


class HeadModel(Object3D, component="head.js"):
    def __init__(self, url: str, weights: dict[str, float]) -> None:
        super().__init__(url, weights)
        self.rotate(math.pi / 2, 0, 0).scale(10)  # the scene has +Z up, and clips what is nearer than 0.1

    def pose(self, name: str, weight: float) -> None:
        self.args[1][name] = weight
        self.run_method("pose", {name: weight})


class Page:
    def __init__(self, studio: Studio) -> None:
        self.studio, self.made, self.sliders = studio, dict[tuple[str, bool], Made](), dict[str, ui.slider]()
        self.photo: Photo | None = None
        self.shown: Made | None = None
        self.head: HeadModel | None = None
        ui.query(".nicegui-content").classes("p-0")
        with ui.row(wrap=False).classes("w-full h-screen gap-0"):
            with ui.column().classes("w-80 shrink-0 p-4"):
                ui.label("uvkit").classes("text-2xl")
                self.upload = ui.upload(label="Drop a photo here", auto_upload=True, max_file_size=_MOST_BYTES)
                self.upload.on_upload(self._take).classes("w-full h-40")
                self.upload.on_rejected(
                    lambda: self.status.set_text(f"A photo can have {_MOST_BYTES // 10**6} MB at most.")
                )
                self.status: ui.label = (
                    ui.label("The photo stays on this machine.").classes("break-all").props("role=status")
                )
                ui.label("Completer").classes("font-bold")
                self.completer = ui.radio(studio.completers, value=studio.default, on_change=self._show)
                self.delight = ui.switch("Take the light out", on_change=self._show)
                self.save = ui.button("Download GLB", on_click=self._download)
                self.save.disable()
            self.scene = ui.scene(grid=False, camera=ui.scene.perspective_camera(fov=22), fps=30).classes(
                "grow h-full min-w-0"
            )
            self.scene.move_camera(0, -10, 0, 0, 0, 0, duration=0)
            with ui.column().classes("w-72 shrink-0 h-full p-4 gap-0 overflow-y-auto flex-nowrap") as self.controls:
                with ui.row():
                    ui.button("Neutral", on_click=lambda: self._set({})).props("flat")
                    ui.button(
                        "As in the photo", on_click=lambda: self._set(self.shown.weights if self.shown else {})
                    ).props("flat")
        ui.context.client.on_delete(self._forget)

    def _forget(self) -> None:
        self.photo = None
        while self.made:
            self.studio.files.pop(self.made.popitem()[1].token)

    async def _take(self, event: events.UploadEventArguments) -> None:
        data = await event.file.read()
        self.upload.reset()
        self._forget()
        self._display(None)
        try:
            self.photo = await run.io_bound(decode_photo, data, event.file.name)
        except UVKitError as error:
            self.status.set_text(str(error))
        await self._show()

    async def _show(self) -> None:
        if (photo := self.photo) is None:
            return
        choice = self.completer.value, self.delight.value
        self.status.set_text(f"Working on {photo.name} with {choice[0]}…")
        try:
            made = self.made.get(choice) or await run.io_bound(self.studio.make, photo, *choice)
        except UVKitError as error:
            self._display(None)
            self.status.set_text(str(error))
            return
        if made is None:  # the server is stopping
            return
        # The user may have moved on meanwhile.
        if photo is not self.photo or self.made.setdefault(choice, made) is not made:
            del self.studio.files[made.token]
        elif choice == (self.completer.value, self.delight.value):
            self._display(made)
            others = f", the largest of {made.faces_in_photo} faces" * (made.faces_in_photo > 1)
            self.status.set_text(f"{photo.name}{others}, by {choice[0]}. Drag to turn the head.")

    def _display(self, made: Made | None) -> None:
        if self.head:
            self.head.delete()
        new, self.shown, self.head = self.shown is None, made, None
        self.save.set_enabled(made is not None)
        if made is None:
            return
        for name in made.weights if not self.sliders else ():
            with self.controls:
                ui.label(name).classes("text-sm")
                self.sliders[name] = ui.slider(min=0, max=1, step=0.01, value=0, on_change=partial(self._slide, name))
                self.sliders[name].props["aria-label"] = name
        if new:
            self._set(made.weights)
        with self.scene:
            self.head = HeadModel(f"/heads/{made.token}.glb", {k: v.value or 0 for k, v in self.sliders.items()})

    def _set(self, weights: dict[str, float]) -> None:
        for name, slider in self.sliders.items():
            slider.set_value(weights.get(name, 0))

    def _slide(self, name: str, event: events.ValueChangeEventArguments) -> None:
        if self.head:
            self.head.pose(name, event.value)

    def _download(self) -> None:
        if self.shown and self.photo:
            ui.download.from_url(f"/heads/{self.shown.token}.glb", f"{PurePath(self.photo.name).stem}.glb")
