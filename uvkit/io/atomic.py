"""Files that appear whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from uvkit.errors import OutputError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure in the block as one to write `path`."""
    try:
        yield
    except OSError as error:
        cause = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror or error
        raise OutputError(f"{path}: cannot be written ({cause})") from error


def _hidden_name(suffix: str = "") -> str:
    return f".{secrets.token_hex(8)}{suffix}"


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, with its suffix, and rename it to `path` if the block succeeds."""
    draft = path.parent / _hidden_name(path.suffix)
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write every file before any takes its name. A new folder appears whole; an old one keeps its other files."""
    with writing(folder):
        exists = folder.is_dir()
        draft = (folder if exists else folder.parent) / _hidden_name()
        try:
            draft.mkdir(parents=True)
            for name, data in files.items():
                (draft / name).write_bytes(data)
            if not exists:
                draft.rename(folder)
                return
            for name in files:
                (draft / name).replace(folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
