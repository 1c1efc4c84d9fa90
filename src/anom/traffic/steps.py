"""Each vehicle, second by second, folded into the behaviour categories."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.arrays import normalised, run_starts
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anom.traffic.tokens import Tokens
from anomcore.chains import trailing_sums, trails

RECENT_S, MOST_RECENT = 1.5, 8


@dataclass(frozen=True)
class Steps:
    """A step is one fragment's tokens in one second."""

    tokens: Tokens
    previous: ndarray  # of each token: see `Tokens.chained`
    seconds: ndarray  # that each token stands for
    step: ndarray  # of each token
    last: ndarray  # each step's last token
    second: ndarray  # of each step
    before: ndarray  # the same vehicle's step before, or -1

    @classmethod
    def of(cls, tokens: Tokens, previous: ndarray) -> "Steps":
        time_s = tokens.motion.time_s
        second = np.floor(time_s + 2e-6).astype(np.int64)
        starts = run_starts(tokens.motion.fragment, second)
        step = np.cumsum(starts, dtype=np.int32) - 1
        last = np.flatnonzero(np.roll(starts, -1)).astype(np.int32)
        seconds = np.minimum(time_s - np.where(tokens.first, tokens.motion.since_s, np.roll(time_s, 1)), 1)
        seconds[tokens.first] /= 2
        return cls(tokens, previous, seconds, step, last, second[last], np.append(step, np.int32(-1))[previous[starts]])

    def __len__(self) -> int:
        return len(self.last)

    def trailing(self, values: ndarray, span_s: float) -> ndarray:
        """For each step, a rate given for each token, integrated over its vehicle's last `span_s`."""
        return trailing_sums(self.previous, self.tokens.motion.time_s, self.last, values * self.seconds, span_s - 0.01)

    def token_trails(self, tokens: ndarray, span_s: float, most: int) -> ndarray:
        return trails(self.previous, self.tokens.motion.time_s, tokens, span_s - 0.01, most)

    def step_trails(self, span_s: float) -> ndarray:
        """(n_steps, n): each step and its vehicle's earlier ones, padded with -1."""
        time_s, everyone = self.tokens.motion.time_s[self.last], np.arange(len(self), dtype=np.int32)
        return trails(self.before, time_s, everyone, span_s - 0.01, int(span_s) + 2)

    def mixtures(self, categories: Topics) -> ndarray:
        """Each step's share of each category, from the words that its vehicle has just produced, across links."""
        recent = self.token_trails(self.last, RECENT_S, MOST_RECENT)
        alike = (recent >= 0) & (self.tokens.standing[recent] == self.tokens.standing[self.last, None])
        corpus = Corpus.of(self.tokens.word[recent[alike]], alike.sum(1), self.tokens.grid.n_words)
        return normalised(
            categories.fold_in(corpus, n_passes=3)[0] * categories.word_topic[self.tokens.word[self.last]]
        )
