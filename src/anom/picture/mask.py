"""What to ignore: a picture, or polygons in 0-1 coordinates."""

import json
import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy import ndarray

from anom.errors import InputError
from anom.sources.video.stills import PICTURE_SUFFIXES, read_picture

SIDE = 256


def read_mask(mask: Any) -> ndarray | None:
    """A square of booleans stretched over the view, true where it is ignored.

    `mask` is a picture (file or array) that is white where to ignore, or polygons: a list, JSON text or a JSON file.
    """
    if mask is None:
        return None
    name = os.fspath(mask) if isinstance(mask, str | os.PathLike) else "mask"
    try:
        if Path(name).suffix.lower() in PICTURE_SUFFIXES:
            rgba = read_picture(Path(name), "rgba")
            # Paint on a transparent layer counts whatever its colour.
            mask = (rgba[..., 3] if rgba[..., 3].min() < 128 else rgba[..., :3].max(2)) >= 128
        elif isinstance(mask, str | os.PathLike):
            mask = json.loads(name if name.lstrip().startswith("[") else Path(name).read_bytes())
        if isinstance(mask, np.ndarray) and mask.ndim == 2 and mask.shape[1] > 2:
            ignored = cv2.resize((mask > 0).astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA) >= 0.5
        else:
            ignored = _fill(mask)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"{name}: not a mask ({error})") from None
    if ignored.all():
        raise InputError(f"{name}: the mask hides the whole view; white marks what to ignore")
    return ignored


def _fill(polygons: Any) -> ndarray:
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    for polygon in [polygons] if np.ndim(polygons[0]) == 1 else polygons:
        corners = np.array(polygon, float)
        if (
            corners.ndim != 2
            or corners.shape[1] != 2
            or len(corners) < 3
            or not ((corners >= 0) & (corners <= 1)).all()
        ):
            raise ValueError("each polygon needs three or more [x, y] corners between 0 and 1")
        cv2.fillPoly(canvas, [np.round(corners * (SIDE - 1)).astype(np.int32)], 1)
    return canvas > 0


def watched(ignored: ndarray | None, size: tuple[int, int]) -> ndarray:
    """Bytes of (width, height) `size`: 255 where the view is watched, and 0 where it is ignored."""
    square = np.ones((1, 1), bool) if ignored is None else ~ignored
    return cv2.resize(square.astype(np.uint8) * 255, size, interpolation=cv2.INTER_NEAREST_EXACT)
