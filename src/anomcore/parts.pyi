from collections.abc import Sequence

from numpy import ndarray

def join_layers(
    layers: ndarray, alive: ndarray, frame: Sequence[ndarray], scene: Sequence[ndarray], owners: ndarray
) -> None: ...
