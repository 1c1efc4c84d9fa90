"""The published way to score: sample each new clip, name its topics, and blame the words that spoil it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common.arrays import take_or
from anom.traffic.behaviours.local_topics import Clip, sample_clips, topic_vectors
from anom.traffic.channels.base import Offender, TrafficChannel, Verdict
from anom.traffic.model import TrafficModel
from anom.traffic.phases.clip_fit import NORMAL_FIT, abnormal_words, clip_documents, clip_fit
from anom.traffic.words.tokens import Tokens

UNEXPLAINED = "unexplained"  # the kind of event that has no culprit
MOST_FLOWS = 3  # shown


class NamedClips:
    """New clips as binary documents of their local topics' categories, once for each chain of the sampler."""

    def __init__(self, model: TrafficModel, tokens: Tokens, clips: list[Clip], clip_s: float) -> None:
        assert model.clips is not None
        self.model, self.tokens, self.clips, self.clip_s = model, tokens, clips, clip_s
        self.clip_categories, self.n_chains = model.clips.categories, model.sampler.effort.n_chains
        topic = sample_clips(clips, len(tokens), model.grid.n_words, model.sampler, 1)
        names = model.clips.exemplars.names(topic_vectors(topic, tokens.word, model.grid.n_words))
        self.category = take_or(names, topic, -1)  # (n_chains, n_tokens)
        self.documents = clip_documents(clips, self.category, len(model.categories))
        self.misfit = -np.log(clip_fit(self.clip_categories, self.documents)).reshape(len(clips), self.n_chains)

    @property
    def traits(self) -> ndarray:
        """(n_clips, n_words): clips are alike if they differ in about one category at most."""
        return self.documents.binary.reshape(*self.misfit.shape, self.documents.n_words).mean(1)


@dataclass(frozen=True)
class OddClip(TrafficChannel):
    kind = "unusual"
    title = "odd clips"
    prior = Prior(share=1, scale=0.6, floor=-math.log(NORMAL_FIT))

    def measure(self, named: NamedClips) -> ndarray:
        """By clip: -log of Eq. 10, as a mean over the chains."""
        return named.misfit.mean(1)

    def explain(self, named: NamedClips, clip: int) -> tuple[Offender, Verdict]:
        model, motion, own = named.model, named.tokens.motion, named.clips[clip].tokens
        chain = int(np.argsort(named.misfit[clip])[named.n_chains // 2])  # the median one
        category = named.category[chain, own]
        words = np.unique(category[category >= 0])
        removed = abnormal_words(named.clip_categories, words, named.documents.n_words)
        carriers = own[category == removed[0]] if removed else own
        path = carriers[motion.fragment[carriers] == np.bincount(motion.fragment[carriers]).argmax()][::-1]
        offender, now_s = Offender(model, named.tokens, path), float(motion.time_s[path[0]])
        if not removed:
            return offender, Verdict(UNEXPLAINED, "no few movements explain this odd clip", [], now_s)
        way = offender.way_of(path)
        reason = f"moved {way}, which does not fit the rest of its {named.clip_s:g} s clip"
        others = [int(word) for word in words if word not in removed and word < len(model.categories)]
        return offender, Verdict(self.kind, reason, list(model.routes[others[:MOST_FLOWS]]), now_s)
