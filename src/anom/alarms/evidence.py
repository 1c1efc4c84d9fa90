"""What a detector's model says of a stretch of input, before calibration."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy import ndarray


@dataclass(frozen=True)
class Channel:
    """One way to be abnormal. Each is calibrated apart, so that a noisy one cannot drown the rest."""

    kind: str
    share: float  # of the false alarms allowed
    scale: float  # a typical rise in value that makes a normal peak e times rarer; it steadies short training
    floor: float  # a value that is plainly normal, even if training never reached it


@dataclass(frozen=True)
class Cause:
    """Where and why, at one moment. `marks` and `paths` are for drawing."""

    time_s: float
    x: float
    y: float
    box: tuple[float, float, float, float]
    kind: str
    reason: str
    since_s: float  # when the behaviour began
    track_ids: tuple[str, ...] = ()
    marks: ndarray = field(default_factory=lambda: np.zeros((0, 6)))  # cuboids: x0, y0, x1, y1, force, blamed
    paths: tuple[ndarray, ...] = ()  # the offender's, then those of the flow that it broke
    path_times: ndarray = field(default_factory=lambda: np.zeros(0))  # of the offender's points
    tracks: tuple[int, ...] = ()  # the offender's fragments, as the features number them

    def mapped(self, to_input: Callable[[ndarray], ndarray]) -> "Cause":
        """In the input's own coordinates."""
        x, y, *box = to_input(np.array([self.x, self.y, *self.box]).reshape(3, 2)).ravel().tolist()
        marks = self.marks.copy()
        marks[:, :4] = to_input(marks[:, :4].reshape(-1, 2)).reshape(-1, 4)
        paths = tuple(to_input(path) for path in self.paths)
        return replace(self, x=x, y=y, box=tuple(box), marks=marks, paths=paths)


@dataclass(frozen=True)
class Evidence:
    """Rows of time, and the suspects in each: a window of a crowd, or a second of one vehicle."""

    start_s: ndarray
    end_s: ndarray
    known_s: ndarray  # when the last input that a row needs came
    row: ndarray  # of each suspect, rising
    values: ndarray  # (n_suspects, n_channels), higher where more abnormal
    places: ndarray  # (n_suspects, n_channels, 2)
    explain: Callable[[int, int], Cause]  # for a suspect and a channel; too slow to call for all
