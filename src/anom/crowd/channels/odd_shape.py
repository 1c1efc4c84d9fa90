"""Something that moves and is unlike every word for people: a wheelchair, a cart, a slow bicycle."""

from dataclasses import dataclass

import numpy as np

from anom.alarms.channel import Prior
from anom.common.phrases import seen_in
from anom.crowd.channels.base import Crowd, Finding, too_few
from anom.crowd.channels.hurry import explain_hurry
from anom.crowd.channels.moving import Moment, MoverChannel, Verdict
from anom.crowd.looks import contrast_with_people
from anom.crowd.model import CrowdModel

MEMORY_S, DOUBT_S = 1.0, 0.2  # see `Trails.mean`
SURPRISE_WEIGHT, UNSEEN = 0.1, 1e-3  # of a nat beside the usual distance, and a word's least lift
RACING_PACE = 2.0
PLAIN_DISTANCE = 7.0  # of a cart


@dataclass(frozen=True)
class OddShape(MoverChannel):
    kind = "odd_shape"
    title = "carts and wheelchairs"
    prior = Prior(share=4, scale=0.15, floor=1.5, wariness=4, odd_share=0.05, linger_s=60)
    brings = "fast_mover", "counter_flow", "intrusion"
    proof_s, telling = 0.55, 1.5

    def shortfall(self, model: CrowdModel, needed: float) -> str | None:
        if model.vocabulary.look_book is None:
            return too_few(model, "what they look like")
        return None if needed <= PLAIN_DISTANCE else f"people's shapes vary too much in {seen_in(model)}"

    def measure(self, crowd: Crowd) -> Finding:
        """A trail's mean distance from the nearest word, where 1 is usual, and how little the topics expect that."""
        looks, book = crowd.words.looks, crowd.model.vocabulary.look_book
        if not (looks and book):
            return Finding.of_worst(crowd, np.zeros(len(crowd.pace)))
        surprise = -np.log(crowd.word_chance[1::2] * 2 * len(book) + UNSEEN)  # half of the words are looks
        oddness = looks.distance + SURPRISE_WEIGHT * surprise
        excess, _ = crowd.trails.mean(self.kind, oddness[:, None] - 1, looks.trust, MEMORY_S, DOUBT_S)
        return Finding.of_worst(crowd, 1 + excess[:, 0])

    def explain(self, moment: Moment) -> Verdict:
        if moment.pace[moment.worst] > RACING_PACE:  # its speed is what an operator sees first
            return explain_hurry(moment, is_jostling=False)
        blamed = moment.most_blamed(among=moment.nearby)
        reason = f"something unlike a walker moved {moment.way(blamed)} {moment.where}"
        return Verdict(self.kind, blamed, f"{reason}: it is {contrast_with_people(moment.look)}")
