"""Documents as flat token arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy import ndarray

from anom.common.arrays import offsets_of

MAX_TOKENS = 500_000_000


@dataclass(frozen=True)
class Corpus:
    """Document d is `words[offsets[d]:offsets[d + 1]]`."""

    words: ndarray
    offsets: ndarray
    n_words: int

    @classmethod
    def of(cls, words: ndarray, lengths: ndarray, n_words: int) -> Self:
        return cls(np.ascontiguousarray(words, np.int32), offsets_of(lengths), n_words)

    @classmethod
    def from_counts(cls, counts: Any) -> Self:
        """From a dense or sparse matrix of documents by words."""
        from scipy.sparse import csr_array, issparse

        matrix = counts if issparse(counts) else np.asarray(counts)
        if matrix.ndim != 2 or matrix.shape[1] == 0:
            raise ValueError("counts must be a matrix of documents by words")
        matrix = csr_array(matrix, dtype=float, copy=True)
        matrix.sum_duplicates()
        if not (np.isfinite(matrix.data) & (matrix.data >= 0) & (matrix.data == np.round(matrix.data))).all():
            raise ValueError("counts must be whole numbers, 0 or more")
        if matrix.data.sum() > MAX_TOKENS:
            raise ValueError(f"counts hold more than {MAX_TOKENS:,} tokens")
        repeats = matrix.data.astype(np.int64)
        words = np.repeat(matrix.indices.astype(np.int32), repeats)
        return cls(words, offsets_of(repeats)[matrix.indptr], matrix.shape[1])

    @property
    def lengths(self) -> ndarray:
        return np.diff(self.offsets)

    @property
    def docs(self) -> ndarray:
        """The document of each token."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def binary(self) -> ndarray:
        """(n_docs, n_words): 1 where a document holds a word."""
        present = np.zeros((len(self), self.n_words))
        present[self.docs, self.words] = 1
        return present

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def merged(self, n_docs: int) -> "Corpus":
        """Each run of so many documents as one."""
        return Corpus(self.words, np.append(self.offsets[:-1:n_docs], self.offsets[-1]), self.n_words)

    def thinned(self, most_tokens: int) -> "Corpus":
        """Documents at even steps, with about `most_tokens` at most."""
        return self.select(np.arange(len(self)) % (len(self.words) // most_tokens + 1) == 0)

    def select(self, chosen: ndarray) -> "Corpus":
        """The documents where `chosen` is true."""
        return Corpus.of(self.words[np.repeat(chosen, self.lengths)], self.lengths[chosen], self.n_words)
