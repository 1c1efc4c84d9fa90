"""Something new that has stayed, when whoever brought it has gone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.alarms.evidence import DURATION
from anom.common.arrays import ramp
from anom.crowd.channels.loitering import Loitering
from anom.crowd.channels.staying import StayChannel
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed
from anom.crowd.stays.stayers import Stayers

SITTING_BULK, SITTING_RATE = (0.11, 0.16), 0.25
# The ranges over which a thing becomes a plain object or ceases to: grey levels, pixels, and length over thickness.
CLEAR_CONTRAST, CLEAR_AREA, SLENDER, UNCLEAR_RATE = (30, 50), (30, 70), (1.8, 2.8), 0.4


@dataclass(frozen=True)
class LeftObject(StayChannel):
    kind = "left_object"
    title = "left objects"
    prior = Prior(share=0.2, scale=0.03, floor=0.7, lasts=True)
    least_s, plain_s = 4.5, 60.0

    @staticmethod
    def clock_s(stayers: Stayers) -> ndarray:
        """It runs slowly for what may be something else: one who sits very still, a part of one, or a flaw."""
        stays = stayers.stays
        rate = ramp(stays["contrast"], *CLEAR_CONTRAST) * np.interp(stayers.bulk, SITTING_BULK, (1, SITTING_RATE))
        rate *= np.interp(stays["area"], CLEAR_AREA, (UNCLEAR_RATE, 1))
        rate *= np.interp(stays["length"] / np.maximum(stays["thickness"], 1), SLENDER, (1, UNCLEAR_RATE))
        return stayers.is_object * stays["alone_s"] * rate

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        """Where people sit, only a part of one may show."""
        sitting_s = Loitering.sitting_s(model, seen)
        return cls(np.maximum(super().learn(model, seen).usual_s, SITTING_RATE * sitting_s))

    def tell(self, stay: np.void, where: str) -> tuple[str, float]:
        return f"something was left {where}, and nobody has stayed with it for {DURATION}", stay["left_s"]
