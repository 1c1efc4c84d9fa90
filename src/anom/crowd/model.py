"""The crowd model: codebook, LDA over windows, and each topic's habits."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.crowd.codebook import Codebook, Descriptions, learn_codebook
from anom.crowd.force import CELL
from anom.crowd.habits import BIN, N_HEADINGS, Habits, bins_of, learn_habits, usual_speeds
from anom.crowd.observed import Observed
from anom.outputs.sketch import Sketch, Stroke
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics

LEAST_CUBOIDS = 8
N_CLASSES = 4
SHAPE_WEIGHT = 0.7


@dataclass(frozen=True)
class CrowdModel:
    codebook: Codebook
    topics: Topics
    habits: Habits
    trained_s: float

    def __post_init__(self) -> None:
        if self.topics.word_topic.shape != (len(self.codebook), self.habits.speed.shape[2]):
            raise ValueError("the codebook, topics and habits do not agree")
        if self.codebook.n_channels != (4 if self.knows_place else 0):
            raise ValueError("the codebook has the wrong channels")

    @property
    def knows_place(self) -> bool:
        return self.codebook.shape_weight is not None

    @property
    def size(self) -> tuple[int, int]:
        """In analysis pixels."""
        rows, columns = self.habits.overall_speed.shape
        return columns * BIN * CELL, rows * BIN * CELL

    @property
    def reach(self) -> float:
        return 0.1 * max(self.size)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        return 0, 0, *self.size

    def corpus(self, seen: Observed) -> tuple[Corpus, ndarray]:
        """Each window as a document, and how far each cuboid is from its word."""
        words, distances = self.codebook.encode(_describe(seen, self.habits.overall_speed, self.knows_place))
        return Corpus(words, seen.offsets, len(self.codebook)), distances

    def sketches(self) -> list[Sketch]:
        traffic, shares = self.habits.traffic, self.habits.topic_shares
        sketches = [self._sketch("Usual motion", "All footage", traffic.sum(3), self.habits.overall_speed)]
        for rank, k in enumerate(np.argsort(-shares) if len(shares) > 1 else ()):
            title = f"Topic {rank + 1}: {shares[k]:.0%} of movement"
            sketches.append(self._sketch("Topics", title, traffic[..., k], self.habits.speed[..., k]))
        return sketches

    def _sketch(self, group: str, title: str, traffic: ndarray, speed: ndarray) -> Sketch:
        traffic = traffic[1::2, 1::2] / max(np.quantile(traffic, 0.995), 1e-9)
        top_speed = np.quantile(self.habits.overall_speed, 0.95)
        main = (traffic > np.roll(traffic, 1, 2)) & (traffic >= np.roll(traffic, -1, 2))
        main &= traffic > np.maximum(0.4 * traffic.max(2, keepdims=True), 0.08)
        strokes = []
        for row, column, heading in zip(*np.nonzero(main), strict=True):
            angle = 2 * np.pi * heading / N_HEADINGS
            start = (2 * np.array([column, row]) + 1.5) * BIN * CELL
            length = 1.4 * BIN * CELL * np.clip(speed[2 * row + 1, 2 * column + 1] / top_speed, 0.5, 1)
            end = start + length * np.array([np.cos(angle), np.sin(angle)])
            strokes.append(Stroke(np.array([start, end]), float(min(traffic[row, column, heading], 1))))
        return Sketch(group, title, self.extent, tuple(strokes))


def _describe(seen: Observed, overall_speed: ndarray, knows_place: bool) -> Descriptions:
    row, column, _ = bins_of(seen, overall_speed.shape)
    return seen.described(overall_speed[row, column] if knows_place else None, BIN * max(overall_speed.shape))


def learn_model(
    seen: Observed, size: tuple[int, int], n_words: int, n_topics: int | None, knows_place: bool, seed: int
) -> CrowdModel | None:
    """None if too little moves."""
    from anom.topics.sampling import choose_n_topics, sample

    if np.count_nonzero(seen.weight * seen.speed > 0.02) < LEAST_CUBOIDS:
        return None
    overall_speed = usual_speeds(seen, (size[1] // (BIN * CELL), size[0] // (BIN * CELL)), np.ones(len(seen.speed)))
    cuboids = _describe(seen, overall_speed, knows_place)
    if knows_place:
        codebook = learn_codebook(cuboids, min(n_words, len(seen.speed) // 20 + 1), N_CLASSES, SHAPE_WEIGHT, seed)
    else:
        codebook = learn_codebook(cuboids, n_words, None, None, seed)
    corpus = Corpus(codebook.encode(cuboids)[0], seen.offsets, len(codebook))
    thinned = corpus.select(np.arange(len(corpus)) % (len(corpus.words) // 60_000 + 1) == 0)
    n_topics = n_topics or choose_n_topics(thinned, (1, 2, 3, 4, 6, 8), seed=seed, gain=0.05)
    topics = sample(thinned, n_topics, n_sweeps=100, seed=seed).topics
    habits = learn_habits(seen, overall_speed, topics.fold_in(corpus)[0])
    return CrowdModel(codebook, topics, habits, float((seen.windows["end_s"] - seen.windows["start_s"]).sum()))
