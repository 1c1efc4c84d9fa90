"""Stretches of time that may overlap and come in any order, each second counted once."""

from bisect import bisect_left, bisect_right

MOST_KEPT = 10_000  # the earliest are then forgotten, but stay in the total
TOUCHING_S = 1e-6


class Spans:
    def __init__(self) -> None:
        self.total_s = 0.0
        self._starts: list[float] = []
        self._ends: list[float] = []
        self._forgotten_s = -float("inf")

    def add(self, start_s: float, end_s: float) -> float:
        """Returns the seconds that are new."""
        start_s = max(start_s, self._forgotten_s)
        if end_s <= start_s:
            return 0.0
        met = slice(bisect_left(self._ends, start_s - TOUCHING_S), bisect_right(self._starts, end_s + TOUCHING_S))
        start_s, end_s = min([start_s, *self._starts[met]]), max([end_s, *self._ends[met]])
        new_s = end_s - start_s - sum(e - s for s, e in zip(self._starts[met], self._ends[met], strict=True))
        self._starts[met], self._ends[met] = [start_s], [end_s]
        if len(self._starts) > MOST_KEPT:
            self._forgotten_s = self._ends.pop(0)
            del self._starts[0]
        self.total_s += new_s
        return new_s

    def holes(self, start_s: float, end_s: float) -> list[tuple[float, float]]:
        """The parts of a stretch that no span covers."""
        start_s = max(start_s, self._forgotten_s)
        between = zip([start_s, *self._ends], [*self._starts, end_s], strict=True)
        clipped = [(max(first, start_s), min(last, end_s)) for first, last in between]
        return [(first, last) for first, last in clipped if last > first]
