from collections.abc import Sequence

from numpy import ndarray

def seed_layers(
    room: ndarray,
    before: ndarray,
    frame: Sequence[ndarray],
    scene: Sequence[ndarray],
    owners: ndarray,
    sought: ndarray,
    usual: ndarray,
    least_bulk: float,
) -> int: ...
