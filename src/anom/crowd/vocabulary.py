"""Cuboids as words. By default each gives two: one for how it moves and where, and one for what it looks like."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.common.arrays import require_shape
from anom.crowd.codebook import Codebook, Descriptions, learn_codebook
from anom.crowd.flow_maps import BIN, at_cuboids
from anom.crowd.looks import LookBook, Looks, describe_figures, learn_looks
from anom.crowd.observed import Observed
from anom.crowd.trails import Trails
from anom.topics.corpus import Corpus

# The fewest cuboids for each codeword, and the classes of length. With a word for every cuboid, all words would be
# equally rare, and LDA could only count them.
MOTION_CODEBOOK, FORCE_CODEBOOK = (20, 4), (5, 2)
SHAPE_WEIGHT = 0.7  # of a cuboid's force profiles, beside its place and velocity
PACE_WEIGHT = 2.0  # in a word, the usual speed counts for so many times the width of the view
N_CONTEXT = 4  # a word's place and velocity
WORDS_PER_LOOK = 8


class Words(NamedTuple):
    corpus: Corpus  # each window is a document, and a cuboid's words follow each other
    looks: Looks | None


@dataclass(frozen=True)
class Vocabulary:
    codebook: Codebook
    usual_speed: ndarray | None  # by bin of the maps. Without it, words know only force, as published
    look_book: LookBook | None

    def __post_init__(self) -> None:
        if self.usual_speed is None:
            is_sound = not (self.codebook.n_context or self.look_book)
        else:
            require_shape(self.usual_speed, None, None)
            is_sound = self.codebook.n_context == N_CONTEXT and self.usual_speed.min() > 0
        if not is_sound:
            raise ValueError("the codebook's words have the wrong length")

    def __len__(self) -> int:
        return len(self.codebook) + (len(self.look_book) if self.look_book else 0)

    @property
    def words_a_cuboid(self) -> int:
        return 2 if self.look_book else 1

    def encode(self, seen: Observed, trails: Trails) -> Words:
        words, looks = self.codebook.encode(_describe(seen, self.usual_speed)), None
        if self.look_book and self.usual_speed is not None:
            looks = self.look_book.encode(describe_figures(seen, at_cuboids(self.usual_speed, seen)), trails)
            words = np.column_stack([words, len(self.codebook) + looks.words]).astype(np.int32).ravel()
        return Words(Corpus(words, self.words_a_cuboid * seen.offsets, len(self)), looks)


def _describe(seen: Observed, usual_speed: ndarray | None) -> Descriptions:
    lengths = seen.cuboids["length"]
    if usual_speed is None:
        return Descriptions(seen.values, lengths, np.zeros((len(lengths), 0), np.float32))
    usual = at_cuboids(usual_speed, seen) * seen.body
    values = np.log1p(seen.values / np.repeat(usual.astype(np.float32), lengths))
    paces = seen.velocity / usual[:, None]
    paces[:, 1] *= seen.stretch
    context = np.hstack([seen.place / (BIN * max(usual_speed.shape)), PACE_WEIGHT * paces])
    return Descriptions(values, lengths, context.astype(np.float32))


def learn_vocabulary(
    seen: Observed, trails: Trails, usual_speed: ndarray | None, n_words: int, seed: int
) -> Vocabulary:
    cuboids = _describe(seen, usual_speed)
    cuboids_a_word, n_classes = FORCE_CODEBOOK if usual_speed is None else MOTION_CODEBOOK
    n_motions = min(n_words, len(seen.cuboids) // cuboids_a_word + 1)
    if usual_speed is None:
        return Vocabulary(learn_codebook(cuboids, n_motions, n_classes, None, seed), None, None)
    codebook = learn_codebook(cuboids, n_motions, n_classes, SHAPE_WEIGHT, seed)
    figures = describe_figures(seen, at_cuboids(usual_speed, seen))
    return Vocabulary(codebook, usual_speed, learn_looks(figures, trails, n_words // WORDS_PER_LOOK, seed))
