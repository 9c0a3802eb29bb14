"""The MediaPipe teachers: 478 face points, precise near frontal, and masks of the person and their hair."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from uvkit.geometry import crops


class _Model:
    def __init__(self, path: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self.interpreter = Interpreter(str(path), num_threads=1)
        self.interpreter.allocate_tensors()
        self.input = self.interpreter.get_input_details()[0]

    def __call__(self, pixels: np.ndarray, affine: np.ndarray) -> list[np.ndarray]:
        """The outputs for the crop that `affine` maps onto the input. Channels beyond RGB are zero."""
        batch = np.zeros(self.input["shape"], np.float32)
        batch[0, ..., :3] = crops.crop(pixels, affine, batch.shape[1]) / 255
        self.interpreter.set_tensor(self.input["index"], batch)
        self.interpreter.invoke()
        return [self.interpreter.get_tensor(output["index"])[0] for output in self.interpreter.get_output_details()]


class FaceMesh:
    def __init__(self, folder: Path) -> None:
        self.model = _Model(folder / "mediapipe" / "face_landmarks_v2.tflite")

    def _once(self, pixels: np.ndarray, affine: np.ndarray) -> tuple[np.ndarray, float]:
        points, presence = self.model(pixels, affine)
        return crops.transform(crops.invert(affine), points.reshape(478, 3)[:, :2] - 0.5), expit(presence.item())

    def __call__(self, pixels: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, float]:
        """Points (478, 2), averaged over three crops, and the probability that they lie on a face."""
        centre, side = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]).max()
        points, _ = self._once(pixels, crops.crop_affine(centre, 1.45 * side, 192))
        centre, side = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max()
        down = points[152] - points[10]  # forehead to chin
        roll_deg = np.degrees(np.arctan2(-down[0], down[1]))
        runs = [
            self._once(pixels, crops.crop_affine(centre, zoom * side, 192, roll_deg + turn))
            for zoom, turn in ((1.4, -3), (1.5, 0), (1.6, 3))
        ]
        return np.mean([run[0] for run in runs], 0), min(run[1] for run in runs)


class Segmenter:
    def __init__(self, folder: Path) -> None:
        self.person = _Model(folder / "mediapipe" / "selfie_segmentation.tflite")
        self.hair = _Model(folder / "mediapipe" / "hair_segmentation.tflite")

    def __call__(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities of person and of hair, at the size of a square picture."""
        size = len(picture)
        person = self.person(picture, crops.scaling(256 / size, 256 / size))[0][..., 0]
        logits = self.hair(picture, crops.scaling(512 / size, 512 / size))[0]
        hair = expit(logits[..., 1] - logits[..., 0])
        return (
            crops.crop(person, crops.scaling(size / 256, size / 256), size, 0),
            crops.crop(hair, crops.scaling(size / 512, size / 512), size, 0),
        )
