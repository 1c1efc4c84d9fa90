"""Someone who has stayed far longer than people do at that place."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.alarms.evidence import DURATION
from anom.crowd.channels.staying import StayChannel
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed
from anom.crowd.stays.stayers import Stayers
from anom.crowd.stays.watch import LONGEST_STAY_S

N_SEATS = 2  # places where people may stay, such as a bench and a kiosk, before they are taken to do so anywhere
STOP_S, TAIL = 8.0, 0.6  # of n stays that are at least so long, the longest is n ** TAIL times that
SHARE_OF_LONGEST = 0.4  # in an hour, that is usual
MANNED_SHARE = 0.5  # of the training, that one stay must fill for its place to be somebody's post


@dataclass(frozen=True)
class Loitering(StayChannel):
    kind = "loitering"
    title = "loiterers"
    prior = Prior(share=0.2, scale=0.03, floor=0.9, lasts=True, linger_s=60)
    least_s, plain_s = 14.0, 300.0

    @staticmethod
    def clock_s(stayers: Stayers) -> ndarray:
        return stayers.is_person * stayers.stays["stayed_s"]

    @classmethod
    def sitting_s(cls, model: CrowdModel, seen: Observed) -> ndarray:
        """By bin, how long people stay there. In footage that is vouched for, one sitter makes a bench."""
        return cls.ranked_s(model, seen, 1 if model.is_vetted else 2)

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        usual_s = cls.sitting_s(model, seen)
        if model.is_vetted:
            usual_s[usual_s > max(MANNED_SHARE * model.trained_s, cls.least_s)] = LONGEST_STAY_S
        return cls(np.maximum(usual_s, cls._anywhere_s(model, seen)))

    @classmethod
    def _anywhere_s(cls, model: CrowdModel, seen: Observed) -> float:
        """Where people often stop, some will stay for longer than short training can show."""
        seats, n_seats, n_others = np.zeros(model.maps.shape, bool), 0, 0
        for _, place in cls.longest_stays(model, seen, STOP_S):
            if not (seats & place).any():
                n_seats, n_others = n_seats + 1, n_others + (n_seats >= N_SEATS)
                seats |= place & (n_seats <= N_SEATS)
        return SHARE_OF_LONGEST * STOP_S * (n_others * 3600 / model.trained_s) ** TAIL

    def tell(self, stay: np.void, where: str) -> tuple[str, float]:
        return f"someone has stayed {where} for {DURATION}, far longer than people do there", stay["stayed_s"]
