"""The second LDA (Section 3.3), and the cycles that its topics start."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array

from anom.common.arrays import normalised
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anom.topics.sampling import choose_n_topics, sample
from anom.traffic.phases.cycle import binary_clips, learn_cycle
from anom.traffic.phases.model import Phases
from anom.traffic.phases.vocabulary import learn_vocabulary
from anom.traffic.words.grid import Grid
from anom.traffic.words.moments import Moments

MOST_TOKENS = 30_000  # sampled
PHASE_COUNTS, PHASE_GAIN = (2, 3, 4, 5, 6, 8), 0.03  # tried in turn, while each gains this many nats a token
N_SWEEPS = 100
PHASE_CLIP_S = 3
N_CYCLES = 3
CYCLE_RANGE_S, N_PERIODS = (35.0, 240.0), 250  # the lengths of a cycle of lights that are tried
PIECE_S = 600  # over which the lights are taken to keep time
LIFT_SIGMA, CONFLICT_SIGMA = 0.7, 1.5  # cells
CONFLICT_HEADING_SIGMA = 0.1  # headings
LIFT_DOUBT = 0.8  # vehicles added to what was seen and to what was expected, shared among the states
# Where no flows cross, a word's rarity in a phase is mostly the chance of arrivals.
NO_CONFLICT = 0.1
CONFLICT_SHARE, CONFLICT_DOUBT = 0.2, 0.3  # a full conflict is crossed by this share of its own flow, plus vehicles


@dataclass(frozen=True)
class SecondStage:
    """A number of topics or a prior of None is learnt."""

    n_topics: int | None
    alpha: float | None
    beta: float | None
    seed: int

    def fit(self, documents: Corpus, kinds: ndarray) -> tuple[Topics, ...]:
        """One LDA for each kind of clip."""
        fits = []
        for kind in np.unique(kinds):
            own = documents.select(kinds == kind).thinned(MOST_TOKENS)
            n_topics = self.n_topics or choose_n_topics(own, PHASE_COUNTS, seed=self.seed, gain=PHASE_GAIN)
            state = sample(own, n_topics, alpha=self.alpha, beta=self.beta, n_sweeps=N_SWEEPS, seed=self.seed)
            fits.append(state.topics)
        return tuple(fits)


def learn_phases(
    moments: Moments, category: ndarray, n_categories: int, support: ndarray, kinds: ndarray, stage: SecondStage
) -> Phases:
    """`category` is by moment, `support` by word, and `kinds` has the kind of clip of each second from the first."""
    vocabulary = learn_vocabulary(moments, category, n_categories)
    word, second = vocabulary.words(moments, category), moments.second - moments.second.min()
    present = np.zeros((second.max() + 1, len(vocabulary)))
    present[second[word >= 0], word[word >= 0]] = 1
    # Phases are found from what moves. Queues then count as evidence of them.
    clips = binary_clips(present * vocabulary.moving, PHASE_CLIP_S)
    cycles, lifts = [], []
    for _ in range(N_CYCLES):
        fits = stage.fit(clips, kinds)
        stage = replace(stage, n_topics=len(fits[0]), seed=stage.seed + 1)
        topics = Topics(np.hstack([fit.word_topic for fit in fits]), np.hstack([fit.alpha for fit in fits]))
        cycle, states = learn_cycle(present, clips, topics)
        cycles.append(cycle)
        lifts.append(_lifts(moments, states[second], cycle.occupancy))
    conflict = _conflict(moments.tokens.grid, support)
    cycle_s = _cycle_s(moments, conflict)
    return Phases(vocabulary, tuple(cycles), tuple(lifts), conflict, int(len(present) / cycle_s), cycle_s)


def _cycle_s(moments: Moments, conflict: ndarray) -> float:
    """The period at which the junction passes from one road to the one across it and back.

    It needs no fitted phases, which too few cycles would not give.
    """
    tokens, second = moments.tokens, moments.second[moments.of_token]
    crossing = conflict[tokens.word] * moments.passes * tokens.travelling
    # Doubling a heading makes opposite ways alike, and crossing roads opposite.
    roads = crossing * np.exp(2j * np.angle(tokens.motion.velocity))
    balance = np.bincount(second - second.min(), (roads * np.exp(-0.5j * np.angle((roads**2).sum()))).real)
    periods_s = np.geomspace(*CYCLE_RANGE_S, N_PERIODS)
    waves = np.exp(2j * np.pi * np.arange(PIECE_S) / periods_s[:, None])
    pieces = np.pad(balance - balance.mean(), (0, -len(balance) % PIECE_S)).reshape(-1, PIECE_S)
    return float(periods_s[(np.abs(pieces @ waves.T) ** 2).sum(0).argmax()])


def _lifts(moments: Moments, states: ndarray, occupancy: ndarray) -> ndarray:
    """`states` is (n_moments, n_states). A word that was seldom seen has a lift near 1 everywhere."""
    grid = moments.tokens.grid
    passes = csr_array((moments.passes, (moments.tokens.word, moments.of_token)), (grid.n_words, len(moments)))
    seen = grid.smoothed(passes @ states, LIFT_SIGMA)
    expected = seen.sum(1, keepdims=True) * normalised(occupancy)
    doubt = LIFT_DOUBT * occupancy
    return ((seen + doubt) / (expected + doubt)).astype(np.float32)


def _conflict(grid: Grid, support: ndarray) -> ndarray:
    """By word: how much traffic crosses it at right angles, beside its own."""
    along = grid.by_heading(grid.smoothed(support, CONFLICT_SIGMA, CONFLICT_HEADING_SIGMA))
    across = sum(np.roll(along, turn * (grid.n_headings // 4), -1) for turn in (1, -1))
    crossed = np.minimum(across / (CONFLICT_SHARE * along + CONFLICT_DOUBT), 1)
    return grid.by_word(NO_CONFLICT + (1 - NO_CONFLICT) * crossed)
