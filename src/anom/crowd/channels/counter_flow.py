"""Someone who moves against the flow that the window's topics show."""

from dataclasses import dataclass

import numpy as np

from anom.alarms.channel import Prior
from anom.common.arrays import normalised, weighted_quantile
from anom.crowd.channels.base import Crowd, Finding, too_few
from anom.crowd.channels.moving import Moment, MoverChannel, Verdict
from anom.crowd.flow_maps import N_HEADINGS
from anom.crowd.model import CrowdModel

RAREST_TOPIC = 0.05  # of the traffic
UNSEEN_S = 0.01  # what a heading that training never saw counts for
MEMORY_S, DOUBT_S = 1.0, 0.3  # see `Trails.mean`
FAVOUR = 4  # the power to which a mixture is raised
TWO_WAY = 2.0  # nats
PLAIN_QUANTILE = 0.7  # of the places that people use: someone going against them passes one as telling as that


@dataclass(frozen=True)
class CounterFlow(MoverChannel):
    kind = "counter_flow"
    title = "people against the flow"
    prior = Prior(share=0.5, scale=0.35, floor=0.5)
    brings = ("intrusion",)
    proof_s, telling = 0.55, 1.0
    spoils_training = False  # one visit barely marks the maps

    def shortfall(self, model: CrowdModel, needed: float) -> str | None:
        traffic = model.maps.traffic / np.maximum(model.maps.topic_shares, RAREST_TOPIC)
        against = np.log((traffic + UNSEEN_S) / (np.roll(traffic, N_HEADINGS // 2, 2) + UNSEEN_S))
        plain = weighted_quantile(against, model.maps.traffic, PLAIN_QUANTILE)
        if plain >= needed:
            return None
        return "people go both ways nearly everywhere" if plain < TWO_WAY else too_few(model, "which way it runs")

    def measure(self, crowd: Crowd) -> Finding:
        """A trail's mean log(traffic the other way / traffic this way)."""
        maps = crowd.model.maps
        # A topic's traffic is scaled to the whole of training, so that rare topics are judged as firmly as common
        # ones. The main topic is favoured, since whoever goes against it draws the mixture towards another.
        weights = normalised(crowd.mixture**FAVOUR) / np.maximum(maps.topic_shares, RAREST_TOPIC)
        along, against = ((maps.traffic[bins] * weights).sum(1) for bins in (crowd.bins, crowd.bins.reversed))
        odds = np.log((against + UNSEEN_S) / (along + UNSEEN_S))[:, None]
        mean, _ = crowd.trails.mean(self.kind, odds, crowd.travel, MEMORY_S, DOUBT_S)
        return Finding.of_worst(crowd, mean[:, 0])

    def explain(self, moment: Moment) -> Verdict:
        blamed = moment.most_blamed(among=moment.nearby)
        way, flow = moment.way(blamed), moment.way(blamed, reverse=True)
        return Verdict(self.kind, blamed, f"someone moved {way} {moment.where}, where the flow runs {flow}")
