"""One thing that moves much faster than is usual at its place."""

from dataclasses import dataclass

from anom.alarms.channel import Prior
from anom.crowd.channels.base import Crowd, CrowdChannel, Finding, Moment, Verdict
from anom.crowd.channels.hurry import explain_hurry


@dataclass(frozen=True)
class FastMover(CrowdChannel):
    kind = "fast_mover"
    prior = Prior(share=4, scale=0.06, floor=1.1)
    brings = "counter_flow", "intrusion", "unusual"
    span_s = 0.6

    def measure(self, crowd: Crowd) -> Finding:
        """The highest pace: speed over the usual speed there."""
        return Finding.of_worst(crowd, crowd.pace)

    def explain(self, moment: Moment) -> Verdict:
        return explain_hurry(moment)
