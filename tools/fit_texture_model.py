"""Make the statistical texture model from the training people of one or more UV sets."""

import argparse
from pathlib import Path

from uvkit.baking.texture_model import fit_texture_model

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="folders that `uvkit build-uvdb` wrote")
    parser.add_argument("-o", "--out", type=Path, required=True)
    options = parser.parse_args()
    fit_texture_model(options.sets, options.out)
