"""The order of the phases: a Markov chain, started from the second LDA's topics.

Phases persist and come in order, so what the junction should be doing can be inferred even in sparse traffic.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.common.arrays import normalised, offsets_of, require_shape, run_starts
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anomcore.markov import forward

PARTS = 4  # states in a phase: early, middle and late
TEMPER = 0.22  # a second's words are far from independent of each other
N_ROUNDS = 12  # of Baum-Welch
MEMORY_S, OWN_S = 40, 8  # how far back the phase is inferred from, and how far back a vehicle's own part is removed
LEAP = 1e-4  # the chance of jumping to any state
FIRST_MOVES, PRIOR_MOVES = 0.1, 0.01  # counts added to each transition: at the start, and in every round
PRIOR_S = 2.0  # seconds at a word's overall rate that are added to each state
WORST_LOG = -15.0  # nats below the likeliest state, so that no one second rules a state out
RESCALE_EVERY = 4  # seconds, against underflow


@dataclass(frozen=True)
class Cycle:
    """A hidden Markov model over seconds. State s is part of phase s // PARTS."""

    transitions: ndarray  # (n_states, n_states)
    presence: ndarray  # (n_words, n_states): the chance of seeing each phase word in a second
    occupancy: ndarray  # each state's share of time
    temper: ndarray  # (n_words,): what a second of each word counts for, since it mostly repeats the last

    def __post_init__(self) -> None:
        require_shape(self.occupancy, None)
        require_shape(self.transitions, len(self.occupancy), len(self.occupancy))
        require_shape(self.presence, None, len(self.occupancy))
        require_shape(self.temper, len(self.presence))
        chances = self.presence.size and self.presence.min() > 0 and self.presence.max() < 1
        chances = chances and self.temper.min() >= 0 and self.temper.max() <= 1
        if not (
            chances and self.transitions.min() > 0 and self.occupancy.min() > 0 and len(self.occupancy) % PARTS == 0
        ):
            raise ValueError("the phases are out of range")

    def log_likelihoods(self, present: ndarray) -> ndarray:
        """(n_seconds, n_states) for `present`, (n_seconds, n_words)."""
        absent = self.temper[:, None] * np.log1p(-self.presence)
        return present @ (self.temper[:, None] * np.log(self.presence) - absent) + absent.sum(0)

    def smooth(self, present: ndarray) -> tuple[ndarray, ndarray]:
        """Each second's state given all seconds, and the expected number of each transition."""
        likelihoods = _exp(self.log_likelihoods(present))
        ahead = forward(self.occupancy, self.transitions, likelihoods)
        flat = np.full(len(self.occupancy), 1 / len(self.occupancy))
        behind = forward(flat, self.transitions.T.copy(), likelihoods[::-1].copy())[::-1]
        onward = behind[1:] @ self.transitions.T
        total = (ahead[:-1] * onward).sum(1, keepdims=True)
        states = np.vstack([ahead[:-1] * onward / total, ahead[-1:]])
        return states, self.transitions * ((ahead[:-1] / total).T @ behind[1:])

    def given_others(self, present: ndarray, second: ndarray, own_words: ndarray) -> ndarray:
        """The state at each of `second`, from the seconds up to it, without one vehicle's own evidence.

        `own_words[i, lag]` is a word that only that vehicle gave `lag` seconds earlier, or -1. `present` starts
        MEMORY_S before the first second asked about.
        """
        likelihoods = _exp(self.log_likelihoods(present))
        seconds, which = np.unique(second, return_inverse=True)
        belief = np.tile(self.occupancy, (len(seconds), 1))
        for lag in range(MEMORY_S, OWN_S - 1, -1):
            belief = belief @ self.transitions * likelihoods[seconds - lag]
            if lag % RESCALE_EVERY == 0:
                belief = normalised(belief)
        belief = belief[which]
        # With the vehicle gone, its word is unknown rather than absent.
        undo = np.vstack([self.presence ** -self.temper[:, None], np.ones(len(self.occupancy))])
        for lag in range(OWN_S - 1, -1, -1):
            belief = belief @ self.transitions
            belief *= likelihoods[second - lag]
            belief *= undo[own_words[:, lag]]
        return belief / belief.sum(1, keepdims=True)


def _exp(logs: ndarray) -> ndarray:
    return np.exp(np.maximum(logs - logs.max(1, keepdims=True), WORST_LOG))


def binary_clips(present: ndarray, length: int) -> Corpus:
    """A document for each second: the phase words seen in the `length` seconds around it, each once."""
    counts = np.vstack([np.zeros(present.shape[1]), np.cumsum(present, 0)])
    middle = np.arange(len(present))
    seen = counts[np.minimum(middle + (length + 1) // 2, len(present))] > counts[np.maximum(middle - length // 2, 0)]
    return Corpus(np.nonzero(seen)[1].astype(np.int32), offsets_of(seen.sum(1)), present.shape[1])


def learn_cycle(present: ndarray, clips: Corpus, topics: Topics) -> tuple[Cycle, ndarray]:
    """The cycle, and each second's state. It starts from each clip's main topic and is refined by Baum-Welch."""
    filled = clips.lengths > 0
    latest = np.maximum.accumulate(np.where(filled, np.arange(len(filled)), 0))
    phase = topics.fold_in(clips).mixtures.argmax(1)[latest]
    starts = np.flatnonzero(run_starts(phase))
    lengths = np.diff(starts, append=len(phase))
    part = (np.arange(len(phase)) - np.repeat(starts, lengths)) * PARTS // np.repeat(lengths, lengths)
    states = np.eye(len(topics) * PARTS)[phase * PARTS + part]
    moves = states[:-1].T @ states[1:] + FIRST_MOVES
    usual = (present.sum(0) + 0.5) / (len(present) + 1)
    onsets = (np.diff(present, axis=0) > 0).sum(0)
    temper = TEMPER * (onsets + 1) / (present.sum(0) + 2)
    for _ in range(N_ROUNDS):
        presence = (present.T @ states + PRIOR_S * usual[:, None]) / (states.sum(0) + PRIOR_S)
        transitions = normalised(normalised(moves + PRIOR_MOVES) + LEAP)
        cycle = Cycle(transitions, presence, normalised(states.sum(0) + 1), temper)
        states, moves = cycle.smooth(present)
    return cycle, states
