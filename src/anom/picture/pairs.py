"""What the picture stage gives the detectors."""

from typing import NamedTuple

from numpy import ndarray

from anom.picture.background import Background
from anom.picture.sizes import Sizes
from anom.sources.video.frames import Pyramid

LONGEST_BRIDGE_S = 10.0  # tracks and open events outlive a blind spell or a gap up to this long
LONG_STEP_S = 0.17  # over which a body may move too far to be followed
DOUBTFUL_STEP_S = 0.25  # over which one wrong match could look like a lasting run
UNNAMED = "unnamed"  # a doubt that is no camera condition


class Placement(NamedTuple):
    """input = (analysis + shift) * scale, for x and y."""

    scale: tuple[float, float] = (1.0, 1.0)
    shift: tuple[float, float] = (0.0, 0.0)


class Movers(NamedTuple):
    """The cells in which a body moved from one frame to the next."""

    change: ndarray  # the mean, in grey levels; 0 in any other cell
    leaving: ndarray  # 255 where the body is in the earlier frame, and 0 elsewhere
    clutter: str | None = None  # a condition or UNNAMED, if things that are no bodies move among them


class FramePair(NamedTuple):
    """A frame that can be analysed and the one before it, both steadied in the model's view."""

    time_s: float
    known_s: float  # later than `time_s`, if it took the next frame to tell that this one is sound
    step_s: float
    before: Pyramid | None  # in this frame's light; None if there is nothing to go on from
    after: Pyramid
    movers: Movers | None  # None starts a segment. If there is a `before`, a short blind spell lies between
    background: Background
    placement: Placement
    sizes: Sizes  # for a tracker to go on from. Only in training are they the view's own

    @property
    def doubt(self) -> str | None:
        """Why this step's motion needs more proof than usual: a condition, or UNNAMED."""
        return self.movers and (self.movers.clutter or (UNNAMED if self.step_s > DOUBTFUL_STEP_S else None))
