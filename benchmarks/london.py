"""Score any program that writes uvkit's result folders on London, from its files. docs/results.md gives the method."""

import argparse
import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import cv2
import numpy as np
from likeness import Judge
from PIL import Image
from result_folders import Result, reconstructed
from skimage.color import rgb2lab
from skimage.metrics import peak_signal_noise_ratio

from uvkit.datasets import London
from uvkit.evaluation.fit import landmark_error, summarise_errors
from uvkit.geometry.atlas import Atlas
from uvkit.geometry.mesh import smoothstep
from uvkit.geometry.regions import plain_skin
from uvkit.head_models import load_builtin
from uvkit.io.images import read_photo
from uvkit.renderers import CPURenderer

Results = Mapping[Path, Result]
_TRANSFERS = {
    "profile to the far three-quarter view": (("left_profile", "right_3quarter"), ("right_profile", "left_3quarter")),
    "front to profile": (("front", "left_profile"), ("front", "right_profile")),
}


def _view(photo: Path) -> str:
    return photo.stem.split("_")[-1]


def hull_psnrs(photo: Path, result: Result, texture: np.ndarray) -> Iterator[float]:
    """Inside the landmarks' hull, where the mesh covers the photo; and then without wall, eyes and mouth."""
    pixels, marks = read_photo(photo).pixels, result.landmarks.round().astype(np.int32)
    picture, covered = result.render(pixels.shape[:2], texture)
    hull = cv2.fillConvexPoly(np.zeros(covered.shape, np.uint8), cv2.convexHull(marks), (1,)) * covered
    yield peak_signal_noise_ratio(pixels[hull > 0], picture[hull > 0])
    skin = cv2.erode(hull * (wall(photo) == 0), np.ones((9, 9), np.uint8))
    skin = cv2.fillPoly(skin, [marks[36:42], marks[42:48], marks[48:60]], (0,))
    yield peak_signal_noise_ratio(pixels[skin > 0], picture[skin > 0])


def score_fit(results: Results, london: London) -> None:
    fronts = [photo for photo in results if photo.stem == "neutral_front"]
    print(
        "frontal landmarks:", summarise_errors([landmark_error(results[p].landmarks, london.truth(p)) for p in fronts])
    )
    by_view = defaultdict(list)
    for photo, result in results.items():
        own = hull_psnrs(photo, result, result.mesh.texture)
        by_view[_view(photo)].append((*own, abs(result.record["pose_deg"]["yaw"])))
    for view, rows in by_view.items():
        hull, skin, yaw = np.transpose(rows)
        print(f"{view}: own skin {skin.mean():.1f} dB (worst {skin.min():.1f}); mean |yaw| {yaw.mean():.1f}")
        print(f"{view}: own hull {hull.mean():.1f} dB (worst {hull.min():.1f})")


def score_transfers(results: Results) -> None:
    for name, pairs in _TRANSFERS.items():
        scores = [
            next(hull_psnrs(other, results[other], result.mesh.texture))
            for photo, result in results.items()
            for source, target in pairs
            if photo.stem.endswith(source) and (other := photo.with_stem(photo.stem.replace(source, target))) in results
        ]
        print(f"{name}: {np.mean(scores):.2f} dB")


def score_likeness(results: Results, folder: Path) -> None:
    judge, by_view = Judge({path.parent.name: path for path in folder.glob("*/neutral_front.webp")}), defaultdict(list)
    for photo, result in results.items():
        by_view[_view(photo)].append(judge(result.mesh, photo.parent.name))
    for view, rows in by_view.items():
        right, distance = np.transpose(rows)
        print(f"likeness from {view}: {right.mean():.0%} of {len(rows)} first; distance {np.nanmean(distance):.3f}")


