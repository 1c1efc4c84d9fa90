"""The picture stage: frames in, pairs of sound and steady frames out. Camera conditions go to the log."""

import math

from anom.picture.bridging import Bridge
from anom.picture.pairs import LONGEST_BRIDGE_S, FramePair
from anom.picture.reception import REPEAT, Reception
from anom.picture.scene import Scene
from anom.picture.view import View
from anom.sources.log import SourceLog
from anom.sources.video.frames import Frame

LEARN_EVERY_S, LEARN_SLOWING = 1.0, 50  # the view's; the interval grows by a second with every so many frames learnt


class PictureStage:
    """For one source. While `learning` it adds to the view, and with `any_view` it rejects none."""

    def __init__(self, log: SourceLog, view: View | None, learning: bool = False, any_view: bool = False) -> None:
        self.view, self._log, self._learning, self._any_view = view, log, learning, any_view
        self.blind: str | None = None  # the condition that keeps frames from the detector
        self._reception = Reception(log)
        self._bridge: Bridge | None = None
        self._seen_s = self._accounted_s = math.inf  # the last frame with a picture, and the last passed or blind
        self._learnt_s = -math.inf

    def push(self, frame: Frame) -> list[FramePair]:
        """The pairs that the frame completes: usually one."""
        if frame.fresh:
            self._accounted_s = frame.time_s
        fault = self._reception.fault(frame)
        if fault == REPEAT and not self.blind:
            return []
        if fault:
            return self._go_blind(self.blind if fault == REPEAT and self.blind else fault, frame.time_s)
        self.view = self.view or View.of(frame.pyramid)
        if self._bridge is None or not 0 < frame.time_s - self._seen_s <= LONGEST_BRIDGE_S:
            self._bridge = Bridge(self._log, Scene(self._log, self.view, frame, self._learning, self._any_view))
        scene, self._seen_s = self._bridge.scene, frame.time_s
        shot = scene.look_at(frame, self._reception.stirred)
        if scene.blind:
            return self._go_blind(scene.blind, frame.time_s)
        pairs, self.blind = self._bridge.pairs_for(shot, is_broken=frame.fresh or bool(self.blind)), None
        if pairs:
            self._accounted_s = pairs[-1].time_s
            if self._learning and scene.is_plain:
                self._learn_view(self.view, pairs[-1])
        return pairs

    def _go_blind(self, kind: str, time_s: float) -> list[FramePair]:
        self._log.add_condition(kind, min(self._accounted_s, time_s), time_s, blind=True)
        self.blind, self._accounted_s = kind, time_s
        return []

    def _learn_view(self, view: View, pair: FramePair) -> None:
        if abs(pair.time_s - self._learnt_s) >= LEARN_EVERY_S + view.n_matches / LEARN_SLOWING:
            self._learnt_s = pair.time_s
            view.learn(pair.after, pair.background.picture)
