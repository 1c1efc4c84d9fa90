"""What each detector supplies to the shared machinery."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy import ndarray

from anom.alarms.camera import Step
from anom.alarms.evidence import Cause, Channel, Evidence
from anom.blocks import Block
from anom.outputs.sketch import Sketch
from anom.sources.tracks import Points


class Extractor(Protocol):
    """Features of one unbroken segment of input."""

    def push(self, step: Step) -> None: ...

    def push_points(self, points: Points) -> None: ...

    def take(self, end_s: float, last: bool) -> tuple[dict[str, ndarray], dict[int, str]]:
        """The arrays and track names gathered since the last call. No more input will come from before `end_s`."""


class Scorer(Protocol):
    """Evidence for one unbroken segment, the same however it is cut into blocks."""

    def push(self, block: Block) -> Evidence | None: ...


class Model(Protocol):
    """What was learnt. A frozen dataclass of arrays and numbers, which checks its own shapes."""

    @property
    def reach(self) -> float:
        """The distance within which two things are in the same place."""

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """x0, y0, x1, y1 of the scene."""

    def sketches(self) -> list[Sketch]:
        """What was learnt, as drawings."""


class Stages(Protocol):
    """A detector, as reading, training and judging see it."""

    name: str
    rate: Any  # analysed frames a second, or None for all
    area: int  # pixels analysed
    block_s: float  # the unit in which features are kept, left out and discounted
    merge_s: float  # alarms closer than this are one event
    shortest_training_s: float

    def _channels(self) -> Sequence[Channel]: ...

    def _extractor(self, ignored: ndarray | None) -> Extractor: ...

    def _learn(self, runs: list[list[Block]]) -> Any: ...

    def _scorer(self, model: Any) -> Scorer: ...

    def _discount(self, block: Block, causes: Sequence[Cause]) -> Block | None:
        """`block` without the causes of an incident, or None if it must go whole."""
