"""What the cascade leads one to expect of a vehicle: at a place, after its last heading, and in a phase."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.arrays import normalised, require_shape
from anom.topics.fitted import Topics
from anom.traffic.phases import Cycle
from anom.traffic.points import TICKS_PER_S
from anom.traffic.signs import Signs
from anom.traffic.steps import Steps
from anom.traffic.words import Grid

PLACE_SIGMA, PHASE_SIGMA, TURN_SIGMA = 0.8, 0.7, 1.5  # cells
KNOWN = 1.0  # vehicles that must have produced a word for it to belong to a category
PHASE_DOUBT = 0.8  # vehicles added to what was seen and to what was expected, shared among the states
TURN_S = 4.0
STOP_S = 12.0


def exposure(steps: Steps) -> ndarray:
    """What each token counts for: one vehicle passing a place sums to about 1, as do 5 s of standing."""
    tokens = steps.tokens
    cells = np.minimum(np.abs(tokens.motion.velocity) * steps.seconds / tokens.grid.cell, 2)
    return np.where(tokens.standing, steps.seconds / 5, cells / 2)


def count_words(steps: Steps, shares: ndarray) -> ndarray:
    """Exposure by (word, column of `shares`), where `shares` has a row for each step."""
    from scipy.sparse import csr_array

    shape = steps.tokens.grid.n_words, len(steps)
    return csr_array((exposure(steps), (steps.tokens.word, steps.step)), shape) @ shares


def earlier_headings(steps: Steps) -> ndarray:
    """For each token, the heading at which its vehicle was travelling up to TURN_S before."""
    tokens, everyone = steps.tokens, np.arange(len(steps.tokens), dtype=np.int32)
    trail = steps.token_trails(everyone, TURN_S, int(TURN_S * TICKS_PER_S))[:, ::-1]
    travelling = np.append(tokens.pace > 0.25, False)[trail]
    travelling[:, -1] = True
    return tokens.word[trail[everyone, travelling.argmax(1)]] % tokens.grid.word_shape[3] % tokens.grid.n_headings


@dataclass(frozen=True)
class Expectations:
    support: ndarray  # (n_words,): how many vehicles produced each word in training
    turns: ndarray  # (n_words, n_headings): the same, by the heading that they had a little earlier
    paces: ndarray  # (n_cells,): the usual pace in each cell, up to 1; perspective lowers it
    signs: Signs
    cycles: tuple[Cycle, ...]
    lifts: tuple[ndarray, ...]  # for each cycle, (n_words, n_states): a word's rate in a state over its mean rate

    def __post_init__(self) -> None:
        require_shape(self.support, None)
        require_shape(self.turns, len(self.support), None)
        for cycle, lift in zip(self.cycles, self.lifts, strict=True):
            require_shape(lift, len(self.support), len(cycle.occupancy))
            require_shape(cycle.presence, len(self.signs), None)
        if (
            not self.cycles
            or self.paces.min() <= 0
            or min(self.support.min(), self.turns.min()) < 0
            or min(lift.min() for lift in self.lifts) <= 0
        ):
            raise ValueError("the expectations are out of range")


def fold_steps(steps: Steps, categories: Topics, support: ndarray) -> ndarray:
    """Each step's category, or -1 where training saw nothing like it."""
    return np.where(support[steps.tokens.word[steps.last]] >= KNOWN, steps.mixtures(categories).argmax(1), -1)


def learn_support(steps: Steps) -> ndarray:
    """A stop counts once however long it lasts, or a few breakdowns would make a place to wait."""
    tokens, grid = steps.tokens, steps.tokens.grid
    stood_s = steps.trailing(tokens.standing, 20.0)[steps.step] * tokens.standing
    counts = np.bincount(tokens.word, exposure(steps) * np.exp(-stood_s / STOP_S), grid.n_words)
    return grid.smoothed(counts, PLACE_SIGMA)


def learn_paces(steps: Steps) -> ndarray:
    tokens, grid = steps.tokens, steps.tokens.grid
    moving = exposure(steps) * ~tokens.standing
    sums = np.column_stack(
        [np.bincount(tokens.word, weights, grid.n_words) for weights in (moving * tokens.pace, moving)]
    )
    total, count = grid.smoothed(sums, TURN_SIGMA).reshape(-1, grid.word_shape[3], 2).sum(1).T
    return np.clip((total + 10) / (count + 10), 0.3, 1)


def learn_turns(steps: Steps) -> ndarray:
    grid = steps.tokens.grid
    cells = steps.tokens.word.astype(np.int64) * grid.n_headings + earlier_headings(steps)
    counts = np.bincount(cells, exposure(steps), grid.n_words * grid.n_headings).reshape(grid.n_words, -1)
    turns = grid.smoothed(counts, TURN_SIGMA)
    return turns + 0.3 * (np.roll(turns, 1, 1) + np.roll(turns, -1, 1))


def learn_lift(steps: Steps, grid: Grid, states: ndarray, occupancy: ndarray) -> ndarray:
    """`states` has a row for each step. A word that was seldom seen has a lift near 1 everywhere."""
    seen = grid.smoothed(count_words(steps, states), PHASE_SIGMA)
    expected = seen.sum(1, keepdims=True) * normalised(occupancy)
    doubt = PHASE_DOUBT * occupancy
    return ((seen + doubt) / (expected + doubt)).astype(np.float32)
