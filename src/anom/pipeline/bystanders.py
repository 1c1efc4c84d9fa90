"""Where a table's other road users were during its events, so that they can be drawn. Footage shows its own."""

import numpy as np
from numpy import ndarray

from anom.common.arrays import join_records
from anom.pipeline.blocks import Block

# In the input's own coordinates. Without a box, the width and height are 0.
BYSTANDER = np.dtype([("time_s", "f8"), ("x", "f8"), ("y", "f8"), ("track", "i4"), ("width", "f4"), ("height", "f4")])
BEFORE_S, AFTER_S = 45.0, 5.0  # an alarm: an event may go back so far, and its clip goes on a little


class Bystanders:
    """Keeps the blocks around a source's alarms."""

    def __init__(self) -> None:
        self._recent: list[Block] = []
        self._kept: list[ndarray] = []
        self._alarms_s = np.zeros(0)

    def push(self, blocks: list[Block], rows: ndarray) -> None:
        self._alarms_s = np.append(self._alarms_s[-1:], rows["start_s"][rows["alarm"]])
        waiting = []
        for block in (*self._recent, *blocks):
            first, end = np.searchsorted(self._alarms_s, (block.start_s - AFTER_S, block.end_s + BEFORE_S))
            if first < end:
                self._kept.append(_in_input(block))
            elif block.end_s + BEFORE_S > blocks[-1].end_s:
                waiting.append(block)
        self._recent = waiting

    def close(self) -> ndarray:
        """`BYSTANDER`s, in order of time."""
        return np.sort(join_records(self._kept, BYSTANDER), order="time_s", kind="stable")


def _in_input(block: Block) -> ndarray:
    points, found = block.arrays["points"], np.zeros(len(block.arrays["points"]), BYSTANDER)
    for name in ("time_s", "track", "width", "height"):
        found[name] = points[name]
    found["x"], found["y"] = block.to_input(np.column_stack([points["x"], points["y"]])).T
    return found
