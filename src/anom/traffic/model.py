"""The traffic model: what both stages learnt."""

from dataclasses import dataclass

from numpy import ndarray

from anom.arrays import normalised, require_shape
from anom.outputs.sketch import Sketch
from anom.topics.fitted import Topics
from anom.traffic.expectations import Expectations
from anom.traffic.local_topics import Settings
from anom.traffic.words import Grid


@dataclass(frozen=True)
class TrafficModel:
    """It has `expectations` to judge tracks by, or `clip_topics` to judge whole clips by, as published."""

    grid: Grid
    local: Settings
    categories: Topics
    expectations: Expectations | None
    clip_topics: tuple[Topics, ...]  # one LDA for each category of clip; its last word is "unknown"
    routes: ndarray  # (n_categories, n, 2): a path that shows each category
    trained_s: float
    north_up: bool
    view_size: tuple[int, int] | None  # if learnt from video

    def __post_init__(self) -> None:
        require_shape(self.categories.word_topic, self.grid.n_words, None)
        require_shape(self.routes, len(self.categories), None, 2)
        for topics in self.clip_topics:
            require_shape(topics.word_topic, len(self.categories) + 1, None)
        if self.expectations:
            require_shape(self.expectations.support, self.grid.n_words)
            require_shape(self.expectations.turns, None, self.grid.n_headings)
            require_shape(self.expectations.paces, self.grid.n_words // self.grid.word_shape[3])
            require_shape(self.expectations.signs.axes, len(self.categories), 2)

    @property
    def reach(self) -> float:
        return 4 * self.grid.cell

    @property
    def extent(self) -> tuple[float, float, float, float]:
        return (0.0, 0.0, *self.view_size) if self.view_size else self.grid.extent

    @property
    def shares(self) -> ndarray:
        """Each category's share of traffic."""
        return normalised(self.categories.alpha)

    def sketches(self) -> list[Sketch]:
        from anom.traffic.sketches import sketch_model

        return sketch_model(self)
