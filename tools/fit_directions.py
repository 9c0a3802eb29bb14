"""Fit the directions that `uvkit edit` moves a face along, from labelled examples."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from uvkit.apis.portraits import Portraitist
from uvkit.completers.ostec.portrait import Portrait
from uvkit.datasets.face_sets import FaceSet
from uvkit.datasets.identities import pictures_in
from uvkit.errors import InputError, UVKitError
from uvkit.io.configs import read_config
from uvkit.io.directions import write_directions
from uvkit.io.people import person_key, read_column
from uvkit.labelling.attributes import fit_directions, model_labels, nuisances
from uvkit.plugins import build
from uvkit.registry import RECOGNISERS


@torch.no_grad()
def main(options: argparse.Namespace) -> None:
    portraitist = Portraitist(options.config, size=128)
    frontalise, faces = (
        portraitist.frontaliser,
        FaceSet([p for f in options.folders for p in pictures_in(f)], cache=options.cache),
    )
    generator, latents, held, labels = frontalise.projector.generator, [], [], defaultdict(list)
    columns = {name: read_column(options.labels, name) for name in options.attributes} if options.labels else {}
    teacher = (
        None
        if columns
        else build(RECOGNISERS, read_config("configs/_base_/models/teacher.py").teacher | {"weights": options.teacher})
    )
    for index, picture in enumerate(tqdm(faces.pictures, unit="photo", disable=None)):
        if (face := faces.face(index)) is None:
            continue
        name = person_key(Path(str(picture.source)).stem)
        try:
            found = (
                model_labels(face, faces.head_model, teacher)
                if teacher
                else {k: float(v[name]) for k, v in columns.items()}
            )
        except (KeyError, ValueError) as error:
            raise InputError(f"{options.labels}: needs a number for each attribute of the id {name}") from error
        if generator.encoder is None:
            latents.append(frontalise(face, portraitist.size).latents[0, 0])
        else:
            render = Portrait(faces.head_model, frontalise.renderer, face, (0, 0), 128).draw(
                np.asarray(face.texture) / np.float32(255)
            )
            latents.append(generator.latents(generator.encoder(torch.from_numpy(render).permute(2, 0, 1)[None]))[0])
        held.append(nuisances(face))
        for attribute, value in found.items():
            labels[attribute].append(value)
    if len(latents) <= len(labels) or not latents:
        raise InputError(f"only {len(latents)} faces were found, which is too few")
    write_directions(
        options.out, fit_directions(torch.stack(latents), labels, held), portraitist.generator_name, len(latents)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="of portraits")
    parser.add_argument("-o", "--out", type=Path, required=True, help="a .safetensors file")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--labels", type=Path, help="a table with each photo's stem as its id, and a column of numbers an attribute"
    )
    source.add_argument(
        "--teacher", type=Path, help="the HSE MobileNet, to model-label age and gender; our fit gives the smile"
    )
    parser.add_argument(
        "--attributes", nargs="+", type=str.lower, default=["age", "gender", "smile"], help="the table's columns"
    )
    parser.add_argument("--config", type=Path, help="a pipeline whose OSTeC completer names the generator")
    parser.add_argument("--cache", default="work_dirs/faces", help="where the heads are kept")
    try:
        main(parser.parse_args())
    except UVKitError as error:
        sys.exit(str(error))
