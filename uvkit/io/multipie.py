"""What the name of a Multi-PIE picture says."""

import re
from typing import NamedTuple

TRAINING_PEOPLE = 200
_NAME = re.compile(r"(\d{3})_(\d\d)_(\d\d)_(\d{3})_(\d\d)")
_CAMERAS = (110, 120, 90, 80, 130, 140, 51, 50, 41, 190, 200, 10, 240)  # from one profile to the other


class Shot(NamedTuple):
    subject: int
    session: int
    recording: int
    camera: int
    light: int

    @property
    def yaw_deg(self) -> int | None:
        """None for the two overhead cameras."""
        return 15 * _CAMERAS.index(self.camera) - 90 if self.camera in _CAMERAS else None


def parse(stem: str) -> Shot | None:
    return Shot(*map(int, match.groups())) if (match := _NAME.fullmatch(stem)) else None
