"""`people.csv`: which split each person of a data set belongs to."""

import csv
import io
from pathlib import Path

from charset_normalizer import from_bytes

from uvkit.errors import InputError
from uvkit.io.uvset import SPLITS


def person_key(name: str) -> str:
    """Spreadsheets drop an id's leading zeros, so those do not tell people apart."""
    return name.strip().lstrip("0") or "0"


def read_splits(path: Path) -> dict[str, str]:
    """The split of each `person_key`, from a table with the columns id and split."""
    try:
        text = str(from_bytes(path.read_bytes()).best() or "").lstrip()
        delimiter = max(",;\t", key=text.partition("\n")[0].count)
        header, *rows = (
            [cell.strip() for cell in row]
            for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            if "".join(row).strip()
        )
        who, where = ([name.lower() for name in header].index(column) for column in ("id", "split"))
        pairs = [(person_key(row[who]), row[where].lower()) for row in rows]
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except (ValueError, IndexError, csv.Error) as error:
        raise InputError(f"{path}: needs to be a table with the columns id and split in every row") from error
    splits = dict(pairs)
    for person, split in pairs:
        if split not in SPLITS or split != splits[person]:
            raise InputError(f"{path}: gives {person} the split {split!r}; each needs one of {', '.join(SPLITS)}")
    return splits
