"""The explanation that `fast_mover` and `running` share: their evidence overlaps, so the number of people decides."""

import numpy as np

from anom.crowd.channels.moving import HURRIED_PACE, Moment, Verdict

BRISK_PACE = 1.25  # times the usual speed, below which nobody is said to run
LEAST_WEIGHT = 0.4  # of a cuboid that counts as someone
PLAIN_OTHERS, PLAIN_SHARE = 2, 0.4  # people away from the worst who hurry, and their share, in a plain panic
JOSTLING_SHARE = 0.25  # that is enough if they jostle
TOGETHER = 0.7  # the length of their summed velocity over their summed speeds


def explain_hurry(moment: Moment, is_jostling: bool) -> Verdict:
    """If the scene `is_jostling`, fewer others in a hurry make it "people". Else it must be plain."""
    halfway = (1 + moment.pace[moment.worst]) / 2
    hurrying = (moment.pace > np.clip(halfway, BRISK_PACE, HURRIED_PACE)) & (moment.weight > LEAST_WEIGHT)
    others, away = hurrying & ~moment.nearby, ~moment.nearby
    share = moment.weight[others].sum() / max(moment.weight[away].sum(), 1e-9)
    is_plain = moment.n_people(others) >= PLAIN_OTHERS and bool(share >= PLAIN_SHARE)
    many = is_plain or (is_jostling and others.any() and share >= JOSTLING_SHARE)
    blamed = moment.with_worst(hurrying if many else hurrying & moment.nearby)
    way, speed = moment.way(blamed), f"{moment.pace[blamed].max():.1f} times the usual speed"
    if not many:
        return Verdict("fast_mover", blamed, f"something moved {way} {moment.where} at {speed} there")
    velocities = moment.velocity[blamed]
    together = np.hypot(*velocities.sum(0)) > TOGETHER * np.hypot(*velocities.T).sum()
    action = f"ran {way}" if together else "scattered"
    reason = f"people {action} at up to {speed}, fastest {moment.where}"
    return Verdict("running", blamed, reason, "fast_mover", is_plain)
