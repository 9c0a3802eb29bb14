"""Score any program that writes uvkit's result folders, from its files alone. docs/results.md gives the method."""

import argparse
import json
import shlex
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch
from skimage.metrics import peak_signal_noise_ratio

from uvkit.geometry.shading import render
from uvkit.io import london
from uvkit.io.images import read_photo
from uvkit.io.obj import decode_obj
from uvkit.renderers import CPURenderer
from uvkit.structures import Camera, TexturedMesh

CFP_OF_IBUG = {8: 8, 36: 12, 27: 18, 30: 21, 33: 22, 48: 25, 51: 26, 57: 28}


def reconstruct(command: str, photos: list[Path], scratch: Path) -> dict[Path, Path]:
    """The result folder of each photo that gave a head."""
    links = [scratch / f"{i}{photo.suffix}" for i, photo in enumerate(photos)]
    for link, photo in zip(links, photos, strict=True):
        link.symlink_to(photo.resolve())
    subprocess.run(
        [*shlex.split(command), "reconstruct", *links, "-o", scratch / "out", "--format", "obj"], check=False
    )
    folders = {photo: scratch / "out" / link.stem for link, photo in zip(links, photos, strict=True)}
    return {photo: folder for photo, folder in folders.items() if folder.exists()}


def skin_psnr(photo: Path, folder: Path, record: dict) -> tuple[float, float]:
    """Inside the landmarks' hull, where the mesh covers the photo, less four pixels of rim.

    The first figure is for skin alone; the second includes the eyes and the inside of the mouth.
    """
    pixels = read_photo(photo).pixels
    mesh = TexturedMesh(*decode_obj((folder / "face.obj").read_bytes()), read_photo(folder / "texture.png").pixels)
    camera = Camera(*(torch.tensor([record["camera"][name]], dtype=torch.float64) for name in "KRt"))
    picture, covered = render(CPURenderer(), mesh, camera, pixels.shape[:2])
    marks = np.array(record["landmarks_68"]).round().astype(np.int32)
    hull = cv2.convexHull(marks)
    face = cv2.fillConvexPoly(np.zeros(covered.shape, np.uint8), hull, (1,)) * covered
    inside = cv2.erode(face, np.ones((9, 9), np.uint8)) > 0
    skin = cv2.fillPoly(inside.astype(np.uint8), [marks[36:42], marks[42:48], marks[60:]], (0,)) > 0
    return peak_signal_noise_ratio(pixels[skin], picture[skin]), peak_signal_noise_ratio(
        pixels[inside], picture[inside]
    )


def score_london(results: dict[Path, Path]) -> None:
    errors, by_view = [], defaultdict(list)
    for photo, folder in results.items():
        record = json.loads((folder / "fit.json").read_text())
        by_view[photo.stem.split("_")[-1]].append((*skin_psnr(photo, folder, record), abs(record["pose_deg"]["yaw"])))
        if photo.stem == "neutral_front":
            errors.append(100 * london.template_error(photo, np.array(record["landmarks_68"])))
    print(f"frontal landmark error, % of the outer eye span: mean {np.mean(errors):.2f}, worst {max(errors):.2f}")
    for view, rows in by_view.items():
        skin, face, yaw = np.transpose(rows)
        print(
            f"{view}: skin {skin.mean():.1f} dB (worst {skin.min():.1f}); "
            f"with eyes and mouth {face.mean():.1f} dB (worst {face.min():.1f}); mean |yaw| {yaw.mean():.1f}"
        )


def score_cfp(results: dict[Path, Path], count: int, fiducials: Path) -> None:
    errors = np.full(count, np.inf)
    for i, (photo, folder) in enumerate(results.items()):
        truth = np.loadtxt(fiducials / photo.parts[-3] / "profile" / f"{photo.stem}.txt", delimiter=",")
        found = np.array(json.loads((folder / "fit.json").read_text())["landmarks_68"])
        distances = np.linalg.norm(found[list(CFP_OF_IBUG)] - truth[list(CFP_OF_IBUG.values())], axis=1)
        errors[i] = 100 * distances.mean() / np.linalg.norm(truth[CFP_OF_IBUG[27]] - truth[CFP_OF_IBUG[8]])
    print(
        f"landmark error, % of bridge to chin: median {np.median(errors):.2f}; "
        f"missed or over 10: {(errors > 10).mean():.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=["london", "cfp"])
    parser.add_argument("folder", type=Path, help="London's folder, or CFP's Data folder")
    parser.add_argument("--split", default="test", help="of London")
    parser.add_argument("--command", default="uvkit", help="the program to score")
    options = parser.parse_args()
    if options.dataset == "london":
        photos = london.photos(options.folder, options.split)
    else:
        photos = sorted(options.folder.glob("Images/**/profile/01.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        results = reconstruct(options.command, photos, Path(scratch))
        print(f"heads: {len(results)} of {len(photos)}")
        if options.dataset == "london":
            score_london(results)
        else:
            score_cfp(results, len(photos), options.folder / "Fiducials")


if __name__ == "__main__":
    main()
