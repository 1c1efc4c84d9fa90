"""What the phases lead one to expect of each word, given what the other vehicles show."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.common.arrays import normalised, require_shape, take_or
from anom.traffic.phases.cycle import MEMORY_S, OWN_S, Cycle
from anom.traffic.phases.vocabulary import PhaseVocabulary
from anom.traffic.words.moments import Moments

LEAST_CROSSING = 0.2  # for a vehicle to count as within the junction
FULL_CONFLICT = 0.5  # see `Phases.conflict`
OWN_MOMENTS = 3  # that one vehicle can have in two seconds, across a link
WORST_LOG = -12.0  # nats below the likeliest state


@dataclass(frozen=True)
class Phases:
    """Several fits of the cycle, whose predictions are averaged."""

    vocabulary: PhaseVocabulary
    cycles: tuple[Cycle, ...]
    lifts: tuple[ndarray, ...]  # for each cycle, (n_words, n_states): a motion word's rate in a state over its mean
    conflict: ndarray  # (n_words,): up to 1 where other flows cross this one, which is where lights matter
    n_cycles: int  # how often the crossing flows took turns in training
    cycle_s: float  # the usual time from one turn to its next

    def __post_init__(self) -> None:
        require_shape(self.conflict, None)
        for cycle, lift in zip(self.cycles, self.lifts, strict=True):
            require_shape(lift, len(self.conflict), len(cycle.occupancy))
            require_shape(cycle.presence, len(self.vocabulary), None)
        if not self.cycles or min(lift.min() for lift in self.lifts) <= 0 or np.abs(self.conflict).max() > 1:
            raise ValueError("the phases are out of range")

    def lift(self, moments: Moments, category: ndarray, crossing: ndarray, first_second: int) -> ndarray:
        """By token: how much likelier its word is in the phase that the others show. It is 1 before `first_second`.

        `category` and `crossing`, how surely it is moving where flows cross, are by moment.
        """
        lift = np.ones(len(moments.tokens))
        asked = np.flatnonzero(moments.second >= first_second)
        if not len(asked):
            return lift
        word, slot, n_words = self.vocabulary.words(moments, category), _slots(moments.second), len(self.vocabulary)
        counts = np.bincount((slot * n_words + word)[word >= 0], minlength=(slot.max() + 1) * n_words)
        counts = counts.reshape(-1, n_words)
        unshared = np.where((word >= 0) & (counts[slot, word] == 1), word, -1)
        present, own_words = (counts > 0).astype(float), _by_lag(moments, asked, slot, unshared)

        tokens = np.flatnonzero(moments.second[moments.of_token] >= first_second)
        row, motion_word = np.searchsorted(asked, moments.of_token[tokens]), moments.tokens.word[tokens]
        lift[tokens] = 0
        for cycle, lifts in zip(self.cycles, self.lifts, strict=True):
            belief = cycle.given_others(present, slot[asked], own_words)
            belief = normalised(belief * _given_those_crossing(moments, slot, crossing, lifts)[asked])
            lift[tokens] += np.einsum("ts,ts->t", belief[row], lifts[motion_word]) / len(self.cycles)
        return lift


def _slots(second: ndarray) -> ndarray:
    """Seconds counted from MEMORY_S before the first, with longer silences than that cut out."""
    seconds, which = np.unique(second, return_inverse=True)
    return (MEMORY_S + np.cumsum(np.minimum(np.diff(seconds, prepend=seconds[0]), MEMORY_S + 1)))[which]


def _by_lag(moments: Moments, asked: ndarray, slot: ndarray, words: ndarray) -> ndarray:
    """(len(asked), OWN_S + 1): the word that each moment's vehicle gave so many seconds before, or -1."""
    trail = moments.trails(OWN_S)[asked]
    lag = np.where(trail >= 0, np.minimum(slot[asked, None] - slot[trail], OWN_S), OWN_S)
    by_lag = np.full((len(asked), OWN_S + 1), -1)
    by_lag[np.arange(len(asked))[:, None], lag] = take_or(words, trail, -1)
    return by_lag


def _given_those_crossing(moments: Moments, slot: ndarray, crossing: ndarray, lifts: ndarray) -> ndarray:
    """(n_moments, n_states): each state's likelihood, given the other vehicles that are in the junction just then.

    They show the phase better than anything, so they count in full where the past is tempered.
    """
    evidence = np.zeros((len(moments) + 1, lifts.shape[1]))  # the last row, for -1, stays 0
    inside = np.flatnonzero(crossing > LEAST_CROSSING)
    evidence[inside] = crossing[inside, None] * np.log(lifts[moments.tokens.word[moments.last[inside]]])
    totals = np.zeros((slot.max() + 1, lifts.shape[1]))
    np.add.at(totals, slot[inside], evidence[inside])
    others, own = totals[slot] + totals[slot - 1], np.arange(len(moments))
    for _ in range(OWN_MOMENTS):
        own = np.where((own >= 0) & (slot[own] >= slot - 1), own, -1)
        others -= evidence[own]
        own = take_or(moments.before, own, -1)
    return np.exp(np.maximum(others - others.max(1, keepdims=True), WORST_LOG))
