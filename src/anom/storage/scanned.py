"""Where `scan` keeps its model."""

from itertools import count
from pathlib import Path

from anom.errors import InputError
from anom.storage import archive


def place_for_scanned_model(folder: Path) -> Path:
    """model.anom, or else the first of model-2.anom and so on that is free, or holds only what a scan made."""
    paths = (folder / ("model.anom" if number == 1 else f"model-{number}.anom") for number in count(1))
    return next(path for path in paths if not path.exists() or _is_only_scanned(path))


def _is_only_scanned(path: Path) -> bool:
    """A model that was fitted or taught is the user's work."""
    try:
        with archive.Reader(path) as file:
            header = file.header()
            return header.get("vetted") is False and not header["lessons"]
    except InputError:
        return False
