"""All that `fit` leaves behind, and that a model file holds."""

from dataclasses import dataclass, replace
from functools import cached_property

from numpy import ndarray

from anom.alarms.calibration import Calibration
from anom.picture.view import View
from anom.pipeline.blocks import Block
from anom.pipeline.sketch import Sketch
from anom.pipeline.stages import Model, Pipeline


@dataclass(frozen=True)
class Focus:
    """An event's kind and peak, in the coordinates of the features."""

    kind: str
    time_s: float
    x: float
    y: float


@dataclass(frozen=True)
class Lesson:
    """Footage that `partial_fit` added. Its blocks in the sample carry its number."""

    number: int
    added: str  # the date, or "" if it is not known
    length_s: float
    threshold: float  # at which it must be quiet
    is_learnt: bool  # the model learns from it; else only what is like its alarms is kept quiet
    focus: Focus | None = None  # the one event in it that was taught; None for all


@dataclass(frozen=True, eq=False)
class Basis:
    """What a model is learnt from. It is kept, so that the model can be learnt again with more, or by newer code."""

    pipeline: Pipeline
    view: View | None  # if the input was video
    sample: list[Block]
    vetted: bool  # the user said that the footage is normal but for a few incidents
    lessons: tuple[Lesson, ...] = ()

    @cached_property
    def learnt_from(self) -> list[Block]:
        unlearnt = {lesson.number for lesson in self.lessons if not lesson.is_learnt}
        return [block for block in self.sample if block.lesson not in unlearnt]

    @property
    def learnt_s(self) -> float:
        return sum(block.end_s - block.start_s for block in self.learnt_from)

    @property
    def axes(self) -> str:
        return self.sample[0].axes


@dataclass(frozen=True, eq=False)
class Fitted:
    basis: Basis
    model: Model
    calibration: Calibration
    discounted_s: float  # training time that was taken for incidents

    @property
    def pipeline(self) -> Pipeline:
        return self.basis.pipeline

    def masked(self, ignored: ndarray | None) -> "Fitted":
        """The same model, looking through another mask."""
        return replace(self, basis=replace(self.basis, pipeline=replace(self.pipeline, ignored=ignored)))

    def readiness(self, threshold: float) -> dict[str, str | None]:
        """For each kind of event, why the model is not ready to see it at `threshold`, or None if it is."""
        channels = self.model.channels.items()
        return {kind: own.shortfall(self.model, self.calibration.needed(kind, threshold)) for kind, own in channels}

    @cached_property
    def sketches(self) -> list[Sketch]:
        return self.pipeline.sketch(self.model)
