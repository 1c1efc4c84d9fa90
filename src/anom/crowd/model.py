"""The crowd model: perspective, words, LDA over windows, each topic's flow maps, and the channels that read them."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Channel
from anom.common.arrays import require_shape
from anom.crowd.flow_maps import BIN, FlowMaps, learn_flow_maps, usual_speeds, with_tempos
from anom.crowd.observed import Observed
from anom.crowd.paving import ground_in
from anom.crowd.perspective import Perspective
from anom.crowd.stays.stayers import Stayers
from anom.crowd.trails import Trails
from anom.crowd.vocabulary import Vocabulary, learn_vocabulary
from anom.picture.background import CELL
from anom.topics.fitted import Topics

LEAST_CUBOIDS = 8  # that move, to learn from
MOST_TOKENS = 60_000  # sampled by LDA
TOPIC_COUNTS, TOPIC_GAIN = (4, 6, 8), 0.05  # tried in turn, while each gains this many nats a token
N_SWEEPS = 100
DOCUMENT_S, MIXTURE_MEMORY_S = 2.0, 3.0  # one window holds too few words to show how a crowd is behaving
EMPTY_WEIGHT = 0.1  # of a window's mixture, beside its movers
REACH = 0.1  # of the view's longer side


@dataclass(frozen=True)
class CrowdModel:
    perspective: Perspective
    vocabulary: Vocabulary
    topics: Topics
    maps: FlowMaps
    ground: ndarray  # see `ground_in`
    trained_s: float
    is_vetted: bool  # the user said that the footage is normal
    channels: dict[str, Channel]

    def __post_init__(self) -> None:
        if self.topics.word_topic.shape != (len(self.vocabulary), self.maps.n_topics):
            raise ValueError("the codebook, topics and maps do not agree")
        require_shape(self.ground, *self.maps.shape, 2)
        if self.maps.shape != _map_shape(self.size):
            raise ValueError("the perspective and the maps do not agree")
        for channel in self.channels.values():
            channel.check(self)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in analysis pixels."""
        return self.perspective.size

    @property
    def reach(self) -> float:
        return REACH * max(self.size)

    def pictured(self, places: ndarray) -> ndarray:
        return places

    def stayers(self, seen: Observed) -> Stayers:
        return Stayers(seen.stays, seen.n_stays, self.perspective)


def _map_shape(size: tuple[int, int]) -> tuple[int, int]:
    return size[1] // (BIN * CELL), size[0] // (BIN * CELL)


def lately(mixtures: ndarray, seen: Observed, trails: Trails) -> ndarray:
    """For each cuboid, the topics of the last few seconds, from each window's own."""
    return trails.scene_mean(mixtures, seen.total(seen.weight) + EMPTY_WEIGHT, MIXTURE_MEMORY_S)[seen.window]


def learn_model(
    seen: Observed, picture: ndarray, n_words: int, n_topics: int | None, knows_place: bool, is_vetted: bool, seed: int
) -> CrowdModel | None:
    """A model without its channels, or None if too little moves. `picture` is the empty scene."""
    from anom.topics.sampling import choose_n_topics, sample

    if np.count_nonzero(seen.is_moving) < LEAST_CUBOIDS:
        return None
    overall_speed = usual_speeds(seen, _map_shape(seen.perspective.size), np.ones(len(seen.cuboids)))
    trails = Trails()
    trails.push(seen)
    vocabulary = learn_vocabulary(seen, trails, overall_speed if knows_place else None, n_words, seed)
    corpus = vocabulary.encode(seen, trails).corpus
    windows_a_document = max(round(DOCUMENT_S / np.median(seen.window_s)), 1) if knows_place else 1
    thinned = corpus.merged(windows_a_document).thinned(MOST_TOKENS)
    n_topics = n_topics or choose_n_topics(thinned, TOPIC_COUNTS, seed=seed, gain=TOPIC_GAIN)
    topics = sample(thinned, n_topics, n_sweeps=N_SWEEPS, seed=seed).topics
    mixtures = topics.fold_in(corpus).mixtures
    maps = with_tempos(learn_flow_maps(seen, overall_speed, mixtures), seen, lately(mixtures, seen, trails))
    ground = ground_in(picture, seen.perspective)
    return CrowdModel(
        seen.perspective, vocabulary, topics, maps, ground, float(seen.window_s.sum()), is_vetted, channels={}
    )
