from numpy import ndarray

def measure_things(
    labels: ndarray, n_labels: int, frame: ndarray, earlier: ndarray, background: ndarray, least_change: int
) -> ndarray: ...
