"""From shots to the pairs that a detector gets: across torn frames, cuts, skips and short blind spells."""

import numpy as np

from anom.picture.alignment import Shot
from anom.picture.glitches import Onsets
from anom.picture.pairs import LONGEST_BRIDGE_S, UNNAMED, FramePair, Movers
from anom.picture.scene import Scene, Step
from anom.sources.log import SourceLog


class Bridge:
    """A sudden frame waits for the next, which tells whether it was sound. So a shot may give no pair, or two."""

    def __init__(self, log: SourceLog, scene: Scene) -> None:
        self._log, self.scene, self._onsets = log, scene, Onsets()
        self._passed: Shot | None = None
        self._waiting: Step | None = None

    def pairs_for(self, shot: Shot, is_broken: bool) -> list[FramePair]:
        """If it `is_broken`, a gap or a blind spell lies before the shot."""
        passed, waiting, self._waiting = self._passed, self._waiting, None
        if passed is None or is_broken:
            return [self._begin(passed, shot)]
        if waiting is None:
            return self._offer(self.scene.compare(passed, shot))
        onsets, change = self._onsets, waiting.movers.change
        is_sudden = onsets.is_sudden(change)
        if is_sudden:
            across = self.scene.compare(passed, shot)
            if onsets.was_torn(change, across.movers.change):
                self._log.torn_frames += 1
                return [self._pass(across, shot.time_s)]
            if not onsets.has_gone_on(change, across.movers.change):
                waiting = waiting._replace(movers=waiting.movers._replace(clutter=waiting.movers.clutter or UNNAMED))
        step = self.scene.compare(waiting.second, shot)
        is_skip = onsets.is_surge(change, waiting.length_s) and onsets.was_skip(step.movers.change, step.length_s)
        if is_skip or (is_sudden and onsets.was_cut(change, step.movers.change, waiting.length_s / step.length_s)):
            self._log.lost_frames += is_skip
            nothing = Movers(np.zeros_like(change), np.zeros_like(change), UNNAMED)
            unmeasured, self._onsets = self._pass(waiting._replace(movers=nothing), shot.time_s), Onsets()
            return [unmeasured, self._pass(step, shot.time_s)]
        return [self._pass(waiting, shot.time_s), *self._offer(step)]

    def _offer(self, step: Step) -> list[FramePair]:
        change = step.movers.change
        if self._onsets.is_sudden(change) or self._onsets.is_surge(change, step.length_s):
            self._waiting = step
            return []
        return [self._pass(step, step.second.time_s)]

    def _begin(self, passed: Shot | None, shot: Shot) -> FramePair:
        self._onsets = Onsets()
        if passed and shot.time_s - passed.time_s <= LONGEST_BRIDGE_S:
            return self._pass(self.scene.compare(passed, shot), shot.time_s, is_unbroken=False)
        self._passed = shot
        times, scene = (shot.time_s, shot.time_s, 0.0), self.scene
        return FramePair(*times, None, shot.pyramid, None, scene.background, shot.placement, scene.sizes)

    def _pass(self, step: Step, known_s: float, is_unbroken: bool = True) -> FramePair:
        self.scene.accept(step, is_unbroken)
        if is_unbroken:
            self._onsets.note(step.movers.change, step.length_s, step.is_shaken)
        self._passed, movers = step.second, step.movers if is_unbroken else None
        times, scene = (step.second.time_s, known_s, step.length_s), self.scene
        return FramePair(*times, step.before, step.after, movers, scene.background, step.second.placement, scene.sizes)
