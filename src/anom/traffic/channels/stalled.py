"""Standing where and when traffic keeps moving."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.alarms.evidence import DURATION
from anom.common.arrays import require_shape, weighted_quantile
from anom.traffic.channels.base import (
    PLAIN_QUANTILE,
    Blame,
    Offender,
    VehicleChannel,
    Verdict,
    main_support,
    passing,
    support_by_cell,
    too_few,
)
from anom.traffic.channels.queues import Queues
from anom.traffic.channels.situation import LONGEST_SPAN_S, Situation
from anom.traffic.model import TrafficModel
from anom.traffic.usage import SUPPORT_SIGMA, counted_passes
from anom.traffic.words.moments import Moments

STOPPING_SHARE = 0.05  # of the vehicles that pass a place, that stop there if it is a place to wait
ANY_PHASE = 0.1  # added to a stop's lift, since queues outlast their phase
PRIOR_STOPS, PRIOR_PASSING = 0.1, 1.0  # vehicles added to those that stopped, and to those that passed
MOST_CREDIT = 0.5  # nats a second, for waiting where others do
QUEUED_SHARE = 0.3  # of a vehicle's value, that one ahead of it needs to take the blame
ONCOMING_COSINE = -0.5
ARRIVAL_S, LEAST_ARRIVAL = 45.0, 4.0  # the way that a vehicle came is that of its last so many cells, within this time


@dataclass(frozen=True)
class Stalled(VehicleChannel):
    kind = "stalled"
    title = "stalled vehicles"
    prior = Prior(share=1, scale=3.5, floor=5.0)
    span_s = LONGEST_SPAN_S

    expected_stops: ndarray  # that a place to wait would have had, given its traffic
    stops: ndarray  # (n_cells, arrivals): those seen, that count for a vehicle which came each way; see `_arrivals`

    def check(self, model: TrafficModel) -> None:
        require_shape(self.expected_stops, model.grid.n_words)
        require_shape(self.stops, len(model.usage.paces), model.grid.n_headings + 1)
        if self.expected_stops.min() <= 0 or self.stops.min() < 0:
            raise ValueError("the stops are out of range")

    @classmethod
    def learn(cls, model: TrafficModel, moments: Moments) -> Self:
        grid, word, arrival = model.grid, moments.tokens.word, _arrivals(moments)
        facing = np.where(arrival < grid.n_headings, arrival, support_by_cell(model).argmax(1)[grid.cell_of(word)])
        counts = np.zeros((grid.n_words, grid.n_headings))
        np.add.at(counts, (word, facing), counted_passes(moments))
        seen = grid.smoothed(counts, SUPPORT_SIGMA).reshape(-1, grid.words_per_cell, grid.n_headings)[:, -1]
        # A queue makes no place to wait for those who pass it the other way.
        angles = 2 * np.pi * np.arange(grid.n_headings) / grid.n_headings
        stops = np.column_stack([seen @ (np.cos(angles[:, None] - angles) > ONCOMING_COSINE), seen.sum(1)])
        return cls(STOPPING_SHARE * (passing(model).ravel() + PRIOR_PASSING), stops)

    def shortfall(self, model: TrafficModel, needed: float) -> str | None:
        odds = model.grid.by_heading(np.log(self.expected_stops / PRIOR_STOPS))
        plain = weighted_quantile(odds, main_support(model), PLAIN_QUANTILE)
        return None if plain * self.span_s >= needed else too_few(model, "where traffic waits")

    def surprise(self, situation: Situation) -> ndarray:
        """log(expected stops / stops seen there in this phase)"""
        seen = self.stops[situation.model.grid.cell_of(situation.word), _arrivals(situation.moments)]
        stops = seen * (situation.lift + ANY_PHASE) + PRIOR_STOPS
        return (
            situation.tokens.standing * situation.drives * np.log(self.expected_stops[situation.word] / stops)
        ).clip(-MOST_CREDIT)

    def measure(self, situation: Situation) -> ndarray:
        return super().measure(situation) * situation.tokens.standing[situation.moments.last]

    def lasting(self, situation: Situation) -> ndarray:
        return ~situation.tokens.travelling[situation.moments.last]

    def blame(self, situation: Situation, values: ndarray, moment: int) -> Blame:
        """Those who wait behind a stalled vehicle look stalled too. The head of the queue is at fault."""
        second = situation.moments.second
        queue, is_odd = Queues(situation, second[moment]), values >= max(QUEUED_SHARE * values[moment], 1e-9)
        *_, head = moment, *(other for other in queue.ahead_of(moment) if is_odd[other])
        return Blame(head, queue.behind(head), np.flatnonzero(is_odd & (second == second[moment])).tolist())

    def explain(self, situation: Situation, moment: int, offender: Offender) -> Verdict:
        reason = f"stood for {DURATION} where and when traffic keeps moving"
        return Verdict(self.kind, reason, offender.usual_flow(), offender.stood_since_s)


def _arrivals(moments: Moments) -> ndarray:
    """For each token, the heading by which its vehicle came there, or the one after the last if that is unknown.

    Only the last stretch counts: before it the vehicle may have turned, or its track have been another's.
    """
    grid, position = moments.tokens.grid, moments.tokens.motion.position[moments.last]
    trails = moments.trails(ARRIVAL_S)
    is_far = (np.abs(position[:, None] - position[trails]) >= LEAST_ARRIVAL * grid.cell) & (trails >= 0)
    way = position - position[trails[np.arange(len(trails)), is_far.argmax(1)]]
    arrival = np.where(is_far.any(1), grid.heading_along(way), grid.n_headings)
    return arrival[moments.of_token]
