"""The work behind the page."""

import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from uvkit.apis import Reconstructor
from uvkit.io.results import glb_of
from uvkit.plugins import entries
from uvkit.registry import COMPLETERS
from uvkit.structures import Photo


@dataclass(frozen=True)
class Made:
    token: str  # of its GLB among the studio's `files`
    weights: dict[str, float]
    faces_in_photo: int


class Studio:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options, first = options, Reconstructor(**options)
        self.default, self.completers = first.settings["completer"]["type"], list(entries(COMPLETERS))
        self.reconstructors, self.lock = (
            {(self.default, bool(first.pipeline.finisher.delight)): first},
            threading.Lock(),
        )
        self.files = dict[str, bytes]()

    def make(self, photo: Photo, completer: str, delight: bool) -> Made:
        with self.lock:
            if (completer, delight) not in self.reconstructors:
                self.reconstructors[completer, delight] = Reconstructor(
                    **self.options, completer=completer, delight=delight
                )
        head = self.reconstructors[completer, delight](photo)
        self.files[token := secrets.token_urlsafe(16)] = glb_of(head)
        return Made(token, dict(zip(head.rig.names, head.rig.weights.tolist(), strict=True)), head.faces_in_photo)
