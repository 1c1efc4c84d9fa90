from collections.abc import Sequence
from typing import Any

from numpy import dtype, ndarray

LAYER: dtype[Any]

def follow_layers(layers: ndarray, frame: Sequence[ndarray], scene: Sequence[ndarray], step_s: float) -> ndarray: ...
