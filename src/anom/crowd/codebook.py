"""The two-level codebook: a class for each length of cuboid, and k-means codewords within it (Section 3)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.common.arrays import offsets_of, require_shape
from anom.common.threads import kmeans
from anomcore.resampling import resample

MOST_CLUSTERED = 30  # cuboids for each codeword
KMEANS_ROUNDS = 15


def nearest(vectors: ndarray, codewords: ndarray) -> ndarray:
    """Each vector's nearest codeword. In float64, so that batching cannot change the choice."""
    vectors, codewords = vectors.astype(float), codewords.astype(float)
    squares = vectors @ (-2 * codewords.T)
    squares += (codewords**2).sum(1)
    return squares.argmin(1)


@dataclass(frozen=True)
class Descriptions:
    """Cuboids to compare: their values end to end, how many each has, and `context` of a fixed length."""

    values: ndarray
    lengths: ndarray
    context: ndarray  # (n, n_context)

    def by_class(self, classes: ndarray, shape_weight: float | None) -> Iterator[tuple[int, ndarray, ndarray]]:
        """Each class's index, members, and their vectors, resampled to its length."""
        starts, lengths = offsets_of(self.lengths)[:-1], self.lengths.astype(np.int64)
        closest = np.searchsorted((classes[1:] + classes[:-1]) / 2, lengths)
        for index in np.unique(closest).tolist():
            members = np.flatnonzero(closest == index)
            shapes = resample(self.values, starts[members], lengths[members], int(classes[index]))
            if shape_weight is not None:
                shapes *= np.float32(shape_weight / np.sqrt(classes[index]))
            yield index, members, np.hstack([self.context[members], shapes])


@dataclass(frozen=True)
class Codebook:
    """`shape_weight` makes the values count the same at every length; None compares them as they are."""

    classes: ndarray  # lengths, rising
    codewords: tuple[ndarray, ...]  # for each class
    shape_weight: float | None

    def __post_init__(self) -> None:
        require_shape(self.classes, len(self.codewords))
        if not (len(self.classes) and self.classes.dtype.kind == "i" and (np.diff(self.classes, prepend=0) > 0).all()):
            raise ValueError("the codebook's lengths are out of order")
        for length, codewords in zip(self.classes, self.codewords, strict=True):
            require_shape(codewords, None, self.n_context + length)
            if codewords.dtype != np.float32 or not len(codewords):
                raise ValueError("the codebook has a bad class")

    @property
    def n_context(self) -> int:
        return int(self.codewords[0].shape[-1] - self.classes[0])

    def __len__(self) -> int:
        return sum(map(len, self.codewords))

    def encode(self, cuboids: Descriptions) -> ndarray:
        """Each cuboid's word."""
        words = np.zeros(len(cuboids.lengths), np.int32)
        first_words = offsets_of(np.array([len(codewords) for codewords in self.codewords]))
        for index, members, vectors in cuboids.by_class(self.classes, self.shape_weight):
            words[members] = first_words[index] + nearest(vectors, self.codewords[index])
        return words


def learn_codebook(
    cuboids: Descriptions, n_words: int, n_classes: int, shape_weight: float | None, seed: int
) -> Codebook:
    """Codewords are shared out by membership."""
    n_classes = min(n_classes, n_words)
    classes = np.unique(cuboids.lengths).astype(np.int64)
    if len(classes) > n_classes:
        classes = np.unique(np.quantile(cuboids.lengths, (np.arange(n_classes) + 0.5) / n_classes).astype(np.int64))
    random = np.random.default_rng(seed)
    used, codewords = [], []
    for index, members, vectors in cuboids.by_class(classes, shape_weight):
        share = min(max(round(n_words * len(members) / len(cuboids.lengths)), 1), len(members))
        vectors = vectors[random.permutation(len(vectors))[: MOST_CLUSTERED * share]]
        centres = vectors
        if share < len(vectors):
            centres = kmeans(vectors, share, n_init=1, max_iter=KMEANS_ROUNDS, random_state=seed).cluster_centers_
        used.append(classes[index])
        codewords.append(np.ascontiguousarray(centres, np.float32))
    return Codebook(np.array(used), tuple(codewords), shape_weight)
