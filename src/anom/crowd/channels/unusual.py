"""Words that the topics do not expect: the published score, and the default's mended form of it."""

from dataclasses import dataclass

import numpy as np

from anom.alarms.channel import Prior
from anom.crowd.channels.base import Crowd, CrowdChannel, Finding, Moment, Verdict

ASSUMED_WALKERS = 0.5  # of the usual movers, counted as unsurprising, so that one speck is not a pattern
UNSEEN = 1e-6  # a word's least chance, over that of a uniform guess


@dataclass(frozen=True)
class Unusual(CrowdChannel):
    kind = "unusual"
    title = "other odd movement"
    prior = Prior(share=0.25, scale=0.3, floor=1.0)
    fills_scene = True
    span_s = 1.2

    def measure(self, crowd: Crowd) -> Finding:
        """The mean surprise of the words given their number, with their distance from the nearest codeword."""
        seen, lift = crowd.seen, crowd.word_chance * crowd.corpus.n_words
        novelty = seen.weight * (np.log1p(crowd.word_distance) - np.log(lift + UNSEEN))
        return Finding(seen.total(novelty) / (crowd.movers + ASSUMED_WALKERS * crowd.model.maps.usual_movers), novelty)

    def explain(self, moment: Moment) -> Verdict:
        reason = f"a pattern of movement {moment.where} that is unlike those in {moment.training}"
        return Verdict(self.kind, moment.most_blamed(), reason)


@dataclass(frozen=True)
class Unlikely(Unusual):
    prior = Prior(share=1, scale=5.0, floor=0.0)
    span_s = 0.0

    def measure(self, crowd: Crowd) -> Finding:
        """As published: a clip is abnormal if its log-likelihood is low."""
        topics = crowd.model.topics
        return Finding(-topics.log_likelihood(crowd.corpus), -np.log(topics.fold_in(crowd.corpus).chances + 1e-30))
