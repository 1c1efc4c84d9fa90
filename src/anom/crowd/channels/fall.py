"""Someone who goes down and stays down."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.alarms.evidence import DURATION
from anom.crowd.channels.staying import StayChannel
from anom.crowd.stays.stayers import Stayers


@dataclass(frozen=True)
class Fall(StayChannel):
    kind = "fall"
    title = "falls"
    prior = Prior(share=0.2, scale=0.03, floor=0.7, lasts=True)
    brings = "odd_shape", "loitering", "left_object"
    may_be_permitted = False
    least_s, plain_s = 2.2, 20.0

    @staticmethod
    def clock_s(stayers: Stayers) -> ndarray:
        return stayers.is_lying * stayers.stays["posed_s"]

    def tell(self, stay: np.void, where: str) -> tuple[str, float]:
        return f"someone went down {where}, and has lain there for {DURATION}", stay["posed_s"]
