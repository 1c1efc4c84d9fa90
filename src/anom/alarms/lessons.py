"""Examples of alarms that were taught to be false. Only like things, in that place, need more evidence."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.caution import RELEASE
from anom.alarms.evidence import Evidence, Scores
from anom.common.arrays import group_max, require_shape

HEADROOM = 1.5  # times the taught excess over the threshold, so that the next alarm like it is quiet too
QUIET = RELEASE + 0.1  # below the threshold, where a score keeps no event open


@dataclass(frozen=True)
class Examples:
    """The suspects that one stretch of a lesson showed, and the kinds of alarm that they raised."""

    lesson: int
    kinds: tuple[str, ...]
    quiet: float  # the score that whatever is like them is brought down to
    traits: ndarray  # (n, n_traits): see `Evidence.traits`
    places: ndarray  # (n, 2)
    amounts: ndarray  # the most that is taken off for each

    def __post_init__(self) -> None:
        require_shape(self.traits, len(self.amounts), None)
        require_shape(self.places, len(self.amounts), 2)

    def relieved(self, scores: ndarray, traits: ndarray) -> ndarray:
        """The `scores` of suspects that have these `traits`, once those like the examples are brought down."""
        from scipy.spatial import cKDTree

        high = np.flatnonzero(scores > self.quiet)
        alike = cKDTree(traits[high]).sparse_distance_matrix(cKDTree(self.traits), 1.0, output_type="ndarray")
        amounts = group_max(high[alike["i"]], self.amounts[alike["j"]], len(scores))
        return np.maximum(scores - amounts, np.minimum(scores, self.quiet))


def relieved(taught: Iterable[Examples], evidence: Evidence, kind: str, scores: ndarray) -> ndarray:
    """One channel's `scores` after all lessons. Their reliefs do not add up."""
    own = [examples for examples in taught if kind in examples.kinds and (scores > examples.quiet).any()]
    if not own:
        return scores
    traits = evidence.traits(kind)
    return np.min([examples.relieved(scores, traits) for examples in own], axis=0)


def examples_in(
    lesson: int,
    evidence: Evidence,
    scores: Scores,
    threshold: float,
    merge_s: float,
    among: Mapping[str, ndarray | bool],
) -> list[Examples]:
    """Whatever raises an event at `threshold`, or comes near enough to keep one open, `among` each kind's suspects."""
    found = {}
    for kind, chosen in among.items():
        suspects = np.flatnonzero(chosen & (scores[kind] >= threshold - RELEASE))
        if len(suspects):
            times_s, excess = evidence.suspect_s[suspects], scores[kind][suspects] - threshold
            firsts, ends = np.searchsorted(times_s, times_s - merge_s), np.searchsorted(times_s, times_s + merge_s)
            peaks = np.array([max(excess[first:end].max(), 0) for first, end in zip(firsts, ends, strict=True)])
            amounts = HEADROOM * peaks + 2 * RELEASE
            found[kind] = evidence.traits(kind)[suspects], evidence.readings[kind].places[suspects], amounts
    if not found:
        return []
    return [Examples(lesson, tuple(found), threshold - QUIET, *map(np.concatenate, zip(*found.values(), strict=True)))]
