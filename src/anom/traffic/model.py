"""The traffic model: what both stages learnt, and the channels that read it."""

from dataclasses import dataclass

from numpy import ndarray

from anom.alarms.channel import Channel
from anom.common.arrays import normalised, require_shape
from anom.sources.tables.detections import PEDESTRIAN
from anom.topics.fitted import Topics
from anom.traffic.behaviours.local_topics import SamplerSettings
from anom.traffic.behaviours.movements import Movements
from anom.traffic.ground import Ground
from anom.traffic.phases.clip_fit import ClipModel
from anom.traffic.phases.model import Phases
from anom.traffic.usage import Usage
from anom.traffic.words.grid import Grid, unmasked

REACH = 4  # cells


@dataclass(frozen=True)
class TrafficModel:
    """It has `phases` to judge vehicles by, or `clips` to judge whole clips by, as published."""

    ground: Ground  # all else is laid out on it
    grid: Grid
    sampler: SamplerSettings  # of the first stage
    categories: Topics
    routes: ndarray  # (n_categories, n, 2): a path that shows each category
    movements: Movements
    usage: Usage
    phases: Phases | None
    clips: ClipModel | None
    trained_s: float
    north_up: bool
    is_video: bool
    extent: tuple[float, float, float, float]  # x0, y0, x1, y1 of the picture, or of the training tracks as they came
    channels: dict[str, Channel]

    def __post_init__(self) -> None:
        n_words = self.grid.n_words
        require_shape(self.categories.word_topic, n_words, None)
        require_shape(self.routes, len(self.categories), None, 2)
        require_shape(self.movements.support, n_words, None)
        require_shape(self.usage.support, n_words)
        require_shape(self.usage.paces, n_words // self.grid.words_per_cell)
        if self.clips:
            require_shape(self.categories.word_topic, self.clips.exemplars.n_words, self.clips.exemplars.unknown)
        if self.phases:
            require_shape(self.phases.conflict, n_words)
            require_shape(self.phases.vocabulary.axes, len(self.categories), 2)
        for channel in self.channels.values():
            channel.check(self)

    @property
    def reach(self) -> float:
        return REACH * self.grid.cell

    def pictured(self, places: ndarray) -> ndarray:
        return self.ground.pictured(places)

    def laid_out(self, points: ndarray, ignored: ndarray | None) -> ndarray:
        """`POINT`s on the ground, without those in the mask."""
        return self.ground.laid_out(watched(points, ignored, self.extent, self.north_up, self.is_video))

    @property
    def shares(self) -> ndarray:
        """Each category's share of traffic."""
        return normalised(self.categories.alpha)


def watched(
    points: ndarray, ignored: ndarray | None, extent: tuple[float, ...], north_up: bool, is_video: bool
) -> ndarray:
    """The `POINT`s outside the mask.

    In video, the tracker has already applied that. It finds walkers too fitfully for them to be judged.
    """
    if is_video:
        return points[points["user"] != PEDESTRIAN]
    return points if ignored is None else unmasked(points, ignored, extent, north_up)
