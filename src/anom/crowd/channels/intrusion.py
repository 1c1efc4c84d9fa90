"""Someone who moves where hardly anyone went in training."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common.arrays import require_shape
from anom.crowd.channels.base import Crowd, Finding, too_few
from anom.crowd.channels.moving import Moment, MoverChannel, Verdict
from anom.crowd.flow_maps import PLACE_SIGMA, bins_at, travelled_s
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed
from anom.crowd.paving import paving_of
from anom.picture.background import CELL

QUIET_SHARE = 0.1  # of the usual visits, at which a place is neither used nor shunned
PLAIN_TRAVEL = 0.85  # see `Observed.travel`, for someone who walks where people are seldom seen
SPELL_S = 20.0  # that one visit may last
TRODDEN = np.log(QUIET_SHARE)  # the rarity of the usual place
CUT_OFF = 0.5  # of the rarity, that counts where someone's feet are out of view
MEMORY_S, DOUBT_S = 1.0, 0.15  # see `Trails.mean`
UNSEEN_S, PAVED_S = 0.001, 0.15  # what a place that training never saw counts for, and if it is paved


@dataclass(frozen=True)
class Intrusion(MoverChannel):
    kind = "intrusion"
    title = "people where nobody goes"
    prior = Prior(share=0.5, scale=0.33, floor=0.5, lasts=True)
    brings = ("counter_flow",)
    proof_s, telling = 0.55, 0.5
    spoils_training = False  # a path that is used at all is not forbidden

    rarity: ndarray  # (rows, columns): how much less a bin is visited than those where people usually are, in nats

    def check(self, model: CrowdModel) -> None:
        require_shape(self.rarity, *model.maps.shape)

    @classmethod
    def learn(cls, model: CrowdModel, seen: Observed) -> Self:
        """Each place's busiest spell is left out, so that one trespasser does not make it a path."""
        from scipy.ndimage import gaussian_filter

        shape, places = model.maps.shape, bins_at(seen.place, model.maps.shape)
        half_spell = (np.cumsum(seen.window_s)[seen.window] / (SPELL_S / 2)).astype(int)
        by_time = np.zeros((half_spell.max() + 2, *shape), np.float32)
        np.add.at(by_time, (half_spell, *places), travelled_s(seen, model.maps.overall_speed))
        by_time = gaussian_filter(by_time, (0, PLACE_SIGMA, PLACE_SIGMA), mode="nearest")
        visits = np.maximum(by_time.sum(0) - (by_time[1:] + by_time[:-1]).max(0), 0).astype(float)
        usual = (visits**2).sum() / max(visits.sum(), 1e-9)
        unseen = UNSEEN_S * (PAVED_S / UNSEEN_S) ** paving_of(model.ground, visits)
        return cls(np.log((QUIET_SHARE * usual + UNSEEN_S) / (visits + unseen)))

    def shortfall(self, model: CrowdModel, needed: float) -> str | None:
        return None if PLAIN_TRAVEL * self.rarity.max() >= needed else too_few(model, "where people do not go")

    def measure(self, crowd: Crowd) -> Finding:
        """A trail's mean rarity. Nobody can tell where someone stands whose feet are below the picture."""
        seen = crowd.seen
        stands_in_view = seen.place[:, 1] + seen.body / 2 < crowd.model.size[1] / CELL
        rarity = (self.rarity[crowd.bins.place] * np.where(stands_in_view, 1, CUT_OFF))[:, None]
        mean, _ = crowd.trails.mean(self.kind, rarity - TRODDEN, crowd.travel, MEMORY_S, DOUBT_S)
        return Finding.of_worst(crowd, TRODDEN + mean[:, 0], least=TRODDEN)

    def explain(self, moment: Moment) -> Verdict:
        blamed = moment.most_blamed(among=moment.nearby)
        reason = f"someone moved {moment.way(blamed)} {moment.where}, where hardly anyone went in {moment.training}"
        return Verdict(self.kind, blamed, reason)
