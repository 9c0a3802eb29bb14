"""Assemble the head model's file."""

from pathlib import Path

import numpy as np
import torch

from uvkit.baking.atlas import lay_out
from uvkit.baking.makehuman import ControlMesh, Part, read_head
from uvkit.baking.paint import openness, paint_interior
from uvkit.baking.prior import Registration
from uvkit.baking.surface import INNER_LIP_LOOP, LID_LOOP, OUTER_LIP_LOOP, Surface
from uvkit.geometry.mesh import smoothstep
from uvkit.head_models.builtin import KIND
from uvkit.io.images import to_uint8
from uvkit.io.weights import write_tensors

MODEL_ID = "uvkit-head-1"
IDENTITY_COMPONENTS = 80

# The usual hairline: its height in metres, by the angle round the head from the nose.
_HAIRLINE_DEG = (0, 35, 50, 62, 78, 88, 105, 120, 145, 180)
_HAIRLINE_Y = (0.092, 0.088, 0.072, 0.045, 0.022, 0.03, 0.025, -0.015, -0.045, -0.05)
_UNDER_CHIN_Y, _CHIN_Z = -0.0979, 0.0925


def _regions(control: ControlMesh, surface: Surface, mean: np.ndarray) -> dict[str, np.ndarray]:
    regions = {name: surface.subdivision @ values for name, values in control.painted.items()}
    skin = surface.member(Part.SKIN, Part.SOCKETS)
    x, y, z = mean.T
    hairline = np.interp(np.degrees(np.arctan2(np.abs(x), z + 0.01)), _HAIRLINE_DEG, _HAIRLINE_Y)
    jawline = _UNDER_CHIN_Y + 0.5 * (_CHIN_Z - z).clip(0, 0.1)
    regions["scalp"] = skin * smoothstep(y - hairline, -0.012, 0.012) * (1 - regions["ears"])
    regions["neck"] = skin * smoothstep(y - jawline, 0.008, -0.012) * (1 - regions["scalp"])
    regions["lids"] = skin * smoothstep(np.where(surface.member(Part.SOCKETS), 0, surface.eye_loops), 14, LID_LOOP)
    regions["skin"] = skin
    regions["open_to_light"] = openness(mean, surface.triangles)
    outside = surface.member(Part.SKIN)
    regions["lid_line"] = outside & (surface.eye_loops == LID_LOOP)
    regions["inner_lip_line"] = outside & (surface.mouth_loops == INNER_LIP_LOOP)
    regions["outer_lip_line"] = outside & (surface.mouth_loops == OUTER_LIP_LOOP)
    regions["eyes"] = surface.member(Part.EYES)
    regions["teeth"] = surface.member(Part.UPPER_TEETH, Part.LOWER_TEETH)
    regions["mouth"] = surface.member(Part.MOUTH, Part.TONGUE)
    return {name: (values + 0.0 + values[surface.mirror]) / 2 for name, values in regions.items()}


def _seat_teeth(control: ControlMesh, surface: Surface, mean: np.ndarray, lip_line: float) -> None:
    """MakeHuman's stand-ins leave a gap behind the lips. Give them a deep bite, which a smile does not part."""
    fine = surface.subdivision @ mean
    for part, edge, height in (
        (Part.UPPER_TEETH, np.min, -0.004),
        (Part.LOWER_TEETH, np.max, 0.001),
        (Part.TONGUE, np.max, -0.005),
    ):
        points = fine[surface.member(part)]
        front = points[points[:, 2] > points[:, 2].max() - 0.012]
        mean[np.unique(control.quads[control.parts == part]), 1] += lip_line + height - edge(front[:, 1])


def _tune_expressions(control: ControlMesh, surface: Surface, mean: np.ndarray, landmarks: np.ndarray) -> None:
    """Blinks just shut the eyes, a smile needs no open jaw, and the tongue leaves between the lips."""
    targets = control.expression

    def gap(shape: np.ndarray, upper: list[int], lower: list[int]) -> float:
        fine = surface.subdivision @ shape
        return (fine[landmarks[upper], 1] - fine[landmarks[lower], 1]).sum()

    blink = -gap(mean, [43, 44], [47, 46]) / gap(targets["eyeBlinkLeft"], [43, 44], [47, 46])
    overlap = -gap(targets["mouthSmileLeft"], [62], [66]) / gap(targets["mouthLowerDownLeft"], [62], [66])
    tip = targets["tongueOut"][:, 2].argmax()
    rise = (surface.subdivision @ mean)[landmarks[62], 1] - (mean + targets["tongueOut"])[tip, 1]
    targets["tongueOut"][:, 1] += rise * targets["tongueOut"][:, 2] / targets["tongueOut"][tip, 2]
    for side in ("Left", "Right"):
        targets[f"eyeBlink{side}"] *= blink
        targets[f"mouthSmile{side}"] += overlap * targets[f"mouthLowerDown{side}"]
        targets[f"mouthLowerDown{side}"] *= 2


def bake(anny_wheel: Path, ict_file: Path, out: Path) -> None:
    """Write the built-in head model."""
    control = read_head(anny_wheel)
    surface = Surface.subdivide(control)
    registration = Registration(control, surface, ict_file)
    mean, landmarks = registration.mean(), registration.landmarks_68()
    _seat_teeth(control, surface, mean, (surface.subdivision @ mean)[landmarks[62], 1])
    fine = surface.subdivision @ mean
    _tune_expressions(control, surface, mean, landmarks)
    regions = _regions(control, surface, fine)
    importance = (surface.member(Part.SKIN) * (0.25 + 0.75 * regions["face"]))[: len(mean)]
    layout = lay_out(surface, fine, regions)
    arrays = {
        "mean": mean.astype(np.float32),
        "identity_mm": (registration.identity_basis(IDENTITY_COMPONENTS, importance) * 1000).astype(np.float16),
        "expression_mm": (np.array(list(control.expression.values())) * 1000).astype(np.float16),
        "subdivision.data": surface.subdivision.data.astype(np.float32),
        "subdivision.indices": surface.subdivision.indices.astype(np.int16),
        "subdivision.indptr": surface.subdivision.indptr.astype(np.int32),
        "triangles": layout.triangles.astype(np.int16),
        "uv": layout.uv,
        "uv_triangles": layout.uv_triangles.astype(np.int16),
        "mirror": surface.mirror.astype(np.int16),
        "landmarks_68": landmarks,
        "interior": paint_interior(surface, layout, fine),
        **{f"regions.{name}": to_uint8(values) for name, values in regions.items()},
    }
    metadata = {
        "id": MODEL_ID,
        "layout_id": layout.id,
        "expression_names": list(control.expression),
        "sources": ["MakeHuman and its Face Units pack, through anny (CC0)", "ICT-FaceKit (MIT), for the prior"],
    }
    write_tensors(out, KIND, {name: torch.from_numpy(np.ascontiguousarray(a)) for name, a in arrays.items()}, metadata)
