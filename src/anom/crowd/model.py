"""The crowd model: a codebook, LDA over windows, each topic's flow maps, and the channels that read them."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Channel
from anom.crowd.codebook import Codebook, Descriptions, learn_codebook
from anom.crowd.flow_maps import BIN, Bins, FlowMaps, learn_flow_maps, usual_speeds
from anom.crowd.observed import N_CONTEXT, Observed
from anom.picture.background import CELL
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics

LEAST_CUBOIDS = 8  # that move, to learn from
CUBOIDS_PER_WORD = 20  # at least
N_CLASSES = 4  # of length, in the codebook
SHAPE_WEIGHT = 0.7  # of a cuboid's force profiles, beside its place and velocity
MOST_TOKENS = 60_000  # sampled by LDA
TOPIC_COUNTS, TOPIC_GAIN = (1, 2, 3, 4, 6, 8), 0.05  # tried in turn, while each gains this many nats a token
N_SWEEPS = 100
REACH = 0.1  # of the view's longer side


@dataclass(frozen=True)
class CrowdModel:
    codebook: Codebook
    topics: Topics
    maps: FlowMaps
    trained_s: float
    channels: dict[str, Channel]

    def __post_init__(self) -> None:
        if self.topics.word_topic.shape != (len(self.codebook), self.maps.n_topics):
            raise ValueError("the codebook, topics and maps do not agree")
        if self.codebook.n_context != (N_CONTEXT if self.knows_place else 0):
            raise ValueError("the codebook's words have the wrong length")
        for channel in self.channels.values():
            channel.check(self)

    @property
    def knows_place(self) -> bool:
        return self.codebook.shape_weight is not None

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in analysis pixels."""
        rows, columns = self.maps.shape
        return columns * BIN * CELL, rows * BIN * CELL

    @property
    def reach(self) -> float:
        return REACH * max(self.size)

    def pictured(self, places: ndarray) -> ndarray:
        return places

    def corpus(self, seen: Observed) -> tuple[Corpus, ndarray]:
        """Each window as a document, and how far each cuboid is from its word."""
        words, distances = self.codebook.encode(_describe(seen, self.maps.overall_speed, self.knows_place))
        return Corpus(words, seen.offsets, len(self.codebook)), distances


def _describe(seen: Observed, overall_speed: ndarray, knows_place: bool) -> Descriptions:
    usual_speed = overall_speed[Bins.of(seen, overall_speed.shape).place] if knows_place else None
    return seen.described(usual_speed, BIN * max(overall_speed.shape))


def learn_model(
    seen: Observed, size: tuple[int, int], n_words: int, n_topics: int | None, knows_place: bool, seed: int
) -> CrowdModel | None:
    """A model without its channels, or None if too little moves."""
    from anom.topics.sampling import choose_n_topics, sample

    if np.count_nonzero(seen.is_moving) < LEAST_CUBOIDS:
        return None
    (width, height), n_cuboids = size, len(seen.cuboids)
    overall_speed = usual_speeds(seen, (height // (BIN * CELL), width // (BIN * CELL)), np.ones(n_cuboids))
    cuboids = _describe(seen, overall_speed, knows_place)
    if knows_place:
        n_words = min(n_words, n_cuboids // CUBOIDS_PER_WORD + 1)
        codebook = learn_codebook(cuboids, n_words, N_CLASSES, SHAPE_WEIGHT, seed)
    else:
        codebook = learn_codebook(cuboids, n_words, None, None, seed)
    words, _ = codebook.encode(cuboids)
    corpus = Corpus(words, seen.offsets, len(codebook))
    thinned = corpus.thinned(MOST_TOKENS)
    n_topics = n_topics or choose_n_topics(thinned, TOPIC_COUNTS, seed=seed, gain=TOPIC_GAIN)
    topics = sample(thinned, n_topics, n_sweeps=N_SWEEPS, seed=seed).topics
    maps = learn_flow_maps(seen, overall_speed, topics.fold_in(corpus).mixtures)
    return CrowdModel(codebook, topics, maps, float(seen.window_s.sum()), channels={})
