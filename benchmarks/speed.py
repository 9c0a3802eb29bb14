"""Time and peak memory of the command line, beside another program with the same interface. Needs GNU time."""

import argparse
import shlex
import subprocess
import tempfile
import time
from itertools import cycle
from pathlib import Path

from PIL import Image

from uvkit.io.images import list_images


def measure(*command: str | Path) -> tuple[float, float]:
    """Seconds, and peak resident megabytes."""
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of square portraits, which are made 1.5 megapixels")
    parser.add_argument("--count", type=int, default=40, help="photos in the long run")
    parser.add_argument("--rival", help="the other program's command")
    parser.add_argument("--engine", help="also time uvkit on this folder from `uvkit deploy`")
    options = parser.parse_args()
    print(f"uvkit --help: {measure('uvkit', '--help')[0]:.2f} s")
    with tempfile.TemporaryDirectory() as name:
        scratch, sources = Path(name), list_images(options.photos)
        photos = [scratch / f"{i}.jpg" for i in range(options.count)]
        for photo, source in zip(photos, cycle(sources)):
            Image.open(source).convert("RGB").resize((1224, 1224)).save(photo, quality=92)
        Image.open(sources[0]).convert("RGB").resize((3464, 3464)).save(scratch / "large.jpg", quality=92)
        programs = [
            ("uvkit", []),
            *[("uvkit", ["--engine", options.engine])] * bool(options.engine),
            (options.rival, []),
        ]
        for i, (program, more) in enumerate(each for each in programs if each[0]):
            jobs = [photos[:1], photos[:1], photos, [scratch / "large.jpg"]]  # the first warms the caches
            _, one, many, large = (
                measure(*shlex.split(program), "reconstruct", *job, *more, "-o", scratch / f"out-{i}-{j}")
                for j, job in enumerate(jobs)
            )
            each = (many[0] - one[0]) / (len(photos) - 1)
            print(f"{shlex.join([program, *more])}:\n  one photo: {one[0]:.1f} s, {one[1]:.0f} MB")
            print(f"  {len(photos)} photos: {each:.3f} s each after the first, {many[1]:.0f} MB")
            print(f"  one of 12 megapixels: {large[0]:.1f} s, {large[1]:.0f} MB")


if __name__ == "__main__":
    main()
