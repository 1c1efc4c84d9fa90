"""What a crowd channel is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Channel
from anom.common import phrases
from anom.common.arrays import group_max
from anom.common.phrases import seen_in
from anom.crowd.flow_maps import Bins
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed
from anom.picture.background import CELL

FOLDING_PASSES = 3
SHARED_BLAME = 0.5  # of the worst cuboid's blame, from which another is blamed too


def too_few(model: CrowdModel, lesson: str) -> str:
    return f"too few people were seen in {seen_in(model)} to tell {lesson}; add footage"


class Crowd:
    """A block's cuboids beside what their window's topics lead one to expect at their place. Arrays are by cuboid."""

    def __init__(self, model: CrowdModel, seen: Observed) -> None:
        self.model, self.seen = model, seen
        self.corpus, self.word_distance = model.corpus(seen)
        mixtures, self.word_chance = model.topics.fold_in(self.corpus, FOLDING_PASSES)
        self.mixture = mixtures[seen.window]  # (n, topics)
        self.bins = Bins.of(seen, model.maps.shape)
        self.usual_speed = (model.maps.speed[self.bins.place] * self.mixture).sum(1)
        self.pace = seen.speed / self.usual_speed
        self.travel = seen.travel(self.pace)
        self.spot = seen.place @ (1, 1j)
        self.movers = seen.total(seen.weight)  # by window


class Finding(NamedTuple):
    values: ndarray  # by window, higher where more abnormal
    blame: ndarray  # by cuboid: its part in its window's value

    @classmethod
    def of_worst(cls, crowd: Crowd, blame: ndarray) -> "Finding":
        """Each window is as abnormal as its worst cuboid."""
        return cls(group_max(crowd.seen.window, blame, len(crowd.seen.windows)), blame)


class Moment:
    """One window's cuboids, as a channel explains them. `worst` is the suspect's cuboid, among the block's."""

    def __init__(self, crowd: Crowd, own: slice, blame: ndarray, worst: int) -> None:
        model, seen, place = crowd.model, crowd.seen, crowd.seen.place[worst]
        self.blame, self.pace = blame[own], crowd.pace[own]
        self.velocity, self.weight = seen.velocity[own], seen.weight[own]
        self.worst = worst - own.start
        self.nearby = np.abs(crowd.spot[own] - crowd.spot[worst]) <= model.reach / CELL
        (x, y), (width, height) = place.tolist(), model.size
        self.where = phrases.region(x * CELL / width, y * CELL / height)
        self.training = seen_in(model)

    def with_worst(self, blamed: ndarray) -> ndarray:
        blamed = blamed.copy()
        blamed[self.worst] = True
        return blamed

    def most_blamed(self, among: ndarray | bool = True) -> ndarray:
        return self.with_worst((self.blame > SHARED_BLAME * self.blame[self.worst]) & among)

    def way(self, blamed: ndarray, reverse: bool = False) -> str:
        """Such as "left to right"."""
        return phrases.direction(*((-1.0 if reverse else 1.0) * blamed @ self.velocity).tolist())


class Verdict(NamedTuple):
    kind: str
    blamed: ndarray  # whether each of the moment's cuboids is
    reason: str
    grown_from: str | None = None  # for these two, see `Cause`
    is_plain: bool = True


@dataclass(frozen=True)
class CrowdChannel(Channel, ABC):
    span_s: ClassVar[float]  # over which its evidence is averaged
    spoils_training: ClassVar[bool] = True  # seconds that hold such an incident must not be learnt from

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        """From the training footage, and the stages that were learnt from it."""
        return cls()

    @abstractmethod
    def measure(self, crowd: Crowd) -> Finding: ...

    @abstractmethod
    def explain(self, moment: Moment) -> Verdict: ...
