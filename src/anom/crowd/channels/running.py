"""People who are fast and jostle at once. A bicycle is only the first, and a knot of talkers only the second."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from anom.alarms.channel import Prior
from anom.common.phrases import seen_in
from anom.crowd.channels.base import Crowd, Finding
from anom.crowd.channels.hurry import BRISK_PACE, explain_hurry
from anom.crowd.channels.moving import Moment, MoverChannel, Verdict
from anom.crowd.flow_maps import at_cuboids
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed

LEAST_USUAL_FORCE = 0.1  # per second
JOSTLED_BLAME = 0.01  # of one who is pushed about, but does not run
PLAIN_PANIC = 3.0  # the value when the usual crowd runs at three times its pace


@dataclass(frozen=True)
class Running(MoverChannel):
    kind = "running"
    title = "panics"
    prior = Prior(share=4, scale=0.07, floor=0.5, wariness=4, linger_s=20)
    brings = "fast_mover", "counter_flow", "intrusion", "odd_shape", "jam"
    fills_scene = True
    may_be_permitted = False
    span_s = 0.2

    usual_force: float  # interaction force over the usual speed

    def check(self, model: CrowdModel) -> None:
        if self.usual_force <= 0:
            raise ValueError("the usual force is not positive")

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        usual_speed = at_cuboids(model.maps.overall_speed, seen)
        return cls(max(float(np.average(seen.force / usual_speed, weights=seen.weight)), LEAST_USUAL_FORCE))

    def shortfall(self, model: CrowdModel, needed: float) -> str | None:
        return None if needed <= PLAIN_PANIC else f"{seen_in(model)} is too little, or too lively, to tell one from it"

    def measure(self, crowd: Crowd) -> Finding:
        """sqrt(sum(pace ** 2 * force / usual force) / (movers + usual movers))"""
        seen = crowd.seen
        hurry = seen.weight * crowd.pace**2 * seen.force / (crowd.usual_speed * self.usual_force)
        blame = hurry * np.where(crowd.pace > BRISK_PACE, 1, JOSTLED_BLAME)
        return Finding(np.sqrt(seen.total(hurry) / (crowd.movers + crowd.model.maps.usual_movers)), blame)

    def explain(self, moment: Moment) -> Verdict:
        return explain_hurry(moment, is_jostling=True)
