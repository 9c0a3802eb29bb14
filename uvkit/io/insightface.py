"""insightface's data: training sets in MXNet's RecordIO, and test pairs in a pickle."""

import os
import pickle
import struct
from pathlib import Path

import numpy as np

from uvkit.errors import InputError
from uvkit.io.pickles import read_plain_pickle

_MAGIC = struct.pack("<I", 0xCED7230A)
_HEADER = struct.Struct("<IfQQ")
_GOES_ON = (1, 2)  # a record that holds the magic number is stored in parts, cut there


class RecordFile:
    """A `.rec` file with its `.idx`. `offsets` are those of its pictures."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            keys, offsets = np.loadtxt(path.with_suffix(".idx"), np.int64, ndmin=2).T
            self.size = os.path.getsize(path)
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: needs to be a RecordIO file with its .idx beside it ({error})") from error
        labels, picture = self.read(offsets[keys.argmin()])
        # An opening record with no picture says where the pictures end, and the list of identities begins.
        self.offsets = offsets if picture else offsets[(keys > keys.min()) & (keys < labels[0])]

    def read(self, offset: int) -> tuple[np.ndarray, bytes]:
        """A record's labels and its encoded picture."""
        try:
            with self.path.open("rb") as file:
                file.seek(offset)
                parts, kind = [], _GOES_ON[0]
                while kind in _GOES_ON:
                    magic, word = struct.unpack("<4sI", file.read(8))
                    kind, length = divmod(word, 2**29)
                    if magic != _MAGIC or file.tell() + length > self.size:
                        raise ValueError("no whole record starts there")
                    parts.append(file.read(length + -length % 4)[:length])
            count, label, _, _ = _HEADER.unpack_from(data := _MAGIC.join(parts))
            labels = np.frombuffer(data, "<f4", count, _HEADER.size) if count else np.array([label])
        except (OSError, ValueError, struct.error) as error:
            raise InputError(f"{self.path}: is damaged at byte {offset} ({error})") from error
        return labels, data[_HEADER.size + 4 * count :]


def read_pairs(path: Path) -> tuple[list[bytes], list[bool]]:
    """The encoded pictures of a `.bin` file, two a pair, and whether each pair shows one person."""
    try:
        pictures, same = read_plain_pickle(path)
        pictures = [
            each.encode("latin-1") if isinstance(each, str) else memoryview(each).tobytes() for each in pictures
        ]
        if len(pictures) != 2 * len(same):
            raise ValueError("it does not have two pictures for each pair")
    except (OSError, ValueError, TypeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: cannot be read as insightface's test pairs ({error})") from error
    return pictures, [bool(flag) for flag in same]
