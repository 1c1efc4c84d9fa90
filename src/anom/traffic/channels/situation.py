"""What the traffic channels are given: each vehicle in each second, beside what the model expects of it."""

from numpy import ndarray

from anom.common.arrays import ramp
from anom.sources.tables.detections import PEDESTRIAN
from anom.traffic.model import TrafficModel
from anom.traffic.words.moments import Moments

LONGEST_SPAN_S = 15.0  # over which any channel's evidence adds up
UNDER_WAY_PACES = 0.1, 0.35  # over which a vehicle comes to count as moving
DRIVING_PACES = 0.1, 1.15 / 1.5  # the same for driving, in paces that are usual in its cell
MOST_HASTE = 2.0  # in those paces too; beyond it, a speed may be a tracker's leap


class Situation:
    """Arrays are by token, unless they say otherwise. Only moments from `first_second` on are to be judged."""

    def __init__(self, model: TrafficModel, moments: Moments, first_second: int, begun_s: float) -> None:
        assert model.phases is not None
        tokens = self.tokens = moments.tokens
        self.model, self.moments, self.word = model, moments, tokens.word
        self.category: ndarray = model.usage.categories_of(moments, model.categories)  # by moment
        self.watched_s: ndarray = moments.second - begun_s  # by moment: since the segment began
        self.drives: ndarray = tokens.motion.user != PEDESTRIAN  # people may stand, turn and walk both ways
        # Far away, a box that is a pixel out puts its vehicle in another lane.
        moving = ~tokens.standing * model.ground.clearness(tokens.motion.position.imag)
        # Someone walking on the road is not driving the wrong way: evidence grows with the speed usual there.
        self.local_pace: ndarray = tokens.pace / model.usage.paces[model.grid.cell_of(tokens.word)]
        self.driving = moving * ramp(self.local_pace, *DRIVING_PACES)
        # A fast vehicle is soon gone, but passes as many telling places. So each of its seconds counts for more.
        self.haste = self.local_pace.clip(1, MOST_HASTE)
        self.under_way = moving * ramp(tokens.pace, *UNDER_WAY_PACES)
        self.crossing = self.under_way * model.phases.conflict[tokens.word]
        # How much likelier each word is in the phase that the other vehicles show.
        since = first_second - int(LONGEST_SPAN_S) - 1
        self.lift = model.phases.lift(moments, self.category, self.crossing[moments.last], since)
