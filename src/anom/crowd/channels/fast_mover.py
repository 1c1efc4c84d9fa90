"""One thing that moves much faster than is usual at its place."""

from dataclasses import dataclass

from anom.alarms.channel import Prior
from anom.common.phrases import seen_in
from anom.crowd.channels.base import Crowd, CrowdChannel, Finding, Moment, Verdict
from anom.crowd.channels.hurry import explain_hurry
from anom.crowd.model import CrowdModel

PLAIN_PACE = 3.0  # of a bicycle among walkers


@dataclass(frozen=True)
class FastMover(CrowdChannel):
    kind = "fast_mover"
    title = "bicycles, carts and runners"
    prior = Prior(share=4, scale=0.06, floor=1.1, wariness=4)
    brings = "counter_flow", "intrusion", "unusual"
    span_s, proof_s = 0.6, 0.55

    def shortfall(self, model: CrowdModel, needed: float) -> str | None:
        if needed <= PLAIN_PACE:
            return None
        return f"speeds vary so much in {seen_in(model)} that only {needed:.1f} times the usual one is an event"

    def measure(self, crowd: Crowd) -> Finding:
        """The highest pace: speed over the usual speed there."""
        return Finding.of_worst(crowd, crowd.pace)

    def explain(self, moment: Moment) -> Verdict:
        return explain_hurry(moment, is_jostling=False)
