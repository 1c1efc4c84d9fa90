"""The published way to score: sample each new clip, name its topics, and blame the words that spoil it."""

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Cause, Channel
from anom.traffic.behaviours import cosines
from anom.traffic.blame import cause_of, way_of
from anom.traffic.clips import abnormal_words, clip_documents, clip_fit
from anom.traffic.local_topics import cut_clips, sample_clips, topic_vectors
from anom.traffic.model import TrafficModel
from anom.traffic.scoring import Suspects
from anom.traffic.tokens import Tokens

CLIP_CHANNELS = (Channel("unusual", share=1, scale=0.1, floor=0.0),)
UNKNOWN_BELOW = 0.05  # cosine to the nearest category


def assess_clips(
    model: TrafficModel,
    clip_s: float,
    links: bool,
    tokens: Tokens,
    first_clip: int,
    begun_s: float,
    names: dict[int, str],
) -> Suspects:
    n_categories, n_words, motion = len(model.categories), model.grid.n_words, tokens.motion
    found = tokens.links(predict=model.grid.knows_standing, enabled=links)
    clips = cut_clips(
        tokens, tokens.wordy & (motion.time_s // clip_s >= first_clip), found, clip_s, model.local.coupling
    )
    topic = sample_clips(clips, len(tokens), n_words, model.local, 1)
    similarity = cosines(topic_vectors(topic, tokens.word, n_words), model.categories.word_topic)
    category = np.append(np.where(similarity.max(1) < UNKNOWN_BELOW, n_categories, similarity.argmax(1)), -1)[topic]
    documents = clip_documents(clips, category, n_categories)

    def explain(index: int, channel: int) -> Cause:
        own, words = clips[index].tokens, documents.words[documents.offsets[index] : documents.offsets[index + 1]]
        # A clip is normal again once it fits as well as a uniform guess at its words would.
        removed = abnormal_words(model.clip_topics, words, documents.n_words, -np.log(documents.n_words))
        carriers = own[np.isin(category[own], removed[:1])] if removed else own
        path = carriers[motion.fragment[carriers] == np.bincount(motion.fragment[carriers]).argmax()][::-1]
        way = way_of(model, complex(motion.velocity[path].sum()))
        reason = f"moved {way}, which does not fit the rest of its {clip_s:g} s clip"
        if not removed:
            return cause_of(model, motion, path, names, "unexplained", "no few movements explain this odd clip", [], 1)
        others = [int(word) for word in words if word not in removed and word < n_categories]
        return cause_of(model, motion, path, names, "unusual", reason, others[:3], 1)

    centre: ndarray = np.reshape(model.extent, (2, 2)).mean(0)
    slots = np.array([clip.number for clip in clips], np.int64)
    return Suspects(
        slots, -clip_fit(model.clip_topics, documents)[:, None], np.tile(centre, (len(clips), 1, 1)), explain
    )
