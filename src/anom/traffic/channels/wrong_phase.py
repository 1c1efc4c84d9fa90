"""A movement that is normal alone but not in this phase: a red-light run."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common import phrases
from anom.common.arrays import as_pairs, weighted_quantile
from anom.common.phrases import seen_in
from anom.traffic.channels.base import (
    HEADING_TOKENS,
    PLAIN_QUANTILE,
    Offender,
    VehicleChannel,
    Verdict,
)
from anom.traffic.channels.situation import Situation
from anom.traffic.model import TrafficModel
from anom.traffic.phases.model import FULL_CONFLICT
from anom.traffic.tracking.points import TICKS_PER_S

MOST_CREDIT = 0.3  # nats a second, for moving in one's own phase
WARM_UP_S, LEAST_INFORMED = 15.0, 0.3
MEANWHILE_S = 2  # before the offence, in which other vehicles count as crossing
CROSSING_PACE, CROSSING_ANGLE = 0.4, np.pi / 4  # and how far from a right angle
MOST_FLOWS, SHOWN_S = 2, 3.0  # vehicles that are shown crossing, and how much of their past
LEAST_CROSSING = 0.01  # the share of traffic that must be in full conflict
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
        crossing, drives = _crossing(situation, moment, offender), situation.drives[offender.path[0]]
        act = f"{'ran a red light' if drives else 'crossed against the lights'}, going {offender.way()}"
        if crossing:
            reason = f"{act} while traffic crossed {offender.way_of(crossing[0][:HEADING_TOKENS])}"
        else:
            reason = f"probably {act}: at this point in the cycle, that way stood still in {offender.training}"
        flows = [as_pairs(situation.tokens.motion.position[path[::-1]]) for path in crossing]
        return Verdict(self.kind, reason, flows, offender.earliest_within())


def _crossing(situation: Situation, moment: int, offender: Offender) -> list[ndarray]:
    """The latest tokens, latest first, of the nearest other vehicles that were crossing its way in the junction."""
    moments, motion = situation.moments, situation.tokens.motion
    ago_s = moments.second[moment] - moments.second
    last = moments.last[(ago_s >= 0) & (ago_s <= MEANWHILE_S)]
    turn = np.abs(np.angle(motion.velocity[last] * offender.heading.conjugate()))
    others = (np.abs(turn - np.pi / 2) < CROSSING_ANGLE) & (situation.tokens.pace[last] > CROSSING_PACE)
    others &= situation.crossing[last] > FULL_CONFLICT
    others &= moments.vehicles[last] != moments.vehicles[offender.path[0]]
    last = last[others][np.argsort(np.abs(motion.place[last[others]] - motion.place[offender.path[0]]), kind="stable")]
    one_each = np.sort(np.unique(moments.vehicles[last], return_index=True)[1])[:MOST_FLOWS]
    return [path[path >= 0] for path in moments.token_trails(last[one_each], SHOWN_S, int(SHOWN_S * TICKS_PER_S))]
