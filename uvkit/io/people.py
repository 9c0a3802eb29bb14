"""`people.csv`: which split each person of a data set belongs to."""

import csv
import io
from pathlib import Path

from charset_normalizer import from_bytes

from uvkit.errors import InputError
from uvkit.io.images import read_file
from uvkit.io.uvset import SPLITS


def person_key(name: str) -> str:
    """Spreadsheets drop an id's leading zeros, so those do not tell people apart."""
    return name.strip().lstrip("0") or "0"


def read_text(path: Path) -> str:
    """A text file in whatever encoding it was saved."""
    return str(from_bytes(read_file(path)).best() or "")


def _read_pairs(path: Path, column: str) -> list[tuple[str, str]]:
    text = read_text(path).lstrip()
    try:
        delimiter = max(",;\t", key=text.partition("\n")[0].count)
        header, *rows = (
            [cell.strip() for cell in row]
            for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            if "".join(row).strip()
        )
        who, what = ([name.lower() for name in header].index(wanted) for wanted in ("id", column))
        return [(person_key(row[who]), row[what].lower()) for row in rows]
    except (ValueError, IndexError, csv.Error) as error:
        raise InputError(f"{path}: needs to be a table with the columns id and {column} in every row") from error


def read_column(path: Path, column: str) -> dict[str, str]:
    """The value for each `person_key`, in lower case, from a table with the columns id and `column`."""
    return dict(_read_pairs(path, column))


def read_splits(path: Path) -> dict[str, str]:
    """The split of each `person_key`."""
    pairs = _read_pairs(path, "split")
    splits = dict(pairs)
    for person, split in pairs:
        if split not in SPLITS or split != splits[person]:
            raise InputError(f"{path}: gives {person} the split {split!r}; each needs one of {', '.join(SPLITS)}")
    return splits
