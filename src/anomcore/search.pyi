from numpy import ndarray

def search_patches(
    before: ndarray, after: ndarray, points: ndarray, guesses: ndarray, radius: int, toll: float
) -> ndarray: ...
