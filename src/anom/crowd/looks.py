"""The codebook's words for what a mover looks like beside a person at its place."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.common.arrays import ramp, require_shape
from anom.common.threads import kmeans
from anom.crowd.codebook import KMEANS_ROUNDS, nearest
from anom.crowd.observed import Observed
from anom.crowd.perspective import ASSUMED_HEIGHT
from anom.crowd.trails import Trails
from anom.picture.background import CELL
from anom.picture.pairs import LONG_STEP_S

# Each trait's weight, its least spread, and what an operator sees where it is low and where it is high.
TRAITS = {
    "height": (0.8, 0.1, "shorter", "taller"),
    "girth": (1.0, 0.1, "thinner", "broader"),
    "low_girth": (1.0, 0.1, "thinner at the foot", "broader at the foot"),
    "fill": (1.0, 0.05, "more open", "more solid"),
    "low_share": (1.0, 0.03, "heavier at the top", "heavier at the foot"),
    "flatness": (1.0, 0.08, "more upright in its lines", "more level in its lines"),
    "swing": (1.0, 0.12, "smoother in its motion", "more restless"),
}
SWING = list(TRAITS).index("swing")
LEAST_BULK = 0.08  # of a body length squared, that a figure must cover. A person covers about 0.2
UNCLEAR, CLEAR = 0.3, 0.7  # see `measure_figures`
LEAST_PACE = 0.4  # times the usual speed: someone who shuffles has no gait
CREEPING, LEAST_SWING = 0.2, 0.1  # of the usual speed, and per second: they keep a swing finite
MEMORY_S, DOUBT_S = 1.0, 0.2  # see `Trails.mean`: a look is averaged over a stride
SETTLED_S = 0.3  # of weight, from which a trail's look is learnt from
TRUSTED = 0.5  # the trust from which a figure is learnt from
TREND_DOUBT = 5.0  # keeps a trait the same in all rows, where people are seen in few
LOOKS_PER_WORD, MOST_LOOKS = 20, 5000
RAREST_WORD = 0.4  # of an even share of the looks. A rarer word is one odd passer-by
LEAST_LOOKS, LEAST_DISTANCE = 100, 1.0


class Figures(NamedTuple):
    """By cuboid."""

    traits: ndarray  # (n, n_traits)
    nearness: ndarray  # (n, 2): 1, and the logarithm of a person's height there
    trust: ndarray  # from 0 to 1
    has_gait: ndarray  # its frames came often enough to show one

    def beside(self, usual: ndarray) -> ndarray:
        """Each trait less a person's there."""
        differences = self.traits - self.nearness @ usual
        differences[:, SWING] *= self.has_gait
        return differences


def describe_figures(seen: Observed, usual_speed: ndarray) -> Figures:
    figures = seen.figures
    width, height = (np.maximum(figures[f"{axis}1"] - figures[f"{axis}0"], 1) for axis in "xy")
    body = seen.perspective.height_above(figures["y1"])
    girths = (np.log(np.maximum(figures[name], 1) / body) for name in ("girth", "low_girth"))
    traits = (
        *(np.log(height / body), *girths, figures["area"] / (width * height), figures["low_share"]),
        np.log(np.maximum(figures["flatness"], 1e-3)),
        np.log(seen.force / (seen.speed + CREEPING * usual_speed) + LEAST_SWING),  # limbs swing, wheels do not
    )
    is_telling = seen.perspective.is_whole(figures) & (figures["area"] > LEAST_BULK * body**2)
    is_telling &= seen.perspective.is_measured & (seen.speed > LEAST_PACE * usual_speed)
    nearness = np.column_stack([np.ones(len(body)), np.log(seen.body / ASSUMED_HEIGHT * CELL)])
    trust = is_telling * seen.weight * ramp(figures["clarity"], UNCLEAR, CLEAR)
    return Figures(np.column_stack(traits), nearness, trust, has_gait=figures["step_s"] <= LONG_STEP_S)


class Looks(NamedTuple):
    """By cuboid."""

    words: ndarray
    vectors: ndarray  # (n, n_traits): its trail's look less the usual one, scaled
    distance: ndarray  # from its word, over the usual distance
    trust: ndarray


@dataclass(frozen=True)
class LookBook:
    usual: ndarray  # (2, n_traits): a person's, by nearness. Far away, blur and noise count for more
    scales: ndarray  # by which differences from that are multiplied
    codewords: ndarray  # (n_words, n_traits)
    spread: float  # the median distance from a codeword in training

    def __post_init__(self) -> None:
        require_shape(self.usual, 2, len(TRAITS))
        require_shape(self.scales, len(TRAITS))
        require_shape(self.codewords, None, len(TRAITS))
        if not (len(self.codewords) and self.spread > 0):
            raise ValueError("the codebook has no looks")

    def __len__(self) -> int:
        return len(self.codewords)

    def encode(self, figures: Figures, trails: Trails) -> Looks:
        vectors = trails.mean("looks", figures.beside(self.usual), figures.trust, MEMORY_S, DOUBT_S)[0] * self.scales
        words = nearest(vectors, self.codewords)
        return Looks(
            words, vectors, np.linalg.norm(vectors - self.codewords[words], axis=1) / self.spread, figures.trust
        )


def learn_looks(figures: Figures, trails: Trails, n_words: int, seed: int) -> LookBook | None:
    """None if too few people were seen clearly."""
    traits, nearness, trust, has_gait = figures
    is_clear = trust > TRUSTED
    if np.count_nonzero(is_clear) < LEAST_LOOKS or not n_words:
        return None
    known = nearness[is_clear]
    usual = np.linalg.solve(known.T @ known + np.diag([0, TREND_DOUBT]), known.T @ traits[is_clear])
    vectors, weight_s = trails.mean("learning", figures.beside(usual), trust, MEMORY_S, DOUBT_S)
    vectors = vectors[is_clear & (weight_s > SETTLED_S)]
    if len(vectors) < LEAST_LOOKS:
        return None
    weights, least_spreads, *_ = zip(*TRAITS.values(), strict=True)
    scales = np.array(weights) / np.maximum(vectors.std(0), least_spreads)
    scales[SWING] *= has_gait[is_clear].mean() > 0.5
    vectors = np.random.default_rng(seed).permutation(vectors)[:MOST_LOOKS] * scales
    n_words = min(n_words, len(vectors) // LOOKS_PER_WORD)
    codewords = kmeans(vectors, n_words, n_init=1, max_iter=KMEANS_ROUNDS, random_state=seed).cluster_centers_
    codewords = codewords[
        np.bincount(nearest(vectors, codewords), minlength=n_words) >= RAREST_WORD * len(vectors) / n_words
    ]
    distances = np.linalg.norm(vectors - codewords[nearest(vectors, codewords)], axis=1)
    return LookBook(usual, scales, codewords, max(float(np.median(distances)), LEAST_DISTANCE))


def contrast_with_people(look: ndarray) -> str:
    """Such as "broader at the foot and smoother in its motion", from a look less the usual one, scaled."""
    told = sorted(zip(look.tolist(), TRAITS.values(), strict=True), key=lambda own: -abs(own[0]))
    first, *others = (higher if value > 0 else lower for value, (_, _, lower, higher) in told)
    return f"{first} and {next(own for own in others if own not in first and first not in own)}"
