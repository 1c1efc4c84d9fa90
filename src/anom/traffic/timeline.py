"""Training footage from many files and days, laid end to end on one clock."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.common.arrays import join_records
from anom.pipeline.blocks import Block, concatenated
from anom.traffic.tracking.points import POINT

BLOCK_S = 12.0
LONGEST_PAUSE_S = 60  # longer silences are shortened to this


@dataclass(frozen=True)
class Timeline:
    points: ndarray  # of `POINT`, with each run's tracks kept apart
    labels: dict[int, int]  # the user's clip category for each BLOCK_S of the clock, if any
    length_s: float

    @classmethod
    def of(cls, runs: list[list[Block]]) -> "Timeline":
        parts = []
        labels: dict[int, int] = {}
        clock_s = length_s = 0.0
        n_tracks = 0
        for run in runs:
            points = concatenated(run).arrays["points"].copy()
            starts = np.array([block.start_s // BLOCK_S * BLOCK_S for block in run])
            placed = clock_s + np.cumsum(np.minimum(np.diff(starts, prepend=starts[0]), LONGEST_PAUSE_S))
            points["time_s"] += np.repeat(placed - starts, [len(block.arrays["points"]) for block in run])
            points["track"] = n_tracks + np.unique(points["track"], return_inverse=True)[1]
            labels |= {round(at / BLOCK_S): b.label for at, b in zip(placed, run, strict=True) if b.label >= 0}
            length_s += placed[-1] - clock_s + run[-1].end_s - starts[-1] - (run[0].start_s - starts[0])
            clock_s, n_tracks = placed[-1] + 2 * BLOCK_S, n_tracks + len(points)
            parts.append(points)
        return cls(join_records(parts, POINT), labels, float(length_s))

    def labels_at(self, times_s: ndarray, missing: int) -> ndarray:
        return np.array([self.labels.get(block, missing) for block in (times_s // BLOCK_S).astype(int).tolist()])
