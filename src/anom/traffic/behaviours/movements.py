"""Whole journeys: where vehicles come in, where they leave, and the movements between."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.common.arrays import require_shape, run_ends
from anom.traffic.behaviours.arms import N_POINTS, Arms, learn_arms
from anom.traffic.words.moments import Moments
from anom.traffic.words.tokens import Tokens

LEAST_LENGTH, WHOLE_LENGTH = 0.1, 0.35  # of the scene's: a journey's least, and that of one whose ends make gates
HEADING_TOKENS = 5  # at each end of a journey, that give its heading there
ASIDE, ALONG, TURNED = 3.5, 12.0, 0.7  # cells across and along the road, and radians: one gate's ends lie within these
MOST_GATES, LEAST_USERS, LEAST_SHARE = 16, 3, 0.01  # of each sort; and of the journeys, that must use one
MOST_JOURNEYS = 1500  # from which gates are found
MOST_TOKENS, TRACED_AT_ONCE = 1500, 500  # of a journey; and journeys
SUPPORT_SIGMA = 1.2  # cells


@dataclass(frozen=True)
class Movements:
    """Gates are entries and exits. A movement is a pair of them that some vehicles drove between."""

    entry_headings: ndarray  # (n_entries,), in radians
    support: ndarray  # (n_words, n_entries): how many vehicles from each entry produced each word
    arms: Arms

    def __post_init__(self) -> None:
        require_shape(self.entry_headings, None)
        require_shape(self.support, None, len(self.entry_headings))


def learn_movements(moments: Moments, north_up: bool) -> Movements:
    tokens, grid, vehicle = moments.tokens, moments.tokens.grid, moments.vehicles
    journeys, lengths = _journeys(moments, vehicle)
    is_whole = lengths >= WHOLE_LENGTH * grid.side
    entry, headings = _gates(tokens, [journey[:HEADING_TOKENS] for journey in journeys], is_whole)
    exit_, _ = _gates(tokens, [journey[: -HEADING_TOKENS - 1 : -1] for journey in journeys], is_whole)

    entry_of = np.full(len(tokens), -1)
    entry_of[[vehicle[journey[0]] for journey in journeys]] = entry
    known, support = np.flatnonzero(entry_of[vehicle] >= 0), np.zeros((grid.n_words, len(headings)))
    np.add.at(support, (tokens.word[known], entry_of[vehicle[known]]), moments.passes[known])

    pairs = np.column_stack([entry, exit_])
    gates, counts = np.unique(pairs[(pairs >= 0).all(1)], axis=0, return_counts=True)
    gates, counts = gates[counts >= LEAST_USERS], counts[counts >= LEAST_USERS]
    members = [[journeys[index] for index in np.flatnonzero((pairs == own).all(1))] for own in gates]
    users = np.array([tokens.motion.user[own[0][0]] for own in members], int)
    paths = np.array([_typical_path(tokens, own) for own in members], complex).reshape(-1, N_POINTS)
    smoothed = grid.smoothed(support, SUPPORT_SIGMA) if len(headings) else support
    return Movements(headings, smoothed, learn_arms(gates, users, counts, paths, grid.cell, north_up))


def _journeys(moments: Moments, vehicle: ndarray) -> tuple[list[ndarray], ndarray]:
    """The travelling tokens, in order, of each vehicle that went somewhere; and how far each went."""
    tokens, order = moments.tokens, np.lexsort((moments.tokens.motion.time_s, vehicle))
    # Several fragments may link back to one, so a journey is traced from its end.
    last = order[run_ends(vehicle[order])].astype(np.int32)
    trails = (
        moments.token_trails(own, np.inf, MOST_TOKENS) for own in np.array_split(last, len(last) // TRACED_AT_ONCE + 1)
    )
    journeys = [trail[trail >= 0][::-1] for own in trails for trail in own]
    journeys = [own[tokens.travelling[own]] for own in journeys]
    lengths = np.array([np.abs(np.diff(tokens.motion.position[own[::HEADING_TOKENS]])).sum() for own in journeys])
    kept = np.flatnonzero(lengths >= LEAST_LENGTH * tokens.grid.side)
    return [journeys[index] for index in kept], lengths[kept]


def _gates(tokens: Tokens, ends: list[ndarray], is_whole: ndarray) -> tuple[ndarray, ndarray]:
    """Each end's gate, or -1; and each gate's heading. Gates are taken in turn, where the most ends are left."""
    place = np.array([tokens.motion.position[own[0]] for own in ends], complex) / tokens.grid.cell
    way = np.exp(1j * np.angle(np.array([tokens.motion.velocity[own].sum() for own in ends], complex)))
    user = np.array([tokens.motion.user[own[0]] for own in ends], int)
    some = np.flatnonzero(is_whole)[:: is_whole.sum() // MOST_JOURNEYS + 1]
    is_near = np.zeros((len(some), len(ends)), bool)
    for row, own in zip(is_near, some, strict=True):  # one at a time: all pairs' offsets would take 16 times the memory
        offset, is_parallel = (place - place[own]) / way[own], (way / way[own]).real > np.cos(TURNED)
        row[:] = (np.abs(offset.imag) < ASIDE) & (np.abs(offset.real) < ALONG) & is_parallel & (user == user[own])
    gate, headings = np.full(len(ends), -1), list[float]()
    while len(headings) < MOST_GATES and is_near.any():
        members = is_near[(is_near & is_whole).sum(1).argmax()].copy()
        if members[is_whole].sum() < max(LEAST_USERS, LEAST_SHARE * is_whole.sum()):
            break
        gate[members], is_near[:, members] = len(headings), False
        headings.append(float(np.angle(way[members].sum())))
    return gate, np.array(headings)


def _typical_path(tokens: Tokens, journeys: list[ndarray]) -> ndarray:
    """That of the vehicle which kept nearest to the median, in even steps."""
    paths = np.array([_evenly(tokens.motion.position[journey]) for journey in journeys[:MOST_JOURNEYS]])
    median = np.median(paths.real, 0) + 1j * np.median(paths.imag, 0)
    return paths[np.abs(paths - median).max(1).argmin()]


def _evenly(path: ndarray) -> ndarray:
    along = np.cumsum(np.abs(np.diff(path, prepend=path[0])))
    return np.interp(np.linspace(0, along[-1], N_POINTS), along, path)
