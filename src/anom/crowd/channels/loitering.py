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
MANNED_SHARE = 0.5  # of the training, that one stay must fill for its place to be somebody's post


@dataclass(frozen=True)
class Loitering(StayChannel):
    kind = "loitering"
    title = "loiterers"
    prior = Prior(share=0.2, scale=0.03, floor=0.9, linger_s=60)
    least_s, plain_s = 14.0, 300.0

    @staticmethod
    def clock_s(stayers: Stayers) -> ndarray:
        return stayers.is_person * stayers.stays["stayed_s"]

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        """In footage that is vouched for, one sitter makes a bench."""
        longest, second = cls.longest_two(model, model.stayers(seen), seen)
        is_manned = longest > max(MANNED_SHARE * model.trained_s, cls.least_s)
        usual_s = np.where(is_manned, LONGEST_STAY_S, longest) if model.is_vetted else second
        return cls(np.maximum(usual_s, _anywhere_s(longest)))

    def tell(self, stay: np.void, where: str) -> tuple[str, float]:
        return f"someone has stayed {where} for {DURATION}, far longer than people do there", stay["stayed_s"]


def _anywhere_s(longest: ndarray) -> float:
    """The longest stay outside the few places with the longest. Stays that overlap are at one place."""
    from scipy.ndimage import label, maximum

    places, n_places = label(longest > longest.min())
    by_place = sorted(maximum(longest, places, range(1, n_places + 1)), reverse=True)
    return float(by_place[N_SEATS]) if n_places > N_SEATS else 0.0
