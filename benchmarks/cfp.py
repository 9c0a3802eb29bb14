"""Score any program's landmarks on CFP's profiles. docs/results.md gives the method."""

import argparse

from result_folders import reconstructed

from uvkit.datasets import CFPProfiles
from uvkit.evaluation.fit import landmark_error, summarise_errors

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="CFP's Data folder")
    parser.add_argument("--command", default="uvkit", help="the program to score")
    options = parser.parse_args()
    profiles = CFPProfiles(options.folder, people=(81, 500))
    photos = [path for path in profiles.paths if path.stem == "01"]
    with reconstructed(options.command, photos) as results:
        marks = [results[photo].landmarks if photo in results else None for photo in photos]
    print(summarise_errors([landmark_error(found, profiles.truth(p)) for found, p in zip(marks, photos, strict=True)]))
