from enum import IntEnum

from numpy import ndarray

class Sort(IntEnum):
    UNSURE = 0
    VEHICLE = 1
    WALKER = 2

def review_layers(
    layers: ndarray,
    calm: ndarray,
    watched: ndarray,
    usual: ndarray,
    is_sized: bool,
    least_bulk: float,
    step_s: float,
    count: int,
    calmest: int,
) -> tuple[ndarray, ndarray, int]: ...
