"""A face with its head as one small record, for the cache that recognition trains and tests from."""

from pathlib import Path

import cv2
import numpy as np
import torch

from uvkit.geometry.posing import posed
from uvkit.interfaces import HeadModel
from uvkit.io.records import read_record, write_record
from uvkit.structures import Camera, Face

_PICTURES = ("picture", "texture", "visibility")
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 97, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


def write_face(path: Path, face: Face | None) -> None:
    """A photo with no face is stored too, so that it is not searched again."""
    if face is None:
        return write_record(path)
    pictures = {name: cv2.imencode(".jpg", getattr(face, name), _JPEG)[1] for name in _PICTURES}
    numbers = vars(face.fit.camera) | {
        name: getattr(face.fit, name) for name in ("identity", "expression", "confidence")
    }
    write_record(path, **pictures, **{name: values.numpy() for name, values in numbers.items()})


def read_face(path: Path, head_model: HeadModel) -> Face | None:
    record = read_record(path)
    if "picture" not in record:
        return None
    picture, texture, visibility = (
        np.asarray(cv2.imdecode(record.pop(name), cv2.IMREAD_UNCHANGED)) for name in _PICTURES
    )
    numbers = {name: torch.from_numpy(values) for name, values in record.items()}
    camera = Camera(*(numbers.pop(name) for name in ("K", "R", "t")))
    return Face(picture, posed(head_model, camera, **numbers), texture, visibility)
