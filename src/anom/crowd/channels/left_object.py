"""Something new that has stayed, when whoever brought it has gone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.alarms.evidence import DURATION
from anom.crowd.channels.loitering import Loitering
from anom.crowd.channels.staying import StayChannel
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed
from anom.crowd.stays.stayers import Stayers

SITTING_BULK, SITTING_RATE = (0.11, 0.16), 0.25


@dataclass(frozen=True)
class LeftObject(StayChannel):
    kind = "left_object"
    title = "left objects"
    prior = Prior(share=0.2, scale=0.03, floor=0.7, lasts=True)
    least_s, plain_s = 4.5, 60.0

    @staticmethod
    def clock_s(stayers: Stayers) -> ndarray:
        """What is as bulky as a person may be one who sits very still, and its clock runs slowly."""
        return stayers.is_object * stayers.stays["alone_s"] * np.interp(stayers.bulk, SITTING_BULK, (1, SITTING_RATE))

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        """Where people sit, only a part of one may show."""
        sitting_s = Loitering.ranked_s(model, seen, 1 if model.is_vetted else 2)
        return cls(np.maximum(super().learn(model, seen).usual_s, SITTING_RATE * sitting_s))

    def tell(self, stay: np.void, where: str) -> tuple[str, float]:
        return f"something was left {where}, and nobody has stayed with it for {DURATION}", stay["left_s"]
