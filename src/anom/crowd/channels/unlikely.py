"""The published score: a clip is abnormal if its log-likelihood is low."""

from dataclasses import dataclass

import numpy as np

from anom.alarms.channel import Prior
from anom.crowd.channels.base import Crowd, Finding
from anom.crowd.channels.moving import Moment, MoverChannel, Verdict

PADDING = 5  # usual words that each clip is given, so that one odd word does not condemn a nearly empty clip


@dataclass(frozen=True)
class Unlikely(MoverChannel):
    kind = "unusual"
    title = "odd movement"
    prior = Prior(share=1, scale=0.1, floor=0.0)
    fills_scene = True

    def measure(self, crowd: Crowd) -> Finding:
        """Nats a word, beyond the usual. The whole clip's would only count its words."""
        topics, corpus = crowd.model.topics, crowd.words.corpus
        surprise = -np.log(topics.fold_in(corpus).chances + 1e-30)
        excess = -topics.log_likelihood(corpus) - corpus.lengths * topics.entropy
        per_word = excess / (corpus.lengths + PADDING)
        return Finding(per_word, surprise.reshape(-1, crowd.model.vocabulary.words_a_cuboid).sum(1))

    def explain(self, moment: Moment) -> Verdict:
        reason = f"a pattern of movement {moment.where} that is unlike those in {moment.training}"
        return Verdict(self.kind, moment.most_blamed(), reason)
