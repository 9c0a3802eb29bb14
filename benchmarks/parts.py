"""Parts of uvkit on their own, each beside its yardstick in one run. docs/results.md gives the method."""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import torch

from uvkit import Reconstructor, Verifier
from uvkit.apis.threads import on_each_core
from uvkit.geometry import window
from uvkit.geometry.camera import orbit_camera, project
from uvkit.pipelines.faces import cut_face
from uvkit.pipelines.poses import PoseSynthesiser
from uvkit.pipelines.samples import sample_photos


def milliseconds(work: Callable[[], object], repeats: int = 9) -> float:
    """The median, after one run that is not timed."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e3 * float(np.median(times[1:]))


def time_rasteriser(ours: Reconstructor, rival: Path) -> None:
    sys.path.append(str(rival.parent))
    head, theirs = ours.pipeline.head_model, import_module(rival.stem).rasterise
    points, triangles = (
        project(head.mean[None], orbit_camera(torch.tensor([[30.0, 0, 0]]), 1024)),
        head.layout.triangles,
    )
    plain = points[0].double().contiguous().numpy()
    own = milliseconds(lambda: ours.pipeline.renderer.rasterise(points, triangles, (1024, 1024)))
    rivals = milliseconds(lambda: theirs(plain, triangles, 1024, 1024))
    print(f"rasteriser at 1024: {own:.1f} ms; the rival's {rivals:.1f} ms")


def time_against_eos(ours: Reconstructor, share: Path) -> None:
    """From the same landmarks to a texture of 1024². eos fits 3,448 vertices of a face, and masks nothing."""
    import eos

    shape, blends = (str(share / name) for name in ("sfm_shape_3448.bin", "expression_blendshapes_3448.bin"))
    models, mapping = eos.morphablemodel, str(share / "ibug_to_sfm.txt")
    stored = models.load_model(shape)
    model = models.MorphableModel(
        stored.get_shape_model(),
        models.load_blendshapes(blends),
        models.PcaModel(),
        None,
        stored.get_texture_coordinates(),
    )
    mapper, outline = (
        eos.core.LandmarkMapper(mapping),
        (
            models.load_edge_topology(str(share / "sfm_3448_edge_topology.json")),
            eos.fitting.ContourLandmarks.load(mapping),
            eos.fitting.ModelContour.load(str(share / "sfm_model_contours.json")),
        ),
    )
    pipeline, (photo,) = ours.pipeline, sample_photos((30,), 1024)
    found, rgba = pipeline.find_faces(photo)[0], np.dstack([photo.pixels, np.full((1024, 1024), 255, np.uint8)])
    marks = [eos.core.Landmark(str(i), point) for i, point in enumerate(found.points[0, :68].tolist(), 1)]

    def theirs() -> None:
        mesh, pose, *_ = eos.fitting.fit_shape_and_pose(model, marks, mapper, 1024, 1024, *outline)
        eos.render.extract_texture(mesh, pose, rgba, 1024)

    own = milliseconds(lambda: pipeline.unwrap(photo, pipeline.fitter(photo, found), found.masks, 1024))
    print(f"fit and unwrap: {own:.0f} ms; eos {milliseconds(theirs, 3):.0f} ms")


def _recorded(network: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> torch.cuda.CUDAGraph:
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.autocast("cuda", torch.float16, cache_enabled=False):
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            network(*inputs)  # the first run sets things up, which cannot be recorded
        with torch.cuda.graph(graph, stream=stream):
            network(*inputs)
    return graph


def time_generator(ours: Reconstructor, engine: Path, device: str) -> None:
    deployed = Reconstructor(engine=engine, device=device)
    generators = [each.pipeline.completer.get_submodule("generator") for each in (ours, deployed)]
    for batch in (1, 32):
        inputs = torch.rand(batch, 4, window.SIZE, window.SIZE).to(device), window.noise(batch, 0).to(device)
        eager, fast = (milliseconds(partial(generator, *inputs), 3) for generator in generators)
        print(f"generator, batch {batch}: eager {eager:.2f} ms; deployed {fast:.2f} ms")
        if ours.device.type == "cuda":
            print(f"  eager fp16 in a CUDA graph: {milliseconds(_recorded(generators[0], inputs).replay):.2f} ms")


def time_pipeline(ours: Reconstructor) -> None:
    photos = sample_photos((0, 40, -60, 80), 1224) * (2 * ours.pipeline.batcher.size)
    print(f"from decoded photos to textures: {1e3 * len(photos) / milliseconds(lambda: ours(photos), 3):.1f} a second")


def time_recognition(ours: Reconstructor, device: str) -> None:
    verifier, photos, pipeline = Verifier(device=device), sample_photos((0, 80), 1024), ours.pipeline
    print(f"a verification: {milliseconds(lambda: verifier(*photos)):.0f} ms")
    face = cut_face(pipeline, photos[0], pipeline.find_faces(photos[0])[0])
    synthesise, yaws = PoseSynthesiser(pipeline.head_model, pipeline.renderer), np.linspace(-90, 90, 200).tolist()
    spent = milliseconds(lambda: list(on_each_core(lambda yaw: synthesise(face, (yaw, 0, 0), 112, None), yaws)), 3)
    print(f"synthesised faces of 112: {1e3 * len(yaws) / spent:.0f} a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rasteriser", type=Path, help="a Python file with rasterise(points, triangles, height, width)"
    )
    parser.add_argument("--eos", type=Path, help="the folder `share` of eos, whose PyPI package eos-py is then needed")
    parser.add_argument("--engine", type=Path, help="a folder that `uvkit deploy` wrote")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    reconstructor = Reconstructor(device=options.device)
    if options.rasteriser:
        time_rasteriser(reconstructor, options.rasteriser)
    if options.eos:
        time_against_eos(reconstructor, options.eos)
    if options.engine:
        time_generator(reconstructor, options.engine, options.device)
    time_pipeline(reconstructor)
    time_recognition(reconstructor, options.device)
