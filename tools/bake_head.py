"""Bake the built-in head model. docs/training.md says where the inputs come from."""

import argparse
from pathlib import Path

from uvkit.baking.bake import bake

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anny_wheel", type=Path, help="from `pip download --no-deps anny==0.6.2`")
    parser.add_argument("ict_head", type=Path, help="ICT-FaceKit as an .npz file")
    parser.add_argument("-o", "--out", type=Path, required=True, help="the .safetensors file to write")
    options = parser.parse_args()
    bake(options.anny_wheel, options.ict_head, options.out)
