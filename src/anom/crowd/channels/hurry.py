"""The explanation that `fast_mover` and `running` share: their evidence overlaps, so the number of people decides."""

import numpy as np

from anom.crowd.channels.base import Moment, Verdict

HURRIED_PACE = 1.5  # times the usual speed
LEAST_WEIGHT = 0.4  # of a cuboid that counts as someone
PLAIN_OTHERS, PLAIN_SHARE = 2, 0.4  # cuboids away from the worst that hurry, and their share, in a plain panic
TOGETHER = 0.7  # the length of their summed velocity over their summed speeds


def explain_hurry(moment: Moment, is_jostling: bool) -> Verdict:
    """If the scene `is_jostling`, one other person in a hurry makes it "people". Else it must be plain."""
    halfway = (1 + moment.pace[moment.worst]) / 2
    hurrying = (moment.pace > min(halfway, HURRIED_PACE)) & (moment.weight > LEAST_WEIGHT)
    others = moment.weight[hurrying & ~moment.nearby]
    is_plain = len(others) >= PLAIN_OTHERS and bool(others.sum() >= PLAIN_SHARE * moment.weight[~moment.nearby].sum())
    many = is_plain or (is_jostling and len(others) > 0)
    blamed = moment.with_worst(hurrying if many else hurrying & moment.nearby)
    way, speed = moment.way(blamed), f"{moment.pace[blamed].max():.1f} times the usual speed"
    if not many:
        return Verdict("fast_mover", blamed, f"something moved {way} {moment.where} at {speed} there")
    velocities = moment.velocity[blamed]
    together = np.hypot(*velocities.sum(0)) > TOGETHER * np.hypot(*velocities.T).sum()
    action = f"ran {way}" if together else "scattered"
    reason = f"people {action} at up to {speed}, fastest {moment.where}"
    return Verdict("running", blamed, reason, "fast_mover", is_plain)
