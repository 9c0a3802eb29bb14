"""What a batch asks of an accelerator, counted on the tests' stand-in device. No GPU is needed."""

import argparse
import sys
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path

from uvkit import Reconstructor
from uvkit.io.images import list_images, read_photo

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of portraits")
    photos = [read_photo(path) for path in islice(cycle(list_images(parser.parse_args().photos)), 32)]
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "accelerator"))
    stand_in = import_module("stand_in")
    reconstructor = Reconstructor(device="standin")
    reconstructor(photos[0])  # which puts the constants on the device
    for count in (1, 32):
        stand_in.counts.clear()
        stand_in.memory["peak"] = 0
        list(reconstructor.each(photos[:count], all_faces=False, seed=0))
        print(f"{count} at once: {dict(stand_in.counts)}, {stand_in.memory['peak'] / 1e9:.2f} GB at most")
