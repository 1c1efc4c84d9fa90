"""Links between track fragments that are probably one vehicle (Eqs. 1-4)."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.spatial import cKDTree

from anom.common.arrays import offsets_of, run_starts

LONGEST_GAP_S = 2.0  # T
LARGEST_JUMP = 2.2  # S, in cells
LEAST_COSINE = 0.5  # C
LOOKUPS = 4  # moments of the gap at which a predicted place is looked up
FAR_GAP_S, FAR_COSINE = 4.0, -0.3  # T and C for a vehicle that was hidden, and may have turned meanwhile
FAR_DRIFT = 0.3  # of the way that it went unseen, which is added to S
MOST_RIVALS = 100  # latest ends, that each start is compared with


class Ends(NamedTuple):
    """Fragments' last or first moments. Places and velocities are complex, in cells; a standing velocity is 0."""

    time_s: ndarray
    place: ndarray
    velocity: ndarray


class Reach(NamedTuple):
    gap_s: float
    cosine: float
    drift: float
    predicts: bool


class Links(NamedTuple):
    earlier: ndarray
    later: ndarray
    weight: ndarray  # Eq. 4
    misfit: ndarray  # as a share of the most that is allowed

    def take(self, chosen: ndarray) -> "Links":
        return Links(*(column[chosen] for column in self))

    def joined(self, other: "Links") -> "Links":
        return Links(*map(np.concatenate, zip(self, other, strict=True)))

    def best_back(self) -> "Links":
        """For each later fragment, the link that fits best."""
        ordered = self.take(np.lexsort((self.misfit, self.later)))
        return ordered.take(run_starts(ordered.later))


def find_links(ends: Ends, starts: Ends, predict: bool) -> Links:
    """Pairs in which a fragment starts soon after another ends, near it and heading the same way.

    With `predict`, near means near where the first would have got to. A tree over place and time finds candidates.
    """
    if not len(ends.time_s) or not len(starts.time_s):
        return Links(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))
    # Each end is looked up at several moments of the gap, so that the search stays narrow at any speed.
    n_moments = LOOKUPS if predict else 1
    waits = (np.arange(n_moments) + 0.5) * LONGEST_GAP_S / n_moments
    radius, half_wait = LARGEST_JUMP * (2 if predict else 1), LONGEST_GAP_S / n_moments / 2

    def tree(time_s: ndarray, place: ndarray) -> cKDTree:
        moments = (time_s - ends.time_s[0]) * radius / half_wait
        return cKDTree(np.column_stack([place.real, place.imag, moments]), balanced_tree=False, compact_nodes=False)

    expected = ends.place[:, None] + ends.velocity[:, None] * waits * predict
    pairs = tree((ends.time_s[:, None] + waits).ravel(), expected.ravel()).sparse_distance_matrix(
        tree(starts.time_s, starts.place), radius * (1 + 1e-6), p=np.inf, output_type="ndarray"
    )
    earlier, later = np.divmod(np.unique(pairs["i"] // n_moments * len(starts.time_s) + pairs["j"]), len(starts.time_s))
    return _close_enough(ends, starts, earlier, later, Reach(LONGEST_GAP_S, LEAST_COSINE, 0.0, predict))


def find_far_links(ends: Ends, starts: Ends) -> Links:
    """The same for a vehicle that was hidden for longer, and so must be sought more widely."""
    order = np.argsort(ends.time_s, kind="stable")
    first, last = np.searchsorted(ends.time_s[order], [starts.time_s - FAR_GAP_S - 1e-6, starts.time_s])
    counts = np.minimum(last - first, MOST_RIVALS)
    later = np.repeat(np.arange(len(counts)), counts)
    earlier = order[last[later] - 1 - (np.arange(len(later)) - offsets_of(counts)[later])]
    return _close_enough(ends, starts, earlier, later, Reach(FAR_GAP_S, FAR_COSINE, FAR_DRIFT, True))


def _close_enough(ends: Ends, starts: Ends, earlier: ndarray, later: ndarray, reach: Reach) -> Links:
    gap_s, before, after = starts.time_s[later] - ends.time_s[earlier], ends.velocity[earlier], starts.velocity[later]
    travel = reach.predicts * gap_s * (before + after) / 2
    jump = starts.place[later] - ends.place[earlier] - travel
    misfit = (np.abs(jump.real) + np.abs(jump.imag)) / (LARGEST_JUMP + reach.drift * np.abs(travel))
    cosine = np.where((before == 0) | (after == 0), 1.0, np.cos(np.angle(before) - np.angle(after)))
    linked = (gap_s > 1e-6) & (gap_s <= reach.gap_s + 1e-6) & (misfit <= 1) & (cosine >= reach.cosine)
    return Links(earlier, later, np.exp(cosine - 1), misfit).take(linked)
