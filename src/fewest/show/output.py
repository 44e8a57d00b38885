"""Output files: refused before a search if they cannot be written, untouched until it ends."""

import os
from pathlib import Path
from typing import TypeAlias

from fewest.model.errors import InvalidArgument
from fewest.show.text import visible

FileName: TypeAlias = str | os.PathLike[str]


def check_output(name: FileName, suffixes: tuple[str, ...]) -> None:
    """Raise unless the file has one of the suffixes and can be written. Changes nothing."""
    path = Path(name)
    # This also keeps a slip of the hand from overwriting the rules file.
    if path.suffix.lower() not in suffixes:
        raise _refusal(name, f"its name must end in {' or '.join(suffixes)}")
    try:
        existed = os.path.lexists(path)
        path.open("ab").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise _refusal(name, error.strerror) from None


def write_output(name: FileName, content: bytes) -> None:
    """Write the file, or raise an error that names it and the cause."""
    try:
        Path(name).write_bytes(content)
    except OSError as error:
        raise _refusal(name, error.strerror) from None


def _refusal(name: FileName, cause: str | None) -> InvalidArgument:
    return InvalidArgument(f"cannot write {visible(os.fspath(name))}: {cause}")
