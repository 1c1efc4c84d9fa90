"""Someone who moves where hardly anyone went in training."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common.arrays import require_shape
from anom.crowd.channels.base import Crowd, CrowdChannel, Finding, Moment, Verdict, too_few
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed

QUIET_SHARE = 0.1  # of the usual visits, at which a place is neither used nor shunned
PLAIN_TRAVEL = 0.85  # see `Observed.travel`, for someone who walks where people are seldom seen
UNSEEN_S = 0.001  # what a place that training never saw counts for


@dataclass(frozen=True)
class Intrusion(CrowdChannel):
    kind = "intrusion"
    title = "people where nobody goes"
    prior = Prior(share=0.5, scale=0.33, floor=0.5)
    brings = "counter_flow", "unusual"
    span_s = 1.2
    spoils_training = False  # a path that is used at all is not forbidden

    rarity: ndarray  # (rows, columns): how much less a bin is visited than those where people usually are, in nats

    def check(self, model: CrowdModel) -> None:
        require_shape(self.rarity, *model.maps.shape)

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        visits = model.maps.traffic.sum((2, 3))
        usual = (visits**2).sum() / max(visits.sum(), 1e-9)
        return cls(np.log((QUIET_SHARE * usual + UNSEEN_S) / (visits + UNSEEN_S)))

    def shortfall(self, model: CrowdModel, needed: float) -> str | None:
        return None if PLAIN_TRAVEL * self.rarity.max() >= needed else too_few(model, "where people do not go")

    def measure(self, crowd: Crowd) -> Finding:
        return Finding.of_worst(crowd, crowd.travel * self.rarity[crowd.bins.place])

    def explain(self, moment: Moment) -> Verdict:
        blamed = moment.most_blamed(among=moment.nearby)
        reason = f"someone moved {moment.way(blamed)} {moment.where}, where hardly anyone went in {moment.training}"
        return Verdict(self.kind, blamed, reason)
