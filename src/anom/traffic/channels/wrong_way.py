"""Driving against the flow."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common.arrays import weighted_quantile
from anom.traffic.channels.base import (
    UNSEEN,
    Offender,
    VehicleChannel,
    Verdict,
    main_support,
    moving_support,
    too_few,
)
from anom.traffic.channels.situation import Situation
from anom.traffic.model import TrafficModel
from anom.traffic.words.moments import Moments

MOST_CREDIT = 1.0  # nats a second, for driving with the flow
BUSIEST_QUANTILE = 0.9  # of the places that traffic uses: a wrong-way driver passes through many
WIDE_SIGMA = 2.5  # cells: a few vehicles leave gaps between their paths, but show that the whole road is one-way
TWO_WAY = 0.5  # nats
SHORTEST_DRIVE_S = 3.0  # that an offence counts for, however soon traffic is out of view
LONG_DRIVE_QUANTILE, BRIEFEST_S = 0.9, 0.4  # of the time for which vehicles have been seen to drive, and its least
PLAIN_SHARE = 0.5  # of the scene, that a plain offender drives through


@dataclass(frozen=True)
class WrongWay(VehicleChannel):
    kind = "wrong_way"
    title = "wrong-way drivers"
    prior = Prior(share=1.5, scale=0.45, floor=2.0)
    brings = "wrong_phase", "off_route", "forbidden_turn"
    piles_up = True
    span_s = 10.0

    odds: ndarray  # log(vehicles the other way / vehicles this way), for a second

    @classmethod
    def learn(cls, model: TrafficModel, moments: Moments) -> Self:
        grid = model.grid
        wide = (
            grid.by_heading(grid.smoothed(model.usage.support, WIDE_SIGMA, turn=1e-3)) / np.sqrt(2 * np.pi) / WIDE_SIGMA
        )
        odds = np.maximum(_odds(moving_support(model)), _odds(wide))
        # Where traffic is gone sooner than that, each second of it must count for more.
        driven_s = np.quantile(moments.trailing(moments.tokens.travelling, cls.span_s), LONG_DRIVE_QUANTILE)
        brevity = SHORTEST_DRIVE_S / np.clip(min(driven_s, grid.crossing_s), BRIEFEST_S, SHORTEST_DRIVE_S)
        return cls(model.grid.by_word(brevity * odds))

    def shortfall(self, model: TrafficModel, needed: float) -> str | None:
        reversed_odds = np.roll(model.grid.by_heading(self.odds), model.grid.n_headings // 2, -1)
        plain = weighted_quantile(reversed_odds, main_support(model), BUSIEST_QUANTILE)
        if plain * np.clip(PLAIN_SHARE * model.grid.crossing_s, SHORTEST_DRIVE_S, self.span_s) >= needed:
            return None
        return "traffic runs both ways nearly everywhere" if plain < TWO_WAY else too_few(model, "which way it runs")

    def surprise(self, situation: Situation) -> ndarray:
        return situation.drives * situation.driving * situation.haste * self.odds[situation.word].clip(-MOST_CREDIT)

    def measure(self, situation: Situation) -> ndarray:
        """Over the whole stretch against the flow: many cut a corner, and only an offender goes on."""
        return situation.moments.worst_stretch(self.surprise(situation), self.span_s)

    def explain(self, situation: Situation, moment: int, offender: Offender) -> Verdict:
        reason = f"drove {offender.way()} where traffic runs {offender.way(-offender.heading)}"
        recent = offender.path[offender.times_s > offender.times_s[0] - self.span_s]
        began = (self.surprise(situation) * situation.moments.token_s)[recent].cumsum().argmax()
        return Verdict(self.kind, reason, offender.usual_flow(-offender.heading), float(offender.times_s[began]))


def _odds(along: ndarray) -> ndarray:
    """From the vehicles by place and heading."""
    against = np.roll(along, along.shape[-1] // 2, -1)
    beside = np.maximum(np.roll(along, 1, -1), np.roll(along, -1, -1))  # a turn cut a little short
    return np.log((against + UNSEEN) / (along + beside + UNSEEN))
