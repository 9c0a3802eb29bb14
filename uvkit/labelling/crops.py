"""The first step: cut each head out of its photo, and record what the teachers see in it."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from uvkit.geometry import crops
from uvkit.io import london
from uvkit.io.images import list_images, read_photo, to_uint8
from uvkit.io.records import write_record
from uvkit.teachers.mediapipe import FaceMesh, Segmenter
from uvkit.teachers.onnx import OpenSeeFace, YuNet

CROP_BOXES = 2.2  # the side of a crop, in face boxes
PORTRAIT_SETS = ("congress", "faker_portraits", "sfhq", "sfhq_t2i")
PORTRAIT_SIZE, LONDON_SIZE = 384, 640
PORTRAITS_PER_VALIDATION = 40


def _photos(data: Path) -> Iterator[tuple[str, str, Path, int]]:
    """Split, name, file and crop size. London's test people are never read."""
    for split in ("train", "val"):
        for path in london.photos(data / "london", split):
            yield split, f"london-{path.parent.name}-{path.stem}", path, LONDON_SIZE
    for name in PORTRAIT_SETS:
        for i, path in enumerate(list_images(data / name)):
            yield "train" if i % PORTRAITS_PER_VALIDATION else "val", f"{name}-{path.stem}", path, PORTRAIT_SIZE


def crop_heads(data: Path, teachers: Path, out: Path) -> None:
    """Write `out/crops/<split>/<name>.npz` for each photo that shows one face, in the crop's own pixels."""
    yunet, openseeface = YuNet(teachers), OpenSeeFace(teachers)
    face_mesh, segmenter = FaceMesh(teachers), Segmenter(teachers)
    for split, name, path, size in tqdm(list(_photos(data)), "crops"):
        if (target := out / "crops" / split / f"{name}.npz").exists():
            continue
        pixels = read_photo(path).pixels
        boxes, _ = yunet(pixels, threshold=0.6)
        if len(boxes) != 1:
            continue
        box = boxes[0]
        affine = crops.crop_affine((box[:2] + box[2:]) / 2, CROP_BOXES * (box[2:] - box[:2]).max(), size)
        picture = crops.crop(pixels, affine, size)
        inside = crops.crop(np.full(pixels.shape[:2], 255, np.uint8), affine, size, 0)
        person, hair = segmenter(picture)
        mesh_points, mesh_presence = face_mesh(pixels, box)
        sparse_points, sparse_confidence = openseeface(pixels, box)
        write_record(
            target,
            picture=picture,
            inside=inside,
            person=to_uint8(person * (inside == 255)),
            hair=to_uint8(hair * (inside == 255)),
            box=crops.transform(affine, box.reshape(2, 2)).ravel(),
            photo_centre=crops.transform(affine, (np.array(pixels.shape[1::-1]) - 1) / 2),
            mesh_points=crops.transform(affine, mesh_points),
            mesh_presence=mesh_presence,
            sparse_points=crops.transform(affine, sparse_points),
            sparse_confidence=sparse_confidence,
        )


def crop_scenery(folder: Path, teachers: Path, out: Path) -> None:
    """Keep the pictures that show no face: whole ones in `out/scenes`, and cut-outs with alpha in `out/objects`."""
    yunet = YuNet(teachers)
    for i, path in enumerate(tqdm(list_images(folder), "scenery")):
        with Image.open(path) as image:
            image.thumbnail((900, 900))
            rgba = np.asarray(image.convert("RGBA"))
        if min(rgba.shape[:2]) < 64 or len(yunet(rgba[..., :3], threshold=0.75)[0]):
            continue
        if rgba[..., 3].min() == 255:
            write_record(out / "scenes" / f"{i}.npz", picture=rgba[..., :3])
        else:
            shrink = min(1, 256 / max(rgba.shape))
            picture = cv2.resize(rgba, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            write_record(out / "objects" / f"{i}.npz", picture=picture)
