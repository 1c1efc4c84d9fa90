"""Links between track fragments that are probably one vehicle (Eqs. 1-4)."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.spatial import cKDTree

LONGEST_GAP_S = 2.0  # T
LARGEST_JUMP = 2.2  # S, in cells
LEAST_COSINE = 0.5  # C
LOOKUPS = 4  # moments of the gap at which a predicted place is looked up


class Ends(NamedTuple):
    """Fragments' last or first moments. Places and velocities are complex, in cells; a standing velocity is 0."""

    time_s: ndarray
    place: ndarray
    velocity: ndarray


class Links(NamedTuple):
    earlier: ndarray
    later: ndarray
    weight: ndarray  # Eq. 4
    misfit: ndarray  # in cells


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
    gap_s, before, after = starts.time_s[later] - ends.time_s[earlier], ends.velocity[earlier], starts.velocity[later]
    jump = starts.place[later] - ends.place[earlier] - predict * gap_s * (before + after) / 2
    misfit = np.abs(jump.real) + np.abs(jump.imag)
    cosine = np.where((before == 0) | (after == 0), 1.0, np.cos(np.angle(before) - np.angle(after)))
    linked = (gap_s > 1e-6) & (gap_s <= LONGEST_GAP_S + 1e-6) & (misfit <= LARGEST_JUMP) & (cosine >= LEAST_COSINE)
    return Links(earlier[linked], later[linked], np.exp(cosine[linked] - 1), misfit[linked])
