"""Keeping frames in the model's view, through sway, knocks and crowds that hide it."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.picture.background import Background
from anom.picture.pairs import Placement
from anom.picture.steadying import LEAST_DRIFT, Steadier, distance, is_whole, nearest_whole, pose_of, steadied
from anom.picture.view import View
from anom.sources.log import SourceLog
from anom.sources.video.frames import Frame, Pyramid

# Lengths are analysis pixels.
SHAKE = 0.5  # from one frame to the next, that is worth telling
MOVED, RESTING, REST_S = 2.0, 1.5, 1.5  # a view that is this far out, and stays within this for so long, has moved
SETTLED_S = 0.5  # for which a pose must stay, to count as rest
DRIFTED, DRIFT_CHECK_S = 4.0, 60.0  # from the trained view, and how often that is checked
LOST_S = 1.0  # without sight of the background, before the view is looked for; a knock blurs it for less
RETRY_S = 0.5
CALM_SHARE = 0.35  # of the picture that changes, below which no crowd can be hiding the view
STRANGE_S = 0.5  # for which a calm picture must be unknown, once the view has been seen
OUTSIDE_GREY = 110  # fills what a shifted view has never shown


class Shot(NamedTuple):
    """A frame in the model's view."""

    time_s: float
    pyramid: Pyramid
    raw: ndarray  # the grey picture as it came
    pose: ndarray
    placement: Placement
    stirred: float  # the share of the raw picture that changed since the frame before


class Aligner:
    """For one source, from its `first` frame on. With `any_view`, no picture is taken for another camera's.

    Attributes
    ----------
    background : replaced whenever the scene's look changes at a stroke
    is_recognised : the picture is known to be the model's view
    is_strange : it is known not to be
    """

    def __init__(self, log: SourceLog, view: View, first: Frame, any_view: bool) -> None:
        self._log, self._view, self._any_view = log, view, any_view
        self._last = first
        self._lost_s = self._sought_s = self._calm_s = -math.inf  # since when each has been so
        shift = view.locate(first.pyramid)
        self.is_recognised, self.is_strange = any_view or shift is not None, False
        self._shift = (0.0, 0.0)
        self._start(first, shift or (0, 0))

    def _start(self, frame: Frame, shift: tuple[float, float]) -> None:
        trained, outside = self._view.picture, np.full_like(frame.pyramid[0], OUTSIDE_GREY)
        exact = Steadier(Background(trained)).find(frame.pyramid, pose_of(shift))
        shift = shift if exact is None else (round(exact[0]), round(exact[1]))
        self._pose = self._posed = self._rest = pose_of(shift)
        self._rest_s = self._posed_s = self._checked_s = frame.time_s
        self._lost_s = math.inf
        self.background = Background(steadied(frame.pyramid, self._pose, outside)[0])
        if exact is not None:  # the trained picture takes the fraction of a pixel, so that frames need no resampling
            self.background.recall(steadied((trained,), self._pose - exact, trained)[0])
        self._steadier = Steadier(self.background)
        if math.dist(shift, self._shift) > MOVED:
            self._moved_to(shift)

    def align(self, frame: Frame, stirred: float, is_tampered: bool) -> Shot:
        """While the lens `is_tampered` with, the view cannot be judged."""
        previous, self._last = self._last, frame
        pose = None if self.is_strange else self._steadier.find(frame.pyramid, self._pose)
        if pose is None:
            self._lost_s = min(self._lost_s, previous.time_s)
        else:
            self._lost_s = math.inf
            self._follow(pose, previous.time_s, frame.time_s)
        is_unsure = not self.is_recognised or frame.time_s - self._lost_s >= LOST_S
        if is_unsure and not is_tampered and frame is not previous and frame.time_s - self._sought_s >= RETRY_S:
            self._seek(frame, is_calm=stirred < CALM_SHARE)
        elif not is_unsure and frame.time_s - self._checked_s >= DRIFT_CHECK_S:
            self._check_drift(frame)
        pyramid = steadied(frame.pyramid, self._pose, self.background.picture)
        return Shot(frame.time_s, pyramid, frame.pyramid[0], self._pose, Placement(frame.scale, self._shift), stirred)

    def _follow(self, pose: ndarray, previous_s: float, time_s: float) -> None:
        self._calm_s = math.inf
        if pose is not self._pose:
            if distance(pose, self._pose) > SHAKE:
                self._log.add_condition("shake", previous_s, time_s)
            if distance(pose, self._rest) > RESTING:
                self._rest, self._rest_s = pose, time_s
            if distance(pose, self._posed) > LEAST_DRIFT:
                self._posed, self._posed_s = pose, time_s
            self._pose = pose
        if time_s - self._posed_s >= SETTLED_S and not is_whole(pose):
            self._settle()
        x, y = pose[:2].tolist()
        if time_s - self._rest_s >= REST_S and math.dist((x, y), self._shift) > MOVED:
            self._moved_to((round(x), round(y)))

    def _settle(self) -> None:
        """Once the camera is at rest, the background takes the fraction of a pixel, and frames need no resampling."""
        whole, picture = nearest_whole(self._pose), self.background.picture
        if distance(self._pose, whole) < RESTING:
            self.background.replace(steadied((picture,), whole - self._pose, picture)[0])
            self._pose = self._posed = whole

    def _check_drift(self, frame: Frame) -> None:
        """The background follows a camera that sags slowly, so only the trained view shows it."""
        self._checked_s, here = frame.time_s, (float(self._pose[0]), float(self._pose[1]))
        shift = self._view.locate(frame.pyramid, here)
        if shift is not None and math.dist(shift, here) > DRIFTED:
            self._start(frame, shift)

    def _moved_to(self, shift: tuple[float, float]) -> None:
        self._shift = shift
        self._log.add_condition("view_moved", self._rest_s, self._rest_s)

    def _seek(self, frame: Frame, is_calm: bool) -> None:
        """Only a calm picture can be judged another camera's, since a crowd may be hiding the view."""
        self._sought_s = frame.time_s
        shift = self._view.locate(frame.pyramid, self._shift)
        if shift is not None or (self._any_view and is_calm):
            self.is_recognised, self.is_strange = True, False
            self._start(frame, self._shift if shift is None else shift)
            return
        self._calm_s = min(self._calm_s, frame.time_s) if is_calm else math.inf
        if frame.time_s - self._calm_s >= STRANGE_S * self.is_recognised:
            self.is_recognised, self.is_strange = False, True
            self._log.fail("the view does not match the model's: another camera, or this one was turned")
