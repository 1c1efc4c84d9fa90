"""The published way to score: sample each new clip, name its topics, and blame the words that spoil it."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.common.arrays import take_or
from anom.traffic.behaviours.categories import cosines
from anom.traffic.behaviours.local_topics import Clip, sample_clips, topic_vectors
from anom.traffic.channels.base import Offender, TrafficChannel, Verdict
from anom.traffic.model import TrafficModel
from anom.traffic.phases.clip_fit import abnormal_words, clip_documents, clip_fit
from anom.traffic.words.tokens import Tokens

UNKNOWN_BELOW = 0.05  # cosine to the nearest category
UNEXPLAINED = "unexplained"  # the kind of event that has no culprit
MOST_FLOWS = 3  # shown


class NamedClips:
    """New clips as binary documents of the categories that their local topics are nearest to."""

    def __init__(self, model: TrafficModel, tokens: Tokens, clips: list[Clip], clip_s: float) -> None:
        self.model, self.tokens, self.clips, self.clip_s = model, tokens, clips, clip_s
        unknown, n_words = len(model.categories), model.grid.n_words
        topic = sample_clips(clips, len(tokens), n_words, model.sampler, 1)
        similarity = cosines(topic_vectors(topic, tokens.word, n_words), model.categories.word_topic)
        nearest = np.where(similarity.max(1) < UNKNOWN_BELOW, unknown, similarity.argmax(1))
        self.category = take_or(nearest, topic, -1)  # by token
        self.documents = clip_documents(clips, self.category, unknown)

    @property
    def traits(self) -> ndarray:
        """(n_clips, n_words): clips are alike if they differ in one category at most."""
        return self.documents.binary


@dataclass(frozen=True)
class OddClip(TrafficChannel):
    kind = "unusual"
    title = "odd clips"
    prior = Prior(share=1, scale=0.1, floor=0.0)

    def measure(self, named: NamedClips) -> ndarray:
        """By clip: Eqs. 9-10."""
        return -clip_fit(named.model.clip_topics, named.documents)

    def explain(self, named: NamedClips, clip: int) -> tuple[Offender, Verdict]:
        model, documents, motion = named.model, named.documents, named.tokens.motion
        own, words = named.clips[clip].tokens, documents.words[documents.offsets[clip] : documents.offsets[clip + 1]]
        # A clip is normal again once it fits as well as a uniform guess at its words would.
        removed = abnormal_words(model.clip_topics, words, documents.n_words, -np.log(documents.n_words))
        carriers = own[named.category[own] == removed[0]] if removed else own
        path = carriers[motion.fragment[carriers] == np.bincount(motion.fragment[carriers]).argmax()][::-1]
        offender, now_s = Offender(model, named.tokens, path), float(motion.time_s[path[0]])
        if not removed:
            return offender, Verdict(UNEXPLAINED, "no few movements explain this odd clip", [], now_s)
        way = offender.way(complex(motion.velocity[path].sum()))
        reason = f"moved {way}, which does not fit the rest of its {named.clip_s:g} s clip"
        others = [int(word) for word in words if word not in removed and word < len(model.categories)]
        return offender, Verdict(self.kind, reason, others[:MOST_FLOWS], now_s)
