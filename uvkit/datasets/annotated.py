"""Test photos with the truth about their fit. Each sample is a `photo` and a `truth`."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch.utils.data import Dataset

from uvkit.errors import InputError
from uvkit.geometry.camera import FACING, orbit_camera
from uvkit.geometry.shading import render
from uvkit.io import london
from uvkit.io.images import read_photo
from uvkit.io.matlab import read_matlab
from uvkit.io.scans import read_scan
from uvkit.registry import DATASETS
from uvkit.renderers import CPURenderer
from uvkit.structures import Photo, Truth

# For a profile whose nose points right, the fiducial of each iBUG point. Half of the profiles point left.
_CFP_OF_IBUG = {8: 8, 36: 12, 27: 18, 30: 21, 33: 22, 48: 25, 51: 26, 57: 28}
_OTHER_SIDE = {36: 45, 48: 54}


def _marks(points: dict[int, np.ndarray]) -> np.ndarray:
    marks = np.full((68, 2), np.nan)
    marks[list(points)] = list(points.values())
    return marks


class AnnotatedPhotos(Dataset):
    def __init__(self, data_root: str, paths: Sequence[Path], what: str) -> None:
        if not paths:
            raise InputError(f"{data_root}: is not {what}; name that with --cfg-options data_root=FOLDER")
        self.paths, self.metainfo = paths, dict[str, Any]()

    @abstractmethod
    def truth(self, path: Path) -> Truth: ...

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> dict[str, Any]:
        photo = read_photo(path := self.paths[index])
        try:
            return {"photo": photo, "truth": self.truth(path)}
        except (OSError, ValueError, LookupError) as error:
            raise InputError(f"{path}: its annotation is missing or damaged ({error})") from error


@DATASETS.register_module(name="london")
class London(AnnotatedPhotos):
    """The neutral frontal photos have ten landmarks, scaled by the outer eye span. All have a person and a view."""

    def __init__(self, data_root: str, split: str = "test") -> None:
        super().__init__(data_root, london.photos(Path(data_root), split), f"the London Set with {split} people")

    def truth(self, path: Path) -> Truth:
        mood, *_, view = path.stem.split("_")
        if path.stem != "neutral_front":
            return Truth(group=view, capture=f"{path.parent.name} {mood}")
        template = np.loadtxt(path.with_suffix(".txt"))
        marks = _marks({ours: template[theirs] for ours, theirs in london.TEMPLATE_OF_IBUG.items()})
        return Truth(
            marks, float(np.linalg.norm(marks[36] - marks[45])), group=view, capture=f"{path.parent.name} {mood}"
        )


@DATASETS.register_module(name="cfp_profiles")
class CFPProfiles(AnnotatedPhotos):
    """Eight landmarks, scaled by the distance from the bridge of the nose to the chin, for `people` first to last."""

    def __init__(self, data_root: str, people: tuple[int, int] = (1, 500)) -> None:
        self.fiducials = Path(data_root, "Fiducials")
        paths = sorted(Path(data_root).glob("Images/**/[0-9][0-9][0-9]/profile/*.jpg"))
        super().__init__(
            data_root, [p for p in paths if people[0] <= int(p.parts[-3]) <= people[1]], "CFP's Data folder"
        )

    def truth(self, path: Path) -> Truth:
        points = np.loadtxt(self.fiducials / path.parts[-3] / "profile" / f"{path.stem}.txt", delimiter=",")
        swap = _OTHER_SIDE if points[_CFP_OF_IBUG[30], 0] < points[_CFP_OF_IBUG[36], 0] else {}
        marks = _marks({swap.get(ours, ours): points[theirs] for ours, theirs in _CFP_OF_IBUG.items()})
        return Truth(marks, float(np.linalg.norm(marks[27] - marks[8])))


@DATASETS.register_module(name="aflw2000")
class AFLW2000(AnnotatedPhotos):
    """AFLW2000-3D: 68 landmarks, scaled by the side of a square with the area of their box, and the pose."""

    def __init__(self, data_root: str) -> None:
        paths = [path for path in sorted(Path(data_root).glob("*.jpg")) if path.with_suffix(".mat").exists()]
        super().__init__(data_root, paths, "AFLW2000-3D's folder of .jpg and .mat files")

    def truth(self, path: Path) -> Truth:
        arrays = read_matlab(path.with_suffix(".mat"), "pt3d_68", "Pose_Para")
        marks = arrays["pt3d_68"][:2].T.astype(float)
        rotation = FACING @ Rotation.from_euler("XYZ", -arrays["Pose_Para"].ravel()[:3].astype(float)).as_matrix()
        return Truth(marks, float(np.sqrt(np.ptp(marks, axis=0).prod())), rotation)


@DATASETS.register_module(name="scan_renders")
class ScanRenders(Dataset):
    """A textured scan with its nose along +Z, drawn on grey at known poses. The truth is the pose and the scan."""

    def __init__(
        self, data_root: str, yaws_deg: Sequence[float], pitches_deg: Sequence[float] = (0,), size: int = 640
    ) -> None:
        self.scan, self.size, self.metainfo = read_scan(Path(data_root)), size, dict[str, Any]()
        poses = torch.tensor([[yaw, pitch, 0.0] for yaw in yaws_deg for pitch in pitches_deg])
        self.cameras = orbit_camera(poses, size, span_m=0.4, distance_m=1.5)

    def __len__(self) -> int:
        return len(self.cameras)

    def __getitem__(self, index: int) -> dict[str, Any]:
        camera = self.cameras[index]
        picture, covered = render(CPURenderer(), self.scan, camera, (self.size, self.size))
        photo = Photo(np.where(covered[..., None], picture, np.uint8(150)), f"view {index}")
        return {"photo": photo, "truth": Truth(rotation=camera.R[0].numpy(), scan=self.scan)}
