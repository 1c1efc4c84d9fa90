"""Two vehicles that meet, stop abruptly and stay."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from numpy import ndarray
from scipy.spatial import cKDTree

from anom.alarms.channel import Prior
from anom.alarms.evidence import DURATION
from anom.common.arrays import as_pairs, ramp, take_or
from anom.traffic.channels.base import Offender, VehicleChannel, Verdict
from anom.traffic.channels.situation import Situation
from anom.traffic.channels.stalled import Stalled
from anom.traffic.model import TrafficModel
from anom.traffic.tracking.points import TICKS_PER_S

RECENT_S = 10.0  # within which both must have stopped
BRAKING_POINTS = 4  # before a stop, in which its speed is taken: 0.8 s
ABRUPT_PACES = 0.45, 0.7  # lost in that time by the faster, over which braking becomes a crash
LEAST_PACE = 0.2  # of the slower: one that already stood is the head of a queue
TOGETHER_S, TOUCHING = 0.7, 4.5  # between their stops, and cells between their feet
LEAST_CLOSING = 0.3  # of the faster's way: the two ends of a bus, tracked apart, move as one


class Stops(NamedTuple):
    """The moments of vehicles that have lately come to stand."""

    moment: ndarray
    time_s: ndarray  # at which each stopped
    lost_pace: ndarray
    approach: ndarray  # the way each came while braking

    @classmethod
    def of(cls, situation: Situation) -> "Stops":
        tokens, moments = situation.tokens, situation.moments
        slow = ~tokens.travelling
        is_recent = moments.trailing(tokens.pace > LEAST_PACE, RECENT_S) > 0
        moment = np.flatnonzero(tokens.standing[moments.last] & is_recent & situation.drives[moments.last])
        trails = moments.token_trails(moments.last[moment], RECENT_S + 1, int((RECENT_S + 1) * TICKS_PER_S))
        n_stood = np.logical_and.accumulate(take_or(slow, trails, False), 1).sum(1)
        rows = np.arange(len(moment))[:, None]
        braking = trails[rows, np.minimum(n_stood[:, None] + np.arange(BRAKING_POINTS), trails.shape[1] - 1)]
        stopped = trails[rows[:, 0], n_stood - 1]
        lost_pace = take_or(tokens.pace, braking, 0).max(1, initial=0)
        return cls(moment, tokens.motion.time_s[stopped], lost_pace, take_or(tokens.motion.velocity, braking, 0).sum(1))


def _crashes(situation: Situation) -> tuple[ndarray, ndarray]:
    """(n, 2): the moments of pairs that stopped side by side at once, the faster first; and how abruptly, 0 to 1."""
    stops, moments, tokens = Stops.of(situation), situation.moments, situation.tokens
    places = as_pairs(tokens.motion.position[moments.last[stops.moment]]) / tokens.grid.cell
    seconds = (moments.second[stops.moment] - moments.second.min(initial=0)) * 2 * TOUCHING
    pairs = cKDTree(np.column_stack([places, seconds])).query_pairs(TOUCHING, output_type="ndarray")
    pairs = np.take_along_axis(pairs, np.argsort(-stops.lost_pace[pairs], 1), 1)
    faster, slower = stops.lost_pace[pairs].T
    is_together = (np.ptp(stops.time_s[pairs], axis=1) <= TOGETHER_S) & (slower >= LEAST_PACE)
    first, second = stops.approach[pairs].T
    have_met = is_together & (abs(first - second) >= LEAST_CLOSING * abs(first))
    return stops.moment[pairs[have_met]], ramp(faster[have_met], *ABRUPT_PACES)


@dataclass(frozen=True)
class Collision(VehicleChannel):
    kind = "collision"
    title = "collisions"
    prior = Prior(share=0.25, scale=0.6, floor=2.0)
    brings = "stalled", "wrong_phase", "off_route", "forbidden_turn"
    may_be_permitted = False
    span_s = 6.0

    def shortfall(self, model: TrafficModel, needed: float) -> str | None:
        stalled = model.channels[Stalled.kind]
        return stalled.shortfall(model, needed * Stalled.span_s / self.span_s)

    def surprise(self, situation: Situation) -> ndarray:
        """A stall's: two that brake hard side by side at a red light have not crashed."""
        return cast(Stalled, situation.model.channels[Stalled.kind]).surprise(situation)

    def measure(self, situation: Situation) -> ndarray:
        """The lesser of a pair's surprises, times how abruptly they stopped. It is given to the faster."""
        (pairs, abruptness), values = _crashes(situation), np.zeros(len(situation.moments))
        if len(pairs):
            np.maximum.at(values, pairs[:, 0], abruptness * super().measure(situation)[pairs].min(1))
        return values

    def lasting(self, situation: Situation) -> ndarray:
        return ~situation.tokens.travelling[situation.moments.last]

    def explain(self, situation: Situation, moment: int, offender: Offender) -> Verdict:
        pairs, abruptness = _crashes(situation)
        own = np.flatnonzero(pairs[:, 0] == moment)
        others = [Offender.at(situation, int(pairs[own[abruptness[own].argmax()], 1]))] if len(own) else []
        ways = " and one going ".join(each.way(each.last_heading) for each in (offender, *others))
        reason = f"a vehicle going {ways} met, stopped abruptly, and stood for {DURATION}"
        paths = [as_pairs(situation.tokens.motion.position[other.path[::-1]]) for other in others]
        return Verdict(self.kind, reason, paths, offender.stood_since_s, tuple(others))
