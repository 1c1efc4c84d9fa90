"""What a crowd channel is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol, Self

from numpy import ndarray

from anom.alarms.channel import Channel
from anom.alarms.evidence import Cause
from anom.common.arrays import group_max
from anom.common.phrases import seen_in
from anom.crowd.flow_maps import Bins
from anom.crowd.model import CrowdModel, lately
from anom.crowd.observed import Observed
from anom.crowd.stays.stayers import Stayers
from anom.crowd.trails import Trails

FOLDING_PASSES = 3
N_TRAITS, LIKE_PLACE, LIKE_AREA = 7, 2.0, 2.5  # see `Evidence.traits`; reaches, and the log of a ratio


def too_few(model: CrowdModel, lesson: str) -> str:
    return f"too few people were seen in {seen_in(model)} to tell {lesson}; add footage"


class Crowd:
    """A block's cuboids beside what their window's topics lead one to expect at their place. Arrays are by cuboid."""

    def __init__(self, model: CrowdModel, seen: Observed, trails: Trails) -> None:
        trails.push(seen)
        self.model, self.seen, self.trails, self.words = model, seen, trails, model.vocabulary.encode(seen, trails)
        mixtures, self.word_chance = model.topics.fold_in(self.words.corpus, FOLDING_PASSES)
        self.mixture = mixtures[seen.window]  # (n, topics)
        self.bins = Bins.of(seen, model.maps.shape)
        self.usual_speed = (model.maps.speed[self.bins.place] * lately(mixtures, seen, trails)).sum(1)
        self.pace = seen.speed / self.usual_speed
        self.travel = seen.travel(self.pace)
        self.spot = seen.place @ (1, 1j)
        self.movers = seen.total(seen.weight)  # by window

    @cached_property
    def stayers(self) -> Stayers:
        return self.model.stayers(self.seen)


class Finding(NamedTuple):
    values: ndarray  # by window, higher where more abnormal
    blame: ndarray  # by subject: its part in its window's value
    lasted_s: ndarray | None = None  # by subject: for how long that has been telling

    @classmethod
    def of_worst(cls, crowd: Crowd, blame: ndarray, least: float = 0.0) -> "Finding":
        """Each window is as abnormal as its worst cuboid."""
        return cls(group_max(crowd.seen.window, blame, len(crowd.seen.windows), least), blame)


class Subjects(Protocol):
    """Cuboids or stays."""

    @property
    def offsets(self) -> ndarray:
        """Window i has those from offsets[i] to offsets[i + 1]."""

    @property
    def place(self) -> ndarray: ...


@dataclass(frozen=True)
class CrowdChannel(Channel, ABC):
    lasting_within = 0.8

    span_s: ClassVar[float] = 0.0  # over which the whole scene's evidence is averaged
    telling: ClassVar[float | None] = None  # the blame from which an offender is still at it, once it has an event
    spoils_training: ClassVar[bool] = True  # seconds that hold such an incident must not be learnt from

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        """From the training footage, and the stages that were learnt from it."""
        return cls()

    @abstractmethod
    def measure(self, crowd: Crowd) -> Finding: ...

    @abstractmethod
    def subjects(self, crowd: Crowd) -> Subjects:
        """Those whom it blames."""

    @abstractmethod
    def cause(self, crowd: Crowd, window: int, finding: Finding, subject: int, time_s: float) -> Cause: ...

    @abstractmethod
    def traits(self, crowd: Crowd) -> ndarray:
        """(n_subjects, N_TRAITS)"""
