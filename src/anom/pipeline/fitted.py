"""All that `fit` leaves behind, and that a model file holds."""

from dataclasses import dataclass, replace
from functools import cached_property

from numpy import ndarray

from anom.alarms.calibration import Calibration
from anom.picture.view import View
from anom.pipeline.blocks import Block
from anom.pipeline.sketch import Sketch
from anom.pipeline.stages import Model, Pipeline


@dataclass(frozen=True, eq=False)
class Basis:
    """What a model is learnt from. It is kept, so that the model can be learnt again with more, or by newer code."""

    pipeline: Pipeline
    view: View | None  # if the input was video
    sample: list[Block]
    vetted: bool  # the user said that the footage is normal but for a few incidents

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

    @cached_property
    def sketches(self) -> list[Sketch]:
        return self.pipeline.sketch(self.model)
