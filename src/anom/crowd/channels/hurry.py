"""The explanation that `fast_mover` and `running` share: their evidence overlaps, so the number of people decides."""

import numpy as np

from anom.crowd.channels.base import Moment, Verdict

HURRIED_PACE = 1.5  # times the usual speed
LEAST_WEIGHT = 0.4  # of a cuboid that counts as someone
LEAST_OTHERS = 2  # hurrying cuboids away from the worst, for it to be "people"
PLAIN_SHARE = 0.4  # of all who move away from the worst, for it to be plainly more than a cart or a few bicycles
TOGETHER = 0.7  # the length of their summed velocity over their summed speeds


def explain_hurry(moment: Moment) -> Verdict:
    halfway = (1 + moment.pace[moment.worst]) / 2
    hurrying = (moment.pace > min(halfway, HURRIED_PACE)) & (moment.weight > LEAST_WEIGHT)
    many = np.count_nonzero(hurrying & ~moment.nearby) >= LEAST_OTHERS
    blamed = moment.with_worst(hurrying if many else hurrying & moment.nearby)
    way, speed = moment.way(blamed), f"{moment.pace[blamed].max():.1f} times the usual speed"
    if not many:
        return Verdict("fast_mover", blamed, f"something moved {way} {moment.where} at {speed} there")
    velocities = moment.velocity[blamed]
    together = np.hypot(*velocities.sum(0)) > TOGETHER * np.hypot(*velocities.T).sum()
    action = f"ran {way}" if together else "scattered"
    is_plain = moment.weight[hurrying & ~moment.nearby].sum() >= PLAIN_SHARE * moment.weight[~moment.nearby].sum()
    reason = f"people {action} at up to {speed}, fastest {moment.where}"
    return Verdict("running", blamed, reason, "fast_mover", bool(is_plain))