def score_tone(results: Results, folder: Path) -> None:
    """Needs `visibility.png` and uvkit's atlas."""
    head = load_builtin()
    bare = head.regions["face"] * plain_skin(head) * (1 - head.regions["ears"])
    skin, near = Atlas(CPURenderer(), head.layout, 1024).spread(bare) > 0.9, np.ones((19, 19), np.uint8)
    with (folder / "people.csv").open(encoding="utf-8-sig") as file:
        groups, by_group = {row["id"]: row["ethnicity"] for row in csv.DictReader(file)}, defaultdict(list)
    for photo, result in results.items():
        lab, visibility = rgb2lab(result.texture), read_photo(result.folder / "visibility.png").pixels[..., 0]
        seen, filled = skin & (visibility > 50), skin & (visibility == 0)
        sides = (
            lab[one & (cv2.dilate(other.view(np.uint8), near) > 0)] for one, other in ((seen, filled), (filled, seen))
        )
        by_group[groups[photo.parent.name]].append(np.linalg.norm(np.subtract(*(side.mean(0) for side in sides))))
    for group, steps in by_group.items():
        print(
            f"filled against seen skin, {group}: mean {np.nanmean(steps):.1f} Lab units, worst {np.nanmax(steps):.1f}"
        )


def wall(photo: Path) -> np.ndarray:
    """Each pixel's share of wall: what has the colour of the margins at its height, and is joined to the top."""
    pixels = read_photo(photo).pixels
    lab = cv2.cvtColor(pixels / np.float32(255), cv2.COLOR_RGB2Lab)
    height, width, _ = lab.shape
    left, right = (
        cv2.blur(lab[:, side], (1, 51))[np.arange(height).clip(0, height // 2)].mean(1)
        for side in (np.s_[:30], np.s_[-30:])
    )
    colour = left[:, None] + (right - left)[:, None] * np.linspace(0, 1, width)[:, None]
    alike = smoothstep(np.linalg.norm((lab - colour) * [0.6, 2, 2], axis=2), 14, 7)
    patches = cv2.connectedComponents((alike > 0).view(np.uint8))[1]
    return alike * np.isin(patches, patches[0])


def on_green(photo: Path) -> np.ndarray:
    pixels = read_photo(photo).pixels
    return (pixels + wall(photo)[..., None] * (np.array([0, 255, 0]) - pixels)).astype(np.uint8)


def score_green(command: str, options: str, photos: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        painted = [Path(scratch, f"{photo.parent.name}_{photo.stem}.bmp") for photo in photos]
        for photo, copy in zip(photos, painted, strict=True):
            Image.fromarray(on_green(photo)).save(copy)
        by_view = defaultdict(list)
        with reconstructed(command, painted, options) as results:
            for photo, result in results.items():
                red, green, blue = result.texture.astype(int).transpose(2, 0, 1)
                by_view[_view(photo)].append(100 * (green > np.maximum(red, blue) + 20).mean())
    for view, shares in by_view.items():
        print(f"green texels, {view}: mean {np.mean(shares):.4f}%, worst {max(shares):.4f}%")


def main() -> None:
    measures = ["fit", "transfer", "likeness", "tone", "green"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="London's folder")
    parser.add_argument("--split", default="test")
    parser.add_argument("--measure", nargs="+", choices=measures, default=measures)
    parser.add_argument("--command", default="uvkit", help="the program to score")
    parser.add_argument("--options", default="", help="more options for it, such as '--completer mirror'")
    parser.add_argument("--photos", default="*", help="only those whose names fit, such as 'neutral_*_profile.*'")
    given = parser.parse_args()
    london = London(given.folder, given.split)
    london.paths = [path for path in london.paths if path.match(given.photos)]
    if given.measure != ["green"]:
        with reconstructed(given.command, london.paths, given.options) as results:
            if "fit" in given.measure:
                score_fit(results, london)
            if "transfer" in given.measure:
                score_transfers(results)
            if "likeness" in given.measure:
                score_likeness(results, given.folder)
            if "tone" in given.measure:
                score_tone(results, given.folder)
    if "green" in given.measure:
        score_green(given.command, given.options, list(london.paths))


if __name__ == "__main__":
    main()
