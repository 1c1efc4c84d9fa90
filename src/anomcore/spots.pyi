from numpy import ndarray

def lasting_spots(
    offsets: ndarray,
    places: ndarray,
    values: ndarray,
    recent: ndarray,
    apart: float,
    radius: float,
    drift: float,
    normal: float,
) -> tuple[ndarray, ndarray]: ...
