"""The report of a job: a line of JSON for each input, added as it ends, so that a kill loses none."""

import json
from pathlib import Path
from typing import Any

from uvkit.io.atomic import writing

FORMAT_VERSION = 1


def add_to_report(path: Path, **line: Any) -> None:
    with writing(path), path.open("a", encoding="ascii") as file:
        file.write(json.dumps({"format_version": FORMAT_VERSION, **line}) + "\n")
