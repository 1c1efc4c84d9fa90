from numpy import ndarray

def follow_patches(before: ndarray, after: ndarray, points: ndarray, shifts: ndarray, n_steps: int) -> ndarray: ...
def grid_flow(
    before: ndarray,
    after: ndarray,
    active: ndarray,
    coarse: ndarray,
    cell: int,
    n_steps: int,
    penalty: float,
    strict: bool,
) -> ndarray: ...
