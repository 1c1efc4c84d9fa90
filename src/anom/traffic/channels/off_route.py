"""Driving off every known route."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.traffic.channels.base import (
    UNSEEN,
    USED_SHARE,
    Offender,
    VehicleChannel,
    Verdict,
    moving_support,
    too_few,
    usual_support,
)
from anom.traffic.channels.situation import Situation
from anom.traffic.model import TrafficModel
from anom.traffic.words.moments import Moments

MOST_CREDIT = 0.5  # nats a second, for driving on a route


@dataclass(frozen=True)
class OffRoute(VehicleChannel):
    kind = "off_route"
    title = "driving off the road"
    prior = Prior(share=0.5, scale=0.5, floor=1.0)
    span_s = 2.0

    rarity: ndarray  # log(vehicles that a permitted movement would have had / vehicles seen)

    @classmethod
    def learn(cls, model: TrafficModel, moments: Moments) -> Self:
        seen = moving_support(model)
        rarity = np.log((USED_SHARE * usual_support(seen) + UNSEEN) / (seen + UNSEEN))
        return cls(model.grid.by_word(rarity))

    def shortfall(self, model: TrafficModel, needed: float) -> str | None:
        return None if self.rarity.max() * self.span_s >= needed else too_few(model, "where the routes are")

    def surprise(self, situation: Situation) -> ndarray:
        return situation.driving * self.rarity[situation.word].clip(-MOST_CREDIT)

    def explain(self, situation: Situation, moment: int, offender: Offender) -> Verdict:
        reason = f"moved {offender.way()} off every route seen in {offender.training}"
        return Verdict(self.kind, reason, offender.usual_flow(), offender.earliest_within(), is_only_new=True)
