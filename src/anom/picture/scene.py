"""What changed from one frame to another, once the camera, the light and the weather are taken out."""

import copy
import math
from typing import NamedTuple

from numpy import ndarray

from anom.picture import bodies, light
from anom.picture.alignment import Aligner, Shot
from anom.picture.background import Background
from anom.picture.captions import Captions
from anom.picture.pairs import UNNAMED, Movers
from anom.picture.rota import Rota
from anom.picture.steadying import distance
from anom.picture.tampering import Tampering
from anom.picture.view import View
from anom.picture.weather import Weather
from anom.sources.log import SourceLog
from anom.sources.video.frames import Frame, Pyramid

NEW_S = 2.0  # for which a source is watched closely in any case
LINGER_S = 0.5  # for which a blur or a light may be there still, among people who hide it
STEADY = 2.0  # pixels of shake in a step, beyond which its blur would pass for weather


class Step(NamedTuple):
    first: Shot
    second: Shot
    before: Pyramid  # their pictures, both in the second's light, and without rain, snow and webs
    after: Pyramid
    is_relit: bool  # the light changed
    table: ndarray | None  # and this made up for it
    change: ndarray  # by cell, whatever its cause
    movers: Movers

    @property
    def length_s(self) -> float:
        return self.second.time_s - self.first.time_s

    @property
    def is_shaken(self) -> bool:
        return self.first.pose is not self.second.pose


class Scene:
    """What is known of one source's picture, for as long as its frames come with no long break."""

    def __init__(self, log: SourceLog, view: View, first: Frame, learning: bool, any_view: bool) -> None:
        self._log, self._aligner = log, Aligner(log, view, first, any_view)
        self._tampering, self._weather = Tampering(log, view.picture), Weather(view, learning)
        self._captions = Captions(self.background.held.shape)
        self._rota, self._is_weather_due = Rota(), True  # it waits for a steady step
        self._cluttered_s = -math.inf
        self.sizes = view.sizes if learning else copy.deepcopy(view.sizes)

    @property
    def background(self) -> Background:
        return self._aligner.background

    @property
    def blind(self) -> str | None:
        """The condition that keeps the last frame from being judged."""
        return "view_mismatch" if self._aligner.is_strange else "covered" if self._tampering.is_blinding else None

    @property
    def is_plain(self) -> bool:
        """Whether the last frame shows the view as it should be."""
        return self._aligner.is_recognised and not self._tampering.is_suspected

    def look_at(self, frame: Frame, stirred: float) -> Shot:
        """`stirred` is the share of the frame that changed."""
        aligner, tampering, time_s = self._aligner, self._tampering, frame.time_s
        shot = aligner.align(frame, stirred, tampering.is_suspected)
        is_suspected = self.background.age_s < NEW_S or tampering.is_suspected or bool(self._weather.clutter_at(time_s))
        due = self._rota.due(time_s, stirred, is_suspected)
        self._is_weather_due |= due.weather
        if due.focus and not aligner.is_strange:
            tampering.check_focus(time_s, shot.pyramid, self.background, aligner.is_recognised)
        if (due.cover or tampering.cover is not None) and not aligner.is_strange:
            tampering.check_cover(time_s, shot.pyramid, self.background, aligner.is_recognised)
        return shot

    def compare(self, first: Shot, second: Shot) -> Step:
        before, after, time_s = first.pyramid, second.pyramid, second.time_s
        is_relit = light.has_changed(before, after, max(first.stirred, second.stirred))
        table = light.relighting(before, after) if is_relit else None
        before = before if table is None else light.relit(before, table)
        change = bodies.change_between(before[0], after[0])
        movers = self._movers(first, second, before, after, change)
        if self._is_weather_due and distance(first.pose, second.pose) <= STEADY:
            self._is_weather_due = False
            self._weather.check(time_s, before, after, self.background.pyramid)
        if clutter := self._weather.clutter_at(time_s):
            before, after = (self._weather.cleared(time_s, own, self.background.picture) for own in (before, after))
            cleared = self._movers(first, second, before, after, bodies.change_between(before[0], after[0]))
            movers = cleared._replace(clutter=clutter)
        elif movers.clutter:
            self._cluttered_s = time_s
        elif time_s - self._cluttered_s < LINGER_S or self._tampering.is_suspected or self._tampering.cover is not None:
            movers = movers._replace(clutter=UNNAMED)
        return Step(first, second, before, after, is_relit, table, change, movers)

    def _movers(self, first: Shot, second: Shot, before: Pyramid, after: Pyramid, change: ndarray) -> Movers:
        if first.pose is not second.pose:
            change = self._captions.without(change, first, second)
        change = self._tampering.without_cover(change)
        return bodies.find_movers(before[0], after[0], self.background.picture, change, self._tampering.sharpness)

    def accept(self, step: Step, is_unbroken: bool) -> None:
        """Learn from a step that goes to the detector, and log its conditions."""
        span = step.first.time_s, step.second.time_s
        if step.is_relit:
            self._log.add_condition("light_change", *span)
        if step.table is not None:
            self.background.replace(light.relit((self.background.picture,), step.table)[0])
        if is_unbroken:
            if step.is_shaken:
                self._captions.learn(step.first, step.second)
            cover = self._tampering.cover if self._tampering.is_suspected else None
            self.background.learn(step.second.pyramid[0], step.change, step.length_s, cover)
            if step.movers.clutter and step.movers.clutter != UNNAMED:
                self._log.add_condition(step.movers.clutter, *span)
