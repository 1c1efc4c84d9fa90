import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from anom.topics import LDA, MRFLDA, sampling
from anomcore.gibbs import DenseChain

TRUTH = np.kron(np.eye(4), np.full(10, 0.1))


def documents(n, alpha=0.3, seed=0):
    random = np.random.default_rng(seed)
    return np.array([random.multinomial(60, random.dirichlet([alpha] * 4) @ TRUTH) for _ in range(n)])


def test_planted_topics_their_number_and_their_prior_are_recovered():
    model = LDA(random_state=0).fit(documents(400))
    assert model.n_topics_ == 4
    assert np.abs(model.components_[:, None] - TRUTH).sum(2).min(0).max() < 0.12
    assert model.alpha_ == pytest.approx(0.3, rel=0.3)


def test_many_topics_are_sampled_sparsely_and_fit_as_well(monkeypatch):
    def fit():
        return LDA(200, 0.01, 0.01, n_sweeps=60, random_state=0).fit(documents(100)).score(documents(10, seed=1)) / 600

    monkeypatch.setattr(sampling, "DenseChain", None)
    with_sparse = fit()
    monkeypatch.setattr(sampling, "SparseChain", DenseChain)
    assert with_sparse == pytest.approx(fit(), abs=0.05)
    assert with_sparse > -np.log(40) + 0.3


def test_unseen_documents_are_scored_and_transformed():
    model = LDA(4, random_state=0).fit(documents(200))
    pure, jumbled = np.repeat([6, 0, 0, 0], 10), np.tile([1, 2], 20)
    scores = model.score_samples([pure, jumbled, np.zeros(40)])
    assert scores[1] < scores[0] < scores[2] == 0
    assert model.transform([pure]).max() > 0.95


def test_scikit_learn_can_clone_and_chain_it_and_sparse_input_is_the_same():
    model, counts = LDA(3, alpha=0.1, beta=0.01, n_sweeps=20, random_state=1), documents(30)
    mixtures = make_pipeline(clone(model)).fit_transform(sparse.csr_matrix(counts))
    np.testing.assert_array_equal(mixtures, model.fit(counts).transform(counts))


def test_without_coupling_mrf_lda_is_lda():
    counts, links = documents(30), sparse.eye(30, k=1)
    linked = MRFLDA(4, coupling=0, n_sweeps=30, random_state=0).fit(counts, links=links)
    np.testing.assert_array_equal(linked.components_, LDA(4, n_sweeps=30, random_state=0).fit(counts).components_)


def test_links_make_fragments_share_topics():
    counts = np.kron(np.eye(60, dtype=int), np.ones(6, int))  # no two fragments share a word
    links = sparse.coo_array((np.ones(30), (np.arange(0, 60, 2), np.arange(1, 60, 2))), (60, 60))

    def share_of_pairs_alike(coupling):
        fits = [MRFLDA(6, 0.2, 1.0, coupling, random_state=seed).fit(counts, links=links) for seed in range(8)]
        topic = np.concatenate([fit.doc_topic_.argmax(1) for fit in fits])
        return np.mean(topic[::2] == topic[1::2])

    assert share_of_pairs_alike(0) < 0.4
    assert share_of_pairs_alike(0.2) > 0.8


@pytest.mark.parametrize("counts", [[[1, -1]], [[0.5, 1]], [[np.nan, 1]], [1, 2], [[1e12]]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(ValueError, match="counts"):
        LDA(2).fit(counts)


def test_a_corpus_without_tokens_gives_uniform_topics():
    np.testing.assert_allclose(LDA(2).fit(np.zeros((3, 4))).components_, 0.25)
