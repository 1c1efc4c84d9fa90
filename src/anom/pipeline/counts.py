"""How many went where, in quarters of an hour."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy import ndarray

from anom.pipeline.blocks import Block
from anom.sources.log import SourceLog
from anom.sources.tables.detections import USER_NAMES

BIN_S = 900.0
# One road user's way through the scene, from one arm to another. Arms have short names.
PASSAGE = np.dtype([("time_s", "f8"), ("origin", "U3"), ("destination", "U3"), ("user", "i4")])

Movement = tuple[str, str, str]  # from, to, and the kind of road user


class Tally(Protocol):
    """Counts one source's road users."""

    @property
    def movements(self) -> list[Movement]:
        """Those that training showed, whose count is told even when it is 0."""

    def push(self, block: Block) -> None: ...

    def close(self) -> ndarray:
        """All the `PASSAGE`s."""


class Count(NamedTuple):
    start_s: float
    end_s: float
    movement: Movement
    n_passed: int
    analysed_s: float  # of the bin. What passed in the rest is unknown


def binned(tally: Tally, rows: ndarray, log: SourceLog) -> Iterator[Count]:
    """For each bin that has any of the scored `rows`. Bins keep to the wall clock's quarters, where that is known."""
    passages, zero_s = tally.close(), log.midnight_s
    if not len(rows):
        return
    first_s, last_s = rows["start_s"][0], rows["end_s"][-1]
    # A quiet row may be longer than a bin.
    spans = np.floor((np.column_stack([rows["start_s"], rows["end_s"] - 1e-3]) - zero_s) / BIN_S).astype(np.int64)
    numbers = sorted({n for first, last in np.unique(spans, axis=0).tolist() for n in range(first, last + 1)})
    row_edges = np.column_stack([rows["start_s"], rows["end_s"]]).ravel()
    totals_s = np.cumsum(np.column_stack([np.zeros(len(rows)), rows["end_s"] - rows["start_s"]]).ravel())
    seen = Counter(
        (int((time_s - zero_s) // BIN_S), (origin, destination, USER_NAMES[user]))
        for time_s, origin, destination, user in passages.tolist()
    )
    movements = sorted({*tally.movements, *(movement for _, movement in seen)})
    for number in numbers:
        edges = np.clip(zero_s + BIN_S * np.array([number, number + 1]), first_s, last_s)
        analysed_s = float(np.ptp(np.interp(edges, row_edges, totals_s)))
        yield from (Count(float(edges[0]), float(edges[1]), own, seen[number, own], analysed_s) for own in movements)
