"""LDA and MRF-LDA as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from anom.common.arrays import normalised
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anom.topics.sampling import Field, choose_n_topics, sample

CANDIDATES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96)


class LDA(TransformerMixin, BaseEstimator):
    """Latent Dirichlet allocation by collapsed Gibbs sampling.

    Parameters
    ----------
    n_topics : chosen by the likelihood of left-out documents if None
    alpha : the prior of a document's mixture, one value or one for each topic; learnt if None
    beta : the prior of a topic's words; learnt if None
    n_sweeps : passes of the sampler over all tokens

    Attributes
    ----------
    components_ : (n_topics, n_words) p(word | topic)
    doc_topic_ : (n_docs, n_topics) the mixtures of the training documents
    n_topics_, alpha_, beta_ : the values used
    """

    def __init__(
        self,
        n_topics: int | None = None,
        alpha: Any = None,
        beta: float | None = None,
        n_sweeps: int = 200,
        random_state: Any = None,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.beta = beta
        self.n_sweeps = n_sweeps
        self.random_state = random_state

    def fit(self, counts: Any, y: Any = None) -> Self:
        """Learn from `counts`, a dense or sparse matrix of documents by words."""
        return self._fit(Corpus.from_counts(counts), None)

    def _fit(self, corpus: Corpus, field: Field | None) -> Self:
        if self.n_sweeps < 1:
            raise ValueError("n_sweeps must be 1 or more")
        seed = self.random_state
        if not isinstance(seed, int) or seed < 0:
            seed = int(check_random_state(seed).randint(2**31 - 1))
        settings = {"alpha": self.alpha, "beta": self.beta, "seed": seed}
        self.n_topics_ = choose_n_topics(corpus, CANDIDATES, **settings) if self.n_topics is None else self.n_topics
        state = sample(corpus, self.n_topics_, n_sweeps=self.n_sweeps, field=field, **settings)
        self.components_ = state.topics.word_topic.T
        self.doc_topic_ = normalised(state.doc_counts + state.alpha)
        self.alpha_, self.beta_, self.n_features_in_ = state.alpha, state.beta, corpus.n_words
        return self

    def transform(self, counts: Any) -> ndarray:
        """The topic mixture of each document."""
        topics, corpus = self._prepare(counts)
        return topics.fold_in(corpus, n_passes=20).mixtures

    def score_samples(self, counts: Any) -> ndarray:
        """The log-likelihood of each document's sequence of words, with its mixture integrated out."""
        topics, corpus = self._prepare(counts)
        # The filter's error is least when like words do not come in runs.
        turn = (np.arange(len(corpus.words)) - corpus.offsets[corpus.docs]) * 0.6180339887 % 1
        shuffled = Corpus(corpus.words[np.lexsort((turn, corpus.docs))], corpus.offsets, corpus.n_words)
        return topics.log_likelihood(shuffled, n_particles=256)

    def score(self, counts: Any, y: Any = None) -> float:
        """The log-likelihood of all documents."""
        return float(self.score_samples(counts).sum())

    def _prepare(self, counts: Any) -> tuple[Topics, Corpus]:
        check_is_fitted(self)
        corpus = Corpus.from_counts(counts)
        if corpus.n_words != self.n_features_in_:
            raise ValueError(f"counts have {corpus.n_words} words, but the model has {self.n_features_in_}")
        return Topics(np.ascontiguousarray(self.components_.T), self.alpha_), corpus


class MRFLDA(LDA):
    """LDA in which linked documents tend to share topics (traffic paper, Eqs. 4-7).

    `coupling` is lambda, the strength of the links: 0 gives LDA, and near 1 the chain freezes. Unseen documents are
    transformed and scored without links.
    """

    def __init__(
        self,
        n_topics: int | None = None,
        alpha: Any = None,
        beta: float | None = None,
        coupling: float = 0.02,
        n_sweeps: int = 200,
        random_state: Any = None,
    ) -> None:
        super().__init__(n_topics, alpha, beta, n_sweeps, random_state)
        self.coupling = coupling

    def fit(self, counts: Any, y: Any = None, *, links: Any = None) -> Self:
        """Learn from `counts` and `links`, a matrix of weights between documents. A one-way link counts both ways."""
        corpus = Corpus.from_counts(counts)
        if links is None:
            return self._fit(corpus, None)
        matrix = csr_array(links, dtype=float)
        if matrix.shape != (len(corpus), len(corpus)):
            raise ValueError(f"links must be {len(corpus)} by {len(corpus)}: a row and a column for each document")
        if not (matrix.data >= 0).all() or matrix.diagonal().any() or not self.coupling >= 0:
            raise ValueError("links and coupling must be 0 or more, and no document may link to itself")
        matrix = matrix.maximum(matrix.T)
        weights = (self.coupling * matrix.data).astype(np.float32)
        field = Field(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), weights)
        return self._fit(corpus, field if self.coupling else None)
