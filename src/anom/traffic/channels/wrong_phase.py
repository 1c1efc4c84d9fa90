"""A movement that is normal alone but not in this phase: a red-light run."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common import phrases
from anom.common.arrays import weighted_quantile
from anom.common.phrases import seen_in
from anom.traffic.channels.base import (
    PLAIN_QUANTILE,
    Offender,
    VehicleChannel,
    Verdict,
)
from anom.traffic.channels.situation import Situation
from anom.traffic.model import TrafficModel

MOST_CREDIT = 0.3  # nats a second, for moving in one's own phase
WARM_UP_S, LEAST_INFORMED = 15.0, 0.3
MEANWHILE_S = 2  # before the offence, in which other vehicles count as crossing
CROSSING_PACE, CROSSING_ANGLE = 0.4, np.pi / 4
MOST_FLOWS = 2  # shown
FULL_CONFLICT, LEAST_CROSSING = 0.5, 0.01  # see `Phases.conflict`; and the share of traffic that must have it
LEAST_CYCLES, ADVISED_CYCLES = 8, 10


@dataclass(frozen=True)
class WrongPhase(VehicleChannel):
    kind = "wrong_phase"
    title = "red-light runs"
    # An hour of real footage often holds a red-light run, so an odd peak in training is likelier one than not.
    prior = Prior(share=6, scale=0.4, floor=1.0, doubt=3.0)
    brings = ("off_route",)
    may_be_permitted = False
    span_s = 2.0

    def shortfall(self, model: TrafficModel, needed: float) -> str | None:
        phases = model.phases
        assert phases is not None
        crossers = model.usage.support * (phases.conflict > FULL_CONFLICT)
        if crossers.sum() < LEAST_CROSSING * model.usage.support.sum():
            return f"no flows were seen to cross in {seen_in(model)}"
        if phases.n_cycles < LEAST_CYCLES:
            return f"{phrases.counted(phases.n_cycles, 'cycle')} of the lights seen, about {ADVISED_CYCLES} needed"
        at_red = np.mean([-np.log(lifts.min(1)) for lifts in phases.lifts], axis=0) * phases.conflict
        if weighted_quantile(at_red, crossers, PLAIN_QUANTILE) * self.span_s >= needed:
            return None
        return f"crossing flows did not clearly take turns in {seen_in(model)}: there are no lights, or add footage"

    def surprise(self, situation: Situation) -> ndarray:
        """-log(the word's lift in the phase that the others show), where flows cross."""
        return situation.crossing * situation.haste * -np.log(situation.lift).clip(None, MOST_CREDIT)

    def measure(self, situation: Situation) -> ndarray:
        # At first the phase is a guess: its past is unseen, and video shows no queue until it moves.
        return super().measure(situation) * np.clip(situation.watched_s / WARM_UP_S, LEAST_INFORMED, 1)

    def explain(self, situation: Situation, moment: int, offender: Offender) -> Verdict:
        flows, way = _crossing_flows(situation, moment, offender), offender.way()
        if flows:
            route = situation.model.routes[flows[0]]
            other = offender.way(complex(*(route[-1] - route[0])))
            reason = f"moved {way} while traffic ran {other}; all but never seen together in {offender.training}"
        else:
            reason = f"moved {way} at a point in the cycle when this way was still in {offender.training}"
        return Verdict(self.kind, reason, flows, offender.earliest_within())


def _crossing_flows(situation: Situation, moment: int, offender: Offender) -> list[int]:
    """The categories of the nearest other vehicles that were on the move in another direction."""
    moments, motion = situation.moments, situation.tokens.motion
    ago_s = moments.second[moment] - moments.second
    meanwhile = np.flatnonzero((ago_s >= 0) & (ago_s <= MEANWHILE_S) & (situation.category >= 0))
    last = moments.last[meanwhile]
    others = np.abs(np.angle(motion.velocity[last] * offender.heading.conjugate())) > CROSSING_ANGLE
    others &= (situation.tokens.pace[last] > CROSSING_PACE) & ~np.isin(motion.track[last], motion.track[offender.path])
    nearest_first = np.argsort(np.abs(motion.place[last[others]] - motion.place[offender.path[0]]), kind="stable")
    categories = dict.fromkeys(situation.category[meanwhile[others][nearest_first]].tolist())
    return [index for index in categories if np.ptp(situation.model.routes[index], axis=0).any()][:MOST_FLOWS]
