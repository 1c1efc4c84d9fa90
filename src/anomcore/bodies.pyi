from numpy import ndarray

def changed_cells(before: ndarray, after: ndarray, least: int, most_noise: int, above_noise: float) -> ndarray: ...
def find_bodies(
    before: ndarray,
    after: ndarray,
    background: ndarray,
    change: ndarray,
    least_slope: float,
    least_share: float,
    least_focus: float,
) -> ndarray: ...
