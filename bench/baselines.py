"""The traffic paper's baselines, from scikit-learn, on the published words and clips.

Each takes word counts by clip, and gives a matrix of counts and one of their chances under the fitted mixtures.
"""

import numpy as np
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import NMF, LatentDirichletAllocation

from anom.common.arrays import normalised
from anom.pipeline.blocks import concatenated
from anom.pipeline.extraction import Extraction
from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions
from anom.traffic.words.tokens import Tokens

CLIP_S, N_TOPICS, N_REGIONS = 12, 4, 6
LEAST_TOKENS = 8  # for a region's topic to be present in a clip, as in the cascade
NEARBY = 12  # cells, within which alike ones tend to one region


def clip_counts(detector, folder):
    """For each recording: its name, and word counts by clip."""
    for recording in recordings(folder, ReadOptions()):
        extraction = Extraction(detector.fitted_.pipeline, recording.log, detector.view_, None)
        block = concatenated(list(extraction.read(recording)))
        tokens = Tokens.of(block.arrays["points"], detector.model_.grid)
        counts = np.zeros((int(block.end_s // CLIP_S) + 1, tokens.grid.n_words))
        np.add.at(counts, ((tokens.motion.time_s[tokens.wordy] // CLIP_S).astype(int), tokens.word[tokens.wordy]), 1)
        yield recording.log.source, counts


def lda(seed):
    return LatentDirichletAllocation(N_TOPICS, max_iter=30, random_state=seed)


def plsa(seed):
    return NMF(N_TOPICS, beta_loss="kullback-leibler", solver="mu", init="random", max_iter=400, random_state=seed)


class Flat:
    """One topic model over whole clips."""

    def __init__(self, new_model, counts, grid, seed):
        self.model = new_model(seed).fit(counts)

    def mixtures(self, counts):
        scale = self.model.components_.sum(1) if isinstance(self.model, NMF) else 1
        return normalised(self.model.transform(counts) * scale)

    def judge(self, counts):
        return counts, self.mixtures(counts) @ normalised(self.model.components_)


class Segmented:
    """A topic model for each region of the scene, and a second over the topics that are present in each clip."""

    def __init__(self, new_model, counts, grid, seed):
        region = regions(counts.sum(0), grid, seed)
        self.words = [np.flatnonzero(region == own) for own in range(N_REGIONS)]
        self.local = [Flat(new_model, counts[:, words], grid, seed) for words in self.words]
        self.overall = Flat(new_model, self.present(counts), grid, seed)

    def present(self, counts):
        parts = ((model, counts[:, words]) for model, words in zip(self.local, self.words, strict=True))
        return 1.0 * np.hstack(
            [model.mixtures(own) * own.sum(1, keepdims=True) >= LEAST_TOKENS for model, own in parts]
        )

    def judge(self, counts):
        return self.overall.judge(self.present(counts))


def regions(word_counts, grid, seed):
    """Each word's region. Used cells are clustered by place and by their mix of headings; others join the nearest."""
    by_cell = word_counts.reshape(-1, grid.words_per_cell)
    place = grid.decode(np.arange(0, grid.n_words, grid.words_per_cell))[0] / grid.cell
    used = by_cell.sum(1) >= LEAST_TOKENS
    mix, apart = np.sqrt(normalised(by_cell[used])), np.abs(place[:, None] - place[used])
    affinity = np.exp(mix @ mix.T - 1 - (apart[used] / NEARBY) ** 2)
    labels = SpectralClustering(N_REGIONS, affinity="precomputed", random_state=seed).fit_predict(affinity)
    return labels[apart.argmin(1)].repeat(grid.words_per_cell)


BASELINES = {
    "Flat LDA": (Flat, lda),
    "Flat PLSA": (Flat, plsa),
    "Cas-LDA": (Segmented, lda),
    "Cas-PLSA": (Segmented, plsa),
}
SCORES = {
    "mean word": lambda counts, surprise: (counts * surprise).sum(1) / counts.sum(1).clip(1),
    "worst word": lambda counts, surprise: ((counts > 0) * surprise).max(1),
}
