"""Exporting, checking and writing the networks of a config."""

import hashlib
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from uvkit.deploy.checks import LEAST_DB, Inputs, agreement_db, extreme_maps, recorded
from uvkit.deploy.export import Flat, to_onnx
from uvkit.deploy.sources import weights_to_deploy
from uvkit.errors import ConfigError, NoFaceError, WeightsError
from uvkit.io.atomic import write_files
from uvkit.io.configs import DEFAULT_PIPELINE, read_config
from uvkit.io.engines import MANIFEST, Exported, Manifest
from uvkit.io.images import read_file
from uvkit.io.weights import SHIPPED
from uvkit.matchers import Describer, TemplateMatcher
from uvkit.pipelines import ReconstructionPipeline
from uvkit.pipelines.engines import SLOTS, Runtime, weights_digest
from uvkit.pipelines.faces import cut_face
from uvkit.pipelines.samples import sample_photos
from uvkit.plugins import build
from uvkit.registry import RECOGNISERS
from uvkit.runtimes import tensorrt
from uvkit.runtimes.onnx_runtime import OnnxRuntime
from uvkit.structures import Photo

_DETECTOR_SIDES = (48, 192, 2560)  # the least, the usual and the greatest that an engine takes
_MOST_BATCH = 32


def _inputs_of(
    pipeline: ReconstructionPipeline, settings: dict, names: Sequence[str], photos: Sequence[Photo]
) -> dict[str, tuple[nn.Module, list[Inputs]]]:
    """Those of the networks that the pipeline has, and what each is given for the photos."""
    stages: dict[str, Any] = vars(pipeline) | {
        "recogniser": build(RECOGNISERS, settings["recogniser"]) if "recogniser" in names else None
    }

    def work() -> None:
        for photo in photos:
            with suppress(NoFaceError):
                face = cut_face(pipeline, photo, pipeline.find_faces(photo, every=True)[0])
                if recogniser := stages["recogniser"]:
                    Describer(pipeline.head_model, pipeline.renderer, recogniser, [TemplateMatcher([30])])([face])

    networks = {name: SLOTS[name].network(stages[SLOTS[name].stage]) for name in names}
    # A recogniser from an ONNX file has no parameters, and is deployed already.
    return {
        name: (net, recorded(net, work))
        for name, net in networks.items()
        if net and any(True for _ in net.parameters())
    }


def _checked(
    name: str, runtime: str, run: Runtime, reference: Flat, calls: list[Inputs], precision: str
) -> dict[str, float]:
    if (db := agreement_db(run, reference, calls, together=not isinstance(run, Flat))) < LEAST_DB[precision]:
        advice = "; try --precision fp32" if precision == "fp16" else ""
        raise ConfigError(
            f"on {runtime}, the {name} agrees with torch to {db:.0f} dB, and {LEAST_DB[precision]:.0f} are needed. "
            f"Nothing was written{advice}"
        )
    return {runtime: round(db, 1)}


def _export(
    name: str, network: nn.Module, calls: list[Inputs], backend: str, precision: str, scratch: Path
) -> tuple[Exported, dict[str, bytes]]:
    if not calls:
        raise NoFaceError(f"the {name} cannot be checked, as no face was found in the photos")
    slot, any_size, path = SLOTS[name], name == "detector", scratch / f"{name}.onnx"
    calls += [extreme_maps(*calls[0])] if name == "generator" else []
    reference, flat = Flat(network, slot), Flat(network, slot, half=precision == "fp16")
    files = {path.name: to_onnx(flat, calls[0], any_size)}
    path.write_bytes(files[path.name])
    runtime, built_for = OnnxRuntime(path), None
    agreement = _checked(name, "onnxruntime", runtime, reference, calls, precision)
    if precision == "fp16":  # which ONNX Runtime works out in fp32 on most processors, hiding the rounding
        agreement |= _checked(name, "torch in fp16", flat, reference, [calls[0], calls[-1]], precision)
    if backend == "tensorrt":
        device, path = torch.device("cuda"), path.with_suffix(".engine")
        built_for = tensorrt.platform(None, device)
        ranges = [
            [(1, 3, side, side) for side in _DETECTOR_SIDES]
            if any_size
            else [(n, *x.shape[1:]) for n in (1, len(x), _MOST_BATCH)]
            for x in calls[0]
        ]
        files[path.name] = tensorrt.build(files[f"{name}.onnx"], ranges)
        path.write_bytes(files[path.name])
        if torch.cuda.is_available():
            # Without fp16, TensorRT still multiplies in TF32.
            agreement |= _checked(
                name, "tensorrt", tensorrt.TensorRT(path, built_for, device), reference, calls, "fp16"
            )
    exported = Exported(
        backend=backend,
        precision=precision,
        file=path.name,
        sha256=hashlib.sha256(files[path.name]).hexdigest(),
        weights_sha256=weights_digest(network),
        weights=None,
        inputs={each.name: each.shape for each in runtime.inputs},
        outputs=list(slot.outputs),
        agreement_db=agreement,
        built_for=built_for,
    )
    return exported, files


def deploy(
    config: Path,
    out: Path,
    checkpoint: Path | None = None,
    backend: str = "onnx",
    precision: str | None = None,
    photos: Sequence[Photo] = (),
) -> dict[str, Exported]:
    """Export a training config's network, or a pipeline config's four, beside any that `out` holds already.

    Each is checked on what the pipeline feeds it for `photos`, or for renders of the built-in head.
    """
    precision = precision or ("fp16" if backend == "tensorrt" else "fp32")
    if backend not in ("onnx", "tensorrt") or precision not in LEAST_DB:
        raise ConfigError("the back end is onnx or tensorrt, and the precision fp32 or fp16")
    if backend == "tensorrt":
        tensorrt.platform(None, torch.device("cuda"))
    given, files, done = read_config(config), dict[str, bytes](), dict[str, Exported]()
    earlier = Manifest.read(out) if (out / MANIFEST).exists() else None
    with tempfile.TemporaryDirectory() as scratch:
        sources = weights_to_deploy(config, given, checkpoint, Path(scratch))
        settings = read_config(DEFAULT_PIPELINE).to_dict() | (given.to_dict() if "detector" in given else {})
        settings |= {SLOTS[k].stage: {"type": SLOTS[k].entry, "weights": v} for k, v in sources.items() if v}
        pipeline = ReconstructionPipeline.from_config(settings | {"engine": None}, torch.device("cpu"))
        for name, (network, calls) in _inputs_of(pipeline, settings, list(sources), photos or sample_photos()).items():
            done[name], written = _export(name, network, calls, backend, precision, Path(scratch))
            files |= written
            own = settings[SLOTS[name].stage].get("weights")
            if own and name != "generator" and Path(own).parent != SHIPPED:
                done[name] = replace(done[name], weights=f"{name}.safetensors")
                files[f"{name}.safetensors"] = read_file(Path(own))
    layout_id = pipeline.head_model.layout.id
    if earlier and earlier.uv_layout != layout_id:
        raise WeightsError(f"{out}: holds networks for the UV layout {earlier.uv_layout}; name another folder")
    write_files(out, files | {MANIFEST: Manifest(layout_id, (earlier.networks if earlier else {}) | done).encode()})
    return done
