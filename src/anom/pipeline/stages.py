"""What each detector supplies to the streaming path."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Channel, Prior
from anom.alarms.evidence import Cause, Evidence
from anom.common.params import require_range
from anom.picture.mask import SIDE
from anom.picture.pairs import FramePair
from anom.picture.view import View
from anom.pipeline.blocks import Block
from anom.pipeline.counts import Tally
from anom.pipeline.sketch import Sketch
from anom.sources.tables.detections import Detections


@dataclass(frozen=True)
class Features:
    """What a block's arrays mean. Models keep a sample of them, so any change here needs a new `version`."""

    version: int
    layout: dict[str, np.dtype]  # each array's name and type
    constants: dict[str, float]  # those that shape the arrays' values


class Extractor(Protocol):
    """Features of one unbroken segment of input."""

    def push(self, pair: FramePair) -> None: ...

    def push_detections(self, detections: Detections) -> None: ...

    def take(self, end_s: float, last: bool) -> tuple[dict[str, ndarray], dict[int, str]]:
        """The arrays and track names gathered since the last call. No more input will come from before `end_s`."""


class Scorer(Protocol):
    """Evidence for one unbroken segment, the same however it is cut into blocks."""

    def push(self, block: Block) -> Evidence | None: ...


class Model(Protocol):
    """What was learnt. A frozen dataclass of arrays and numbers, which checks its own shapes."""

    @property
    def channels(self) -> dict[str, Any]:
        """Each `Channel`, by its kind."""

    @property
    def reach(self) -> float:
        """The distance within which two things are in the same place."""

    def pictured(self, places: ndarray) -> ndarray:
        """Its own places, (n, 2), which may lie on the ground, in the features' coordinates."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Pipeline(ABC):
    """A detector's stages, with the settings that `fit` fixed. The fields are the detector's parameters."""

    random_state: int
    ignored: ndarray | None  # the mask: see `read_mask`

    name: ClassVar[str]
    kinds: ClassVar[frozenset[str]]  # of event, under any parameters
    features: ClassVar[Features]
    model_type: ClassVar[type]
    model_version: ClassVar[int]  # raised when a model's fields keep their names but change their meaning
    takes_tracks: ClassVar[bool]
    area: ClassVar[int]  # pixels analysed
    block_s: ClassVar[float]  # the unit in which features are kept, left out and discounted
    stretch_s: ClassVar[float]  # how much of long input is kept in one piece
    merge_s: ClassVar[float]  # alarms closer than this are one event
    shortest_training_s: ClassVar[float]
    lead_in_s: ClassVar[float]  # of input before an event, on which its scores depend
    counts: ClassVar[bool] = False  # it has a `tally`

    def __post_init__(self) -> None:
        require_range(self, random_state=(0, 2**31))
        if self.ignored is not None and (self.ignored.shape, self.ignored.dtype) != ((SIDE, SIDE), bool):
            raise ValueError("the mask has the wrong shape")

    @property
    def params(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "ignored"}

    @property
    def priors(self) -> dict[str, Prior]:
        return {channel.kind: channel.prior for channel in self.channel_types}

    @property
    @abstractmethod
    def frame_rate(self) -> float | None:
        """Frames analysed each second, or None for all."""

    @property
    @abstractmethod
    def channel_types(self) -> Sequence[type[Channel]]: ...

    @abstractmethod
    def extractor(self) -> Extractor: ...

    @abstractmethod
    def learn(self, runs: list[list[Block]], view: View | None, is_vetted: bool, n_threads: int) -> Model | None:
        """None if too little moves. There is a `view` if the input is video."""

    @abstractmethod
    def scorer(self, model: Any) -> Scorer: ...

    def tally(self, model: Any) -> Tally | None:
        """For one source, if it counts anything."""
        return None

    @abstractmethod
    def moves(self, block: Block) -> bool:
        """Whether anything moves in it. No model is needed to tell."""

    @abstractmethod
    def places(self, model: Any, block: Block) -> ndarray:
        """(n, 2): where things are in it."""

    def mismatch(self, model: Any, block: Block, has_matched: bool) -> str | None:
        """Why a tracker's points cannot be judged by `model`, or with None by any. See `InputCheck`."""
        return None

    @abstractmethod
    def discount(self, block: Block, causes: Sequence[Cause]) -> Block | None:
        """`block` without the causes of an incident, or None if it must go whole."""

    @abstractmethod
    def sketch(self, model: Any) -> list[Sketch]:
        """What was learnt, as drawings."""
