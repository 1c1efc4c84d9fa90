"""A decoded frame's pixels as arrays."""

import re
from typing import Any

import numpy as np
from numpy import ndarray

PLANAR_BYTES = re.compile(r"gray|nv\d\d|yuv[aj]?4\d\dp")


def luma_of(frame: Any) -> ndarray:
    """The picture's brightness, without a copy where the format allows."""
    if PLANAR_BYTES.fullmatch(frame.format.name):
        plane = frame.planes[0]
        if plane.line_size > 0:
            return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: frame.height, : frame.width]
    return frame.to_ndarray(format="gray16le" if frame.format.components[0].bits > 8 else "gray")


def quarter_turns(frame: Any) -> int:
    return round(frame.rotation / 90) % 4


def upright_rgb(frame: Any, width: int) -> ndarray:
    turns = quarter_turns(frame)
    scale = min(1, width / (frame.height if turns % 2 else frame.width))
    size = {"width": round(frame.width * scale), "height": round(frame.height * scale)}
    return np.rot90(frame.to_ndarray(format="rgb24", interpolation="AREA", **size), turns)
