"""A flow that slows to a crawl."""

from dataclasses import dataclass

import numpy as np

from anom.alarms.channel import Prior
from anom.common.phrases import seen_in
from anom.crowd.channels.base import Crowd, Finding
from anom.crowd.channels.moving import Moment, MoverChannel, Verdict
from anom.crowd.model import CrowdModel

ASSUMED_WALKERS = 0.2  # of the usual movers, counted at the usual pace, so that an empty scene is no jam
PLAIN_PACE = 0.3  # the mean, with those assumed, when the usual crowd slows to a crawl


@dataclass(frozen=True)
class Jam(MoverChannel):
    kind = "jam"
    title = "jams"
    prior = Prior(share=0.5, scale=0.08, floor=0.2)
    brings = "odd_shape", "loitering"
    fills_scene = True
    span_s = 3.0

    def shortfall(self, model: CrowdModel, needed: float) -> str | None:
        return None if needed <= -np.log(PLAIN_PACE) else f"people often stand or dawdle in {seen_in(model)}"

    def measure(self, crowd: Crowd) -> Finding:
        """-log(mean pace)"""
        seen, assumed = crowd.seen, ASSUMED_WALKERS * crowd.model.maps.usual_movers
        mean_pace = (seen.total(seen.weight * crowd.pace) + assumed) / (crowd.movers + assumed)
        return Finding(-np.log(mean_pace), seen.weight * np.maximum(1 - crowd.pace, 0))

    def explain(self, moment: Moment) -> Verdict:
        blamed = moment.most_blamed()
        reason = f"the flow slowed to {moment.pace[blamed].mean():.0%} of its usual speed, most of all {moment.where}"
        return Verdict(self.kind, blamed, reason)
