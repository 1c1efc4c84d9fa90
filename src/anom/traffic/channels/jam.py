"""A road that is much slower than is usual there."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common.arrays import run_ends, weighted_quantile
from anom.common.phrases import seen_in
from anom.traffic.channels.base import PLAIN_QUANTILE, Offender, VehicleChannel, Verdict, main_support, support_by_cell
from anom.traffic.channels.situation import Situation
from anom.traffic.model import TrafficModel
from anom.traffic.words.moments import Moments

SLOW, SLOWEST = 0.5, 0.25  # of a place's usual pace
FLOW_SIGMA, FLOW_POWER = 1.5, 3  # cells; and how sharply a place where traffic is sometimes slow is discounted
PRIOR_S = 1.0  # of slow traffic that every place is given
PLAIN_VEHICLES = 15  # in a jam
ASSUMED_S = 12.0  # vehicle-seconds at the usual pace on every road, so that a tractor or two are no jam


@dataclass(frozen=True)
class Jam(VehicleChannel):
    kind = "jam"
    title = "jams"
    prior = Prior(share=0.5, scale=0.025, floor=0.3)
    brings = "stalled", "collision", "off_route", "wrong_phase"
    fills_scene = True
    span_s = 3.0

    flowing: ndarray  # 0 to 1: how surely traffic keeps its pace at each word's place

    @classmethod
    def learn(cls, model: TrafficModel, moments: Moments) -> Self:
        grid, tokens = model.grid, moments.tokens
        is_slow = tokens.pace < SLOW * model.usage.paces[grid.cell_of(tokens.word)]
        seconds = np.column_stack(
            [np.bincount(tokens.word, moments.token_s * own, grid.n_words) for own in (~is_slow, 1)]
        )
        free_s, all_s = grid.smoothed(seconds, FLOW_SIGMA, turn=1e-3).reshape(-1, grid.words_per_cell, 2).sum(1).T
        return cls(np.repeat((free_s / (all_s + PRIOR_S)) ** FLOW_POWER, grid.words_per_cell))

    def shortfall(self, model: TrafficModel, needed: float) -> str | None:
        plain = weighted_quantile(model.grid.by_heading(self.flowing), main_support(model), PLAIN_QUANTILE)
        seconds = PLAIN_VEHICLES * self.span_s * plain
        if -np.log(SLOWEST) * seconds / (seconds + ASSUMED_S) >= needed:
            return None
        return f"traffic is often slow nearly everywhere in {seen_in(model)}"

    def surprise(self, situation: Situation) -> ndarray:
        """log(usual pace / pace)"""
        return -np.log(situation.local_pace.clip(SLOWEST, 1))

    def measure(self, situation: Situation) -> ndarray:
        """The mean surprise of a road's moving vehicles over the span, given to its slowest. A road is a heading.

        Those that stand do not count, or the queue behind a stall would be a jam.
        """
        tokens, moments, grid = situation.tokens, situation.moments, situation.model.grid
        weight = moments.token_s * self.flowing[situation.word] * ~tokens.standing * situation.drives
        own = np.column_stack(
            [np.bincount(moments.of_token, x, len(moments)) for x in (weight * self.surprise(situation), weight)]
        )
        road = support_by_cell(situation.model).argmax(1)[grid.cell_of(situation.word[moments.last])]
        order = np.lexsort((own[:, 0], moments.second, road))
        key = road[order] * (np.ptp(moments.second) + 2 * self.span_s if len(moments) else 0) + moments.second[order]
        slowest = np.flatnonzero(run_ends(key))
        sums = np.vstack([[0, 0], np.cumsum(own[order], 0)])
        slowness, seconds = (sums[slowest + 1] - sums[np.searchsorted(key, key[slowest] - self.span_s, "right")]).T
        values = np.zeros(len(moments))
        values[order[slowest]] = slowness / (seconds + ASSUMED_S)
        return values

    def lasting(self, situation: Situation) -> ndarray:
        return situation.tokens.standing[situation.moments.last]

    def explain(self, situation: Situation, moment: int, offender: Offender) -> Verdict:
        tokens, moments = situation.tokens, situation.moments
        now = moments.last[moments.second == moments.second[moment]]
        heading = offender.heading if tokens.travelling[offender.path[0]] else offender.usual_heading()
        alike = now[(tokens.motion.velocity[now] * heading.conjugate()).real >= 0]
        pace = np.median(situation.local_pace[np.append(alike, moments.last[moment])])
        reason = f"traffic going {offender.way(heading)} slowed to {pace:.0%} of its usual speed there"
        return Verdict(self.kind, reason, offender.usual_flow(heading), offender.earliest_within(self.span_s))
