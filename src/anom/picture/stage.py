"""The picture stage: frames in, pairs of sound and steady frames out. Camera conditions go to the log."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.picture import bodies, light
from anom.picture.alignment import Aligner, Shot
from anom.picture.glitches import Onsets
from anom.picture.pairs import LONGEST_BRIDGE_S, UNNAMED, FramePair, Movers
from anom.picture.reception import REPEAT, Reception
from anom.picture.steadying import distance
from anom.picture.tampering import Tampering
from anom.picture.view import View
from anom.picture.weather import Weather
from anom.sources.log import SourceLog
from anom.sources.video.frames import Frame, Pyramid

STEADY = 2.0  # pixels of shake in a step, beyond which blur passes for weather
LEARN_EVERY_S, LEARN_SLOWING = 1.0, 50  # the view's; the interval grows by a second with every so many frames learnt


class Step(NamedTuple):
    """From one shot to a later one."""

    start_s: float
    shot: Shot
    before: Pyramid  # in the later one's light
    after: Pyramid  # both without rain, snow and webs
    is_relit: bool  # the light changed
    table: ndarray | None  # and this made up for it
    change: ndarray  # by cell
    movers: Movers


class PictureStage:
    """For one source. While `learning` it adds to the view, and with `any_view` it rejects none."""

    def __init__(self, log: SourceLog, view: View | None, learning: bool = False, any_view: bool = False) -> None:
        self.view, self._log, self._learning, self._any_view = view, log, learning, any_view
        self.blind: str | None = None  # the condition that keeps frames from the detector
        self._reception = Reception(log)
        self._scene: _Scene | None = None
        self._seen_s = self._accounted_s = math.inf  # the last frame with a picture, and the last passed or blind
        self._learnt_s = -math.inf

    def push(self, frame: Frame) -> list[FramePair]:
        """A sudden frame waits for the next, which tells whether it was sound. So there may be no pair, or two."""
        if frame.fresh:
            self._accounted_s = frame.time_s
        fault = self._reception.fault(frame)
        if fault == REPEAT and not self.blind:
            return []
        if fault:
            return self._go_blind(self.blind if fault == REPEAT and self.blind else fault, frame.time_s)
        self.view = self.view or View.of(frame.pyramid)
        if self._scene is None or not 0 <= frame.time_s - self._seen_s <= LONGEST_BRIDGE_S:
            self._scene = _Scene(self._log, self.view, frame, self._learning, self._any_view)
        self._seen_s = frame.time_s
        shot = self._scene.look_at(frame)
        if blind := self._scene.blind:
            return self._go_blind(blind, frame.time_s)
        pairs, self.blind = self._scene.pairs_for(shot, is_broken=frame.fresh or bool(self.blind)), None
        if pairs:
            self._accounted_s = pairs[-1].time_s
            if self._learning and self._scene.is_plain:
                self._learn_view(self.view, pairs[-1])
        return pairs

    def _go_blind(self, kind: str, time_s: float) -> list[FramePair]:
        self._log.add_condition(kind, min(self._accounted_s, time_s), time_s, blind=True)
        self.blind, self._accounted_s = kind, time_s
        return []

    def _learn_view(self, view: View, pair: FramePair) -> None:
        if abs(pair.time_s - self._learnt_s) >= LEARN_EVERY_S + view.n_matches / LEARN_SLOWING:
            self._learnt_s = pair.time_s
            view.learn(pair.after)


class _Scene:
    """What is known of the picture, for as long as frames come with no long break."""

    def __init__(self, log: SourceLog, view: View, first: Frame, learning: bool, any_view: bool) -> None:
        self._log = log
        self._aligner, self._tampering = Aligner(log, view, first, any_view), Tampering(log, view.picture)
        self._weather, self._onsets = Weather(view, learning), Onsets()
        self._passed: Shot | None = None
        self._waiting: Step | None = None

    @property
    def blind(self) -> str | None:
        return "view_mismatch" if self._aligner.is_strange else "covered" if self._tampering.is_blinding else None

    @property
    def is_plain(self) -> bool:
        """Whether the picture is the view as it should be."""
        return self._aligner.is_recognised and not self._tampering.is_suspected

    def look_at(self, frame: Frame) -> Shot:
        aligner = self._aligner
        shot = aligner.align(frame, self._tampering.is_suspected)
        if not aligner.is_strange:
            self._tampering.check(shot.time_s, shot.pyramid, aligner.background, aligner.is_recognised)
        return shot

    def pairs_for(self, shot: Shot, is_broken: bool) -> list[FramePair]:
        last, waiting, self._waiting = self._passed, self._waiting, None
        if last is None or is_broken:
            return [self._resumed(last, shot)]
        step, pairs = self._step(last, shot), []
        if waiting and self._onsets.was_torn(waiting.movers.change, step.movers.change):
            self._log.torn_frames += 1
            return [self._pass(step, shot.time_s)]
        if waiting:
            step = self._step(waiting.shot, shot)
            if self._onsets.was_jump(waiting.movers.change, step.movers.change):
                pair = self._pass(
                    waiting._replace(movers=Movers(*np.zeros((2, *waiting.change.shape), np.uint8))), shot.time_s
                )
                self._onsets = Onsets()
                return [pair, self._pass(step, shot.time_s)]
            pairs.append(self._pass(waiting, shot.time_s))
        if self._onsets.is_sudden(step.movers.change):
            self._waiting = step
            return pairs
        return [*pairs, self._pass(step, shot.time_s)]

    def _resumed(self, last: Shot | None, shot: Shot) -> FramePair:
        self._onsets = Onsets()
        if last and shot.time_s - last.time_s <= LONGEST_BRIDGE_S:
            return self._pass(self._step(last, shot), shot.time_s, is_measured=False)
        self._passed = shot
        return FramePair(
            shot.time_s, shot.time_s, 0.0, None, shot.pyramid, None, self._aligner.background, shot.placement
        )

    def _step(self, last: Shot, shot: Shot) -> Step:
        before, after = last.pyramid, shot.pyramid
        is_relit = light.has_changed(before, after)
        table = light.relighting(before, after) if is_relit else None
        before = before if table is None else light.relit(before, table)
        background = self._aligner.background
        change, movers = self._movers(last, shot, before, after)
        if distance(shot.pose, last.pose) <= STEADY:
            self._weather.check(shot.time_s, before, after, background.pyramid, movers.change)
        if clutter := self._weather.clutter_at(shot.time_s):
            before, after = (self._weather.cleared(shot.time_s, own, background.picture) for own in (before, after))
            movers = self._movers(last, shot, before, after)[1]._replace(clutter=clutter)
        return Step(last.time_s, shot, before, after, is_relit, table, change, movers)

    def _movers(self, last: Shot, shot: Shot, before: Pyramid, after: Pyramid) -> tuple[ndarray, Movers]:
        """Each cell's change, and which of it is a body's."""
        change = moving = bodies.change_between(before[0], after[0])
        if shot.pose is not last.pose:
            moving = bodies.without_captions(moving, last.raw, shot.raw)
        moving = self._tampering.without_cover(moving)
        return change, bodies.find_movers(
            before[0], after[0], self._aligner.background.picture, moving, self._tampering.sharpness
        )

    def _pass(self, step: Step, known_s: float, is_measured: bool = True) -> FramePair:
        shot, background, step_s = step.shot, self._aligner.background, step.shot.time_s - step.start_s
        self._passed = shot
        if step.is_relit:
            self._log.add_condition("light_change", step.start_s, shot.time_s)
        if step.table is not None:
            background.replace(light.relit((background.picture,), step.table)[0])
        if is_measured:
            self._onsets.note(step.movers.change)
            background.learn(shot.pyramid[0], step.change, step_s, self._tampering.cover)
        movers = step.movers if is_measured else None
        if step.movers.clutter and step.movers.clutter != UNNAMED:
            self._log.add_condition(step.movers.clutter, step.start_s, shot.time_s)
        return FramePair(shot.time_s, known_s, step_s, step.before, step.after, movers, background, shot.placement)
