"""The ONNX teachers: YuNet finds faces, and OpenSeeFace marks them at any yaw."""

from pathlib import Path

import cv2
import numpy as np

from uvkit.geometry import crops
from uvkit.runtimes.onnx_runtime import OnnxRuntime

# The iBUG number of each of its points. It has one pair of mouth corners, and lists them with the inner lips.
OPENSEEFACE_IBUG = np.r_[0:48, 49:54, 55:60, 48, 61:64, 54, 65:68]


class YuNet:
    SIZE = 320

    def __init__(self, folder: Path) -> None:
        self.session = OnnxRuntime(folder / "yunet" / "yunet_n_dynamic.onnx").session(1)

    def __call__(self, pixels: np.ndarray, threshold: float = 0.5) -> tuple[np.ndarray, np.ndarray]:
        """Boxes (N, 4) as left, top, right, bottom, and scores (N,), best first."""
        extent = np.array(pixels.shape[1::-1])
        affine = crops.crop_affine((extent - 1) / 2, 1.3 * extent.max(), self.SIZE)
        bgr = crops.crop(pixels, affine, self.SIZE, 0)[..., ::-1]
        outputs = self.session.run(None, {"input": bgr.transpose(2, 0, 1)[None].astype(np.float32)})
        levels = []
        for level, stride in enumerate((8, 16, 32)):
            rows, columns = np.divmod(np.arange((self.SIZE // stride) ** 2), self.SIZE // stride)
            raw = outputs[6 + level][0]
            centre, sides = (np.c_[columns, rows] + raw[:, :2]) * stride, np.exp(raw[:, 2:]) * stride
            levels.append(np.c_[centre - sides / 2, sides, np.sqrt(outputs[level] * outputs[3 + level]).ravel()])
        found = np.concatenate(levels)
        found = found[found[:, 4] > threshold]
        found = found[np.array(cv2.dnn.NMSBoxes(found[:, :4].tolist(), found[:, 4].tolist(), threshold, 0.3), int)]
        corners = np.stack([found[:, :2], found[:, :2] + found[:, 2:4]], 1)
        return crops.transform(crops.invert(affine), corners).reshape(-1, 4), found[:, 4]


class OpenSeeFace:
    def __init__(self, folder: Path) -> None:
        self.session = OnnxRuntime(folder / "openseeface" / "lm_model0_opt.onnx").session(1)

    def __call__(self, pixels: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points (66, 2) in the order of `OPENSEEFACE_IBUG`, and their confidences."""
        affine = crops.crop_affine((box[:2] + box[2:]) / 2, 1.15 * (box[2:] - box[:2]).max(), 224)
        picture = (crops.crop(pixels, affine, 224) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        maps = self.session.run(None, {"input": picture.transpose(2, 0, 1)[None].astype(np.float32)})[0]
        heat, *offsets = maps.reshape(3, 66, 28 * 28)
        cells = heat.argmax(1)
        offset_yx = np.stack([offset[np.arange(66), cells] for offset in offsets], 1).clip(1e-6, 1 - 1e-6)
        yx = 223 * (np.stack(np.divmod(cells, 28), 1) / 27 + np.log(offset_yx / (1 - offset_yx)) / 16)
        return crops.transform(crops.invert(affine), yx[:, ::-1]), heat.max(1)
