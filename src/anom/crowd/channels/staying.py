"""What the channels for things that stay share: a clock, beside the time that is usual at that place."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Cause
from anom.common import phrases
from anom.common.arrays import group_max, require_shape, run_starts
from anom.crowd.channels.base import LIKE_AREA, LIKE_PLACE, N_TRAITS, Crowd, CrowdChannel, Finding
from anom.crowd.flow_maps import BIN, bins_at
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed
from anom.crowd.stays.stayers import Stayers
from anom.picture.background import CELL

SAME_PLACE = 0.8  # body lengths
LEAVING_S = 1.0  # from the start of a clock to when an owner is seen to walk away
UNMEASURED = "nobody was seen whole and alone in {}, to tell how large a person is"


@dataclass(frozen=True)
class StayChannel(CrowdChannel):
    """Its value is log(the clock / the usual time there)."""

    least_s: ClassVar[float]  # the usual time where training saw no such stay
    plain_s: ClassVar[float]  # by which a plain case should be reported
    spoils_training = False
    piles_up = True

    usual_s: ndarray  # (rows, columns)

    @staticmethod
    @abstractmethod
    def clock_s(stayers: Stayers) -> ndarray:
        """0 for those that are not of its kind."""

    @abstractmethod
    def tell(self, stay: np.void, where: str) -> tuple[str, float]:
        """The reason, and for how long it has held."""

    def check(self, model: CrowdModel) -> None:
        require_shape(self.usual_s, *model.maps.shape)
        if self.usual_s.min() <= 0:
            raise ValueError("a usual stay is not positive")

    @classmethod
    def longest_stays(cls, model: CrowdModel, seen: Observed, least_s: float) -> Iterator[tuple[float, ndarray]]:
        """For each stay whose clock passed `least_s`, longest first: that time, and which bins are its place."""
        stayers = model.stayers(seen)
        clock_s, numbers = cls.clock_s(stayers), stayers.stays["number"]
        file = np.cumsum(np.diff(seen.windows["start_s"], prepend=0) < 0)[stayers.window]  # numbers begin again in each
        order = np.lexsort((-clock_s, numbers, file))
        peaks = order[run_starts(numbers[order], file[order]) & (clock_s[order] > least_s)]
        down, across = (np.indices(model.maps.shape) + 0.5) * BIN
        for row in peaks[np.argsort(-clock_s[peaks])]:
            (x, y), radius = stayers.place[row], max(SAME_PLACE * stayers.body[row] / CELL, BIN)
            yield float(clock_s[row]), np.hypot(across - x, down - y) <= radius

    @classmethod
    def ranked_s(cls, model: CrowdModel, seen: Observed, rank: int) -> ndarray:
        """By bin, the longest stay there (`rank` 1), or the second longest (2)."""
        ranked_s, n_longer = np.full(model.maps.shape, cls.least_s), np.zeros(model.maps.shape, int)
        for seconds, place in cls.longest_stays(model, seen, cls.least_s):
            n_longer += place
            ranked_s[place & (n_longer == rank)] = seconds
        return ranked_s

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        """The second longest, so that one bag or one fall in training does not make the next normal."""
        return cls(cls.ranked_s(model, seen, 2))

    def shortfall(self, model: CrowdModel, needed: float) -> str | None:
        if not model.perspective.is_measured:
            return UNMEASURED.format(phrases.seen_in(model))
        needed_s = float(np.median(self.usual_s) * np.exp(min(needed, 20)))
        if needed_s <= self.plain_s:
            return None
        return f"stays vary so much in {phrases.seen_in(model)} that one must last {phrases.duration(needed_s)}"

    def subjects(self, crowd: Crowd) -> Stayers:
        return crowd.stayers

    def measure(self, crowd: Crowd) -> Finding:
        stayers = crowd.stayers
        ratios = self.clock_s(stayers) / self.usual_s[bins_at(stayers.place, self.usual_s.shape)]
        blame = np.log(np.maximum(ratios, 1))
        return Finding(group_max(stayers.window, blame, len(crowd.seen.windows)), blame)

    def cause(self, crowd: Crowd, window: int, finding: Finding, subject: int, time_s: float) -> Cause:
        stayers, (width, height) = crowd.stayers, crowd.model.size
        (x, y), (x0, y0, x1, y1) = (stayers.place[subject] * CELL).tolist(), stayers.pixel_boxes[subject].tolist()
        reason, held_s = self.tell(stayers.stays[subject], phrases.region(x / width, y / height))
        since_s = time_s - float(held_s)
        return Cause(time_s, x, y, (x0, y0, x1, y1), self.kind, reason, since_s, shown_s=since_s + LEAVING_S)

    def traits(self, crowd: Crowd) -> ndarray:
        """Its place and size."""
        stayers = crowd.stayers
        places, sizes = stayers.place * CELL / (LIKE_PLACE * crowd.model.reach), np.log(stayers.stays["area"])
        return np.pad(np.column_stack([places, sizes / LIKE_AREA]), ((0, 0), (0, N_TRAITS - 3)))
