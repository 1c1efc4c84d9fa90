from numpy import ndarray

def log_likelihood(
    words: ndarray, offsets: ndarray, word_topic: ndarray, alpha: ndarray, n_particles: int, seed: int
) -> ndarray: ...
def fold_in(
    words: ndarray, offsets: ndarray, word_topic: ndarray, alpha: ndarray, n_passes: int
) -> tuple[ndarray, ndarray]: ...
