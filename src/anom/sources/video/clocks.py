"""The time of each frame, from its timestamp or from when it arrived."""

import math
from collections import deque

from anom.sources.video.frames import LONGEST_STEP_S

CLOCK_JUMP_S = 1.1
BACKLOG_STEP_S = 0.004  # frames that come closer than this were waiting somewhere
N_STEPS_AVERAGED = 12
PULL = 0.15  # the share of its distance from a frame's arrival that the clock makes up


class Clock:
    """Seconds from the start, rising whatever the timestamps do."""

    def __init__(self, period_s: float, counting: bool) -> None:
        self.period_s, self.counting = period_s, counting
        self.origin: float | None = None  # the timestamp of second 0
        self.now_s = -period_s
        self.restarts = 0

    def advance(self, timestamp: float | None) -> float:
        following = round(self.now_s + self.period_s, 9)
        if timestamp is None or self.counting:
            self.now_s = following
            return following
        if self.origin is None or timestamp - self.origin < self.now_s - CLOCK_JUMP_S / 2:
            self.restarts += self.origin is not None
            self.origin = timestamp - following
        time_s = round(timestamp - self.origin, 6)
        self.now_s = time_s if time_s > self.now_s else self.now_s + self.period_s / 8
        return self.now_s


class ArrivalClock:
    """Times for a camera that sends none. The network's jitter is smoothed, since it would look like speed."""

    def __init__(self) -> None:
        self._steps: deque[float] = deque(maxlen=N_STEPS_AVERAGED)
        self._arrived_at = -math.inf
        self._now: float | None = None  # None until the backlog of a start or a stall is over

    @property
    def period_s(self) -> float | None:
        return sum(self._steps) / len(self._steps) if self._steps else None

    def advance(self, arrived_at: float) -> float | None:
        """None for a frame of a backlog, whose time cannot be known."""
        step_s, self._arrived_at = arrived_at - self._arrived_at, arrived_at
        if step_s > LONGEST_STEP_S:
            stalled, self._now = self._now is not None or step_s == math.inf, None
            return None if stalled else arrived_at  # else it is just that slow
        if self._now is None:
            self._now = arrived_at if step_s > BACKLOG_STEP_S else None
            return self._now
        self._steps.append(step_s)
        expected = self._now + (self.period_s or 0)
        self._now = expected + PULL * (arrived_at - expected)
        return self._now
