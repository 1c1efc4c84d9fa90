"""One thing that moves much faster than is usual at its place."""

from dataclasses import dataclass

import numpy as np

from anom.alarms.channel import Prior
from anom.common.phrases import seen_in
from anom.crowd.channels.base import Crowd, Finding
from anom.crowd.channels.hurry import explain_hurry
from anom.crowd.channels.moving import Moment, MoverChannel, Verdict
from anom.crowd.model import CrowdModel

MEMORY_S, DOUBT_S = 0.6, 0.2  # see `Trails.mean`
CUT_WEIGHT = 0.3  # of a cuboid at the picture's edge, where flow is unsound
PLAIN_PACE = 3.0  # of a bicycle among walkers


@dataclass(frozen=True)
class FastMover(MoverChannel):
    kind = "fast_mover"
    title = "bicycles and runners"
    prior = Prior(share=4, scale=0.06, floor=1.1, wariness=4, odd_share=0.05, linger_s=40)
    brings = "counter_flow", "intrusion", "odd_shape"
    proof_s, telling = 0.55, 1.25

    def shortfall(self, model: CrowdModel, needed: float) -> str | None:
        if needed <= PLAIN_PACE:
            return None
        return f"speeds vary so much in {seen_in(model)} that only {needed:.1f} times the usual one is an event"

    def measure(self, crowd: Crowd) -> Finding:
        """The highest pace, or speed over the usual speed there, of a trail's mean velocity. What sways has none."""
        seen = crowd.seen
        paces = seen.velocity / (seen.body * crowd.usual_speed)[:, None]
        mean, seconds = crowd.trails.mean(
            self.kind, paces, seen.weight**2 * np.where(seen.is_cut, CUT_WEIGHT, 1), MEMORY_S, 1e-9
        )
        pace = np.hypot(mean[:, 0], seen.stretch * mean[:, 1])
        return Finding.of_worst(crowd, 1 + (pace - 1) * seconds / (seconds + DOUBT_S))

    def explain(self, moment: Moment) -> Verdict:
        return explain_hurry(moment, is_jostling=False)
