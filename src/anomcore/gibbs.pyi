from numpy import ndarray

class Chain:
    def __init__(
        self,
        words: ndarray,
        offsets: ndarray,
        n_words: int,
        n_topics: int,
        link_offsets: ndarray,
        link_docs: ndarray,
        link_weights: ndarray,
        seed: int,
        first_topics: ndarray | None = None,
    ) -> None: ...
    def sweep(self, alpha: ndarray, beta: float, vocabulary: float, n_sweeps: int = 1) -> None: ...
    def assignments(self) -> ndarray: ...

class DenseChain(Chain): ...
class SparseChain(Chain): ...
