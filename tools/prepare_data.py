"""Make the training data of the detector and the landmark network. A second run goes on where the first stopped."""

import argparse
from pathlib import Path

from uvkit.labelling.crops import crop_heads, crop_scenery
from uvkit.labelling.labels import Labeller

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True, help="the folder of photo sets; see docs/training.md")
    parser.add_argument("--teachers", type=Path, required=True, help="the folder of teacher networks")
    parser.add_argument("--scenery", type=Path, required=True, help="pictures without people, and cut-out objects")
    parser.add_argument("--student", type=Path, help="landmark weights that label what the teachers cannot")
    parser.add_argument("-o", "--out", type=Path, default=Path("data/heads"))
    options = parser.parse_args()
    crop_scenery(options.scenery, options.teachers, options.out)
    crop_heads(options.photos, options.teachers, options.out)
    labeller = Labeller(options.out)
    labeller.studio()
    for split in ("val", "train"):
        labeller.portraits(split)
    if options.student:
        labeller.hard_portraits(options.student)
