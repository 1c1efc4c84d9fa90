"""Each vehicle, second by second, with a way back through its past."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray

from anom.common.arrays import run_ends, run_starts, take_or
from anom.traffic.words.tokens import Tokens
from anomcore.chains import trailing_sums, trails

MARGIN_S = 0.01  # keeps a token that is exactly a span old out of it, whatever the rounding
MOST_CELLS = 2.0  # that one token may count for, which is also how far a vehicle goes to pass a place
STANDING_PASS_S = 5.0  # of standing, that count as one vehicle passing


@dataclass(frozen=True)
class Moments:
    """A moment is one fragment's tokens in one second."""

    tokens: Tokens
    previous: ndarray  # by token: see `Tokens.chained`
    token_s: ndarray  # by token: the time that it stands for
    of_token: ndarray  # by token: its moment
    last: ndarray  # each moment's last token
    second: ndarray  # of each moment
    before: ndarray  # the same vehicle's moment before, or -1

    @classmethod
    def of(cls, tokens: Tokens, previous: ndarray) -> "Moments":
        time_s = tokens.motion.time_s
        second = np.floor(time_s + 2e-6).astype(np.int64)
        starts = run_starts(tokens.motion.fragment, second)
        of_token = np.cumsum(starts, dtype=np.int32) - 1
        last = np.flatnonzero(run_ends(of_token)).astype(np.int32)
        token_s = np.minimum(time_s - np.where(tokens.first, tokens.motion.since_s, np.roll(time_s, 1)), 1)
        token_s[tokens.first] /= 2
        # A vehicle that stood before and after a break in its track stood throughout.
        stayed = np.flatnonzero(tokens.standing & take_or(tokens.standing, previous, False))
        token_s[stayed] = time_s[stayed] - time_s[previous[stayed]]
        before = take_or(of_token, previous[starts], -1)
        # A fragment may link to a track that only paused. If that track is still seen beside it, they are two.
        before[time_s[last[before]] >= time_s[last]] = -1
        return cls(tokens, previous, token_s, of_token, last, second[last], before)

    def __len__(self) -> int:
        return len(self.last)

    @cached_property
    def vehicles(self) -> ndarray:
        """For each token, its vehicle's first."""
        first = np.where(self.previous < 0, np.arange(len(self.previous)), self.previous)
        for _ in range(len(first).bit_length()):
            first = first[first]
        return first

    @property
    def passes(self) -> ndarray:
        """By token: what it counts for, so that one vehicle passing a place sums to about 1."""
        tokens = self.tokens
        cells = np.minimum(np.abs(tokens.motion.velocity) * self.token_s / tokens.grid.cell, MOST_CELLS)
        return np.where(tokens.standing, self.token_s / STANDING_PASS_S, cells / MOST_CELLS)

    def trailing(self, rates: ndarray, span_s: float) -> ndarray:
        """For each moment, `rates`, which are by token, integrated over its vehicle's last `span_s`."""
        time_s = self.tokens.motion.time_s
        return trailing_sums(self.previous, time_s, self.last, rates * self.token_s, span_s - MARGIN_S)

    def worst_stretch(self, rates: ndarray, span_s: float) -> ndarray:
        """As `trailing`, but from whichever second of the span gives the most: Page's cumulative sum.

        It holds only while the rate is positive, so that it ends with the offence.
        """
        own = np.bincount(self.of_token, rates * self.token_s, len(self)).astype(float)
        return np.where(own > 0, take_or(own, self.trails(span_s), 0).cumsum(1).max(1), own)

    def token_trails(self, tokens: ndarray, span_s: float, most: int) -> ndarray:
        """(len(tokens), most): each of `tokens` and its vehicle's earlier ones, padded with -1."""
        return trails(self.previous, self.tokens.motion.time_s, tokens, span_s - MARGIN_S, most)

    def trails(self, span_s: float) -> ndarray:
        """(n_moments, n): each moment and its vehicle's earlier ones, padded with -1."""
        time_s, everyone = self.tokens.motion.time_s[self.last], np.arange(len(self), dtype=np.int32)
        return trails(self.before, time_s, everyone, span_s - MARGIN_S, int(span_s) + 2)

    def oldest(self, span_s: float) -> ndarray:
        """For each moment, its vehicle's earliest within `span_s`."""
        found = self.trails(span_s)
        return found[np.arange(len(self)), np.count_nonzero(found >= 0, 1) - 1]
