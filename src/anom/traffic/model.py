"""The traffic model: what both stages learnt, and the channels that read it."""

from dataclasses import dataclass

from numpy import ndarray

from anom.alarms.channel import Channel
from anom.common.arrays import normalised, require_shape
from anom.topics.fitted import Topics
from anom.traffic.behaviours.local_topics import SamplerSettings
from anom.traffic.phases.model import Phases
from anom.traffic.usage import Usage
from anom.traffic.words.grid import Grid

REACH = 4  # cells


@dataclass(frozen=True)
class TrafficModel:
    """It has `phases` to judge vehicles by, or `clip_topics` to judge whole clips by, as published."""

    grid: Grid
    sampler: SamplerSettings  # of the first stage
    categories: Topics
    routes: ndarray  # (n_categories, n, 2): a path that shows each category
    usage: Usage
    phases: Phases | None
    clip_topics: tuple[Topics, ...]  # one LDA for each category of clip; its last word is "unknown"
    trained_s: float
    north_up: bool
    view_size: tuple[int, int] | None  # if learnt from video
    channels: dict[str, Channel]

    def __post_init__(self) -> None:
        n_words = self.grid.n_words
        require_shape(self.categories.word_topic, n_words, None)
        require_shape(self.routes, len(self.categories), None, 2)
        require_shape(self.usage.support, n_words)
        require_shape(self.usage.paces, n_words // self.grid.words_per_cell)
        for topics in self.clip_topics:
            require_shape(topics.word_topic, len(self.categories) + 1, None)
        if self.phases:
            require_shape(self.phases.conflict, n_words)
            require_shape(self.phases.vocabulary.axes, len(self.categories), 2)
        for channel in self.channels.values():
            channel.check(self)

    @property
    def reach(self) -> float:
        return REACH * self.grid.cell

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """x0, y0, x1, y1 of the scene."""
        return (0.0, 0.0, *self.view_size) if self.view_size else self.grid.extent

    @property
    def shares(self) -> ndarray:
        """Each category's share of traffic."""
        return normalised(self.categories.alpha)
