"""What a detector's model says of a stretch of input, before calibration."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

ToInput = Callable[[ndarray], ndarray]  # from (n, 2) positions in the features to those in the input
FORESEEING_POINTS = 4
DURATION = "{duration}"


class Blobs(NamedTuple):
    """The blobs of force in a crowd at one moment."""

    boxes: ndarray  # (n, 4): x0, y0, x1, y1
    blamed: ndarray

    @property
    def centres(self) -> ndarray:
        return self.boxes.reshape(-1, 2, 2).mean(1)

    @property
    def blamed_box(self) -> tuple[float, float, float, float]:
        """The box around all that are blamed."""
        x0, y0, x1, y1 = self.boxes[self.blamed].T.tolist()
        return min(x0), min(y0), max(x1), max(y1)

    def mapped(self, to_input: ToInput) -> "Blobs":
        return self._replace(boxes=to_input(self.boxes.reshape(-1, 2)).reshape(-1, 4))


class Drive(NamedTuple):
    """Where a vehicle has just been, oldest first, beside the flows that it broke."""

    path: ndarray  # (n, 2)
    times_s: ndarray
    flows: tuple[ndarray, ...]  # each (n, 2)

    def foreseen_at(self, time_s: float) -> ndarray:
        """Where it would be by then, going on as it last did."""
        earlier = max(len(self.path) - FORESEEING_POINTS, 0)
        velocity = (self.path[-1] - self.path[earlier]) / max(self.times_s[-1] - self.times_s[earlier], 1e-9)
        return self.path[-1] + velocity * (time_s - self.times_s[-1])

    def mapped(self, to_input: ToInput) -> "Drive":
        return self._replace(path=to_input(self.path), flows=tuple(map(to_input, self.flows)))


@dataclass(frozen=True)
class Cause:
    """Where and why, at one moment. A crowd's has `blobs` to draw, and a vehicle's a `drive`."""

    time_s: float
    x: float
    y: float
    box: tuple[float, float, float, float]
    kind: str
    reason: str  # `DURATION` in it stands for the event's
    since_s: float  # when the behaviour began
    track_ids: tuple[str, ...] = ()  # the offender's fragments, latest first, as the input names them
    tracks: tuple[int, ...] = ()  # the same, as the features number them
    held_up: tuple[int, ...] = ()  # the tracks of others, who look guilty only because of the offender
    doubtful: tuple[int, ...] = ()  # those of others who look guilty just then, and must not be learnt from either
    is_identified: bool = False  # the tracks are the input's own. Our tracker may give one vehicle several at once
    grown_from: str | None = None  # the kind of an event that may be this one's beginning
    is_plain: bool = True  # it is plainly more than such a beginning
    is_only_new: bool = False  # it breaks no rule that training shows, and may be a permitted but rare movement
    scene_wide: bool = False  # the evidence is the whole scene's, and `x, y` only its worst place
    shown_s: float | None = None  # the moment that explains it, if that is an earlier one
    blobs: Blobs | None = None
    drive: Drive | None = None

    def mapped(self, to_input: ToInput) -> "Cause":
        """In the input's own coordinates."""
        x0, y0, x1, y1 = self.box
        (x, *xs), (y, *ys) = to_input(np.array([[self.x, x0, x0, x1, x1], [self.y, y0, y1, y0, y1]]).T).T.tolist()
        blobs = self.blobs.mapped(to_input) if self.blobs else None
        drive = self.drive.mapped(to_input) if self.drive else None
        return replace(self, x=x, y=y, box=(min(xs), min(ys), max(xs), max(ys)), blobs=blobs, drive=drive)


class Reading(NamedTuple):
    """What one channel says of each suspect."""

    values: ndarray  # higher where more abnormal
    places: ndarray  # (n_suspects, 2)
    lasting: ndarray | None = None  # whether each is in a state, such as standing, that keeps its open event going


@dataclass(frozen=True)
class Evidence:
    """Rows of time, and the suspects in each: a crowd or one place in it, or a second of one vehicle."""

    start_s: ndarray
    end_s: ndarray
    known_s: ndarray  # when the last input that a row needs came
    row: ndarray  # of each suspect, rising
    readings: dict[str, Reading]  # by the channel's kind
    explain: Callable[[int, str], Cause]  # for a suspect and a channel's kind; too slow to call for all
    # For a kind, (n_suspects, n): each one's place, motion and the like, scaled so that like things are within 1.
    traits: Callable[[str], ndarray]

    @property
    def suspect_s(self) -> ndarray:
        """The start of each suspect's row."""
        return self.start_s[self.row]


class Scores:
    """Each suspect's calibrated score in each channel. `scores[kind]` gives one channel's."""

    def __init__(self, kinds: tuple[str, ...], by_channel: ndarray) -> None:
        self.kinds, self._by_channel = kinds, by_channel
        self.worst: ndarray = by_channel.max(0)

    def __getitem__(self, kind: str) -> ndarray:
        return self._by_channel[self.kinds.index(kind)]

    def worst_but(self, kinds: frozenset[str]) -> ndarray:
        return self._by_channel[[kind not in kinds for kind in self.kinds]].max(0, initial=-np.inf)

    def reaching(self, least: float, suspects: slice) -> list[tuple[int, str, float]]:
        """Each of `suspects` and each kind in which it scores `least` or more, with that score."""
        channels, offsets = np.nonzero(self._by_channel[:, suspects] >= least)
        pairs = zip(channels.tolist(), (offsets + suspects.start).tolist(), strict=True)
        return [(suspect, self.kinds[channel], float(self._by_channel[channel, suspect])) for channel, suspect in pairs]

    def worst_kind(self, suspect: int) -> str:
        return self.kinds[self._by_channel[:, suspect].argmax()]
