"""Which fragments are one vehicle. Near links are believed, and far ones where a behaviour category spans the gap.

The first stage teaches the categories that: its MRF draws the two sides of a tree or a bridge into one topic.
"""

import numpy as np
from numpy import ndarray

from anom.common.arrays import normalised, run_starts
from anom.topics.fitted import Topics
from anom.traffic.words.links import Links
from anom.traffic.words.moments import Moments
from anom.traffic.words.tokens import Tokens

LEAST_AGREEMENT = 0.3  # times as often as by chance
RARE = 1e-5  # of the traffic's words: added to each word's share


def join_fragments(tokens: Tokens, categories: Topics, enabled: bool) -> Moments:
    """Whether a fragment is joined depends on nothing after its first token."""
    near = tokens.links(predict=True, enabled=enabled)
    if enabled:
        far = tokens.far_links(near)
        far = far.take(agreement(categories, tokens.word[far.earlier], tokens.word[far.later]) >= LEAST_AGREEMENT)
        near = near.joined(_unrivalled(far.best_back(), tokens.motion.time_s))
    return Moments.of(tokens, tokens.chained(near))


def agreement(categories: Topics, before: ndarray, after: ndarray) -> ndarray:
    """p(both words) / (p(one) p(the other)), for two words of one vehicle. It is 0 for a word that no route has."""
    shares = normalised(categories.alpha)
    first, second = categories.word_topic[before], categories.word_topic[after]
    return (first * second) @ shares / ((first @ shares + RARE) * (second @ shares + RARE))


def _unrivalled(links: Links, time_s: ndarray) -> Links:
    """Without those whose earlier fragment had already gone on as another that fits better."""
    links = links.take(np.lexsort((links.misfit, time_s[links.later], links.earlier)))
    # Each earlier fragment's misfits lie below all those before it, so one running minimum serves them all.
    lowered = links.misfit - np.cumsum(run_starts(links.earlier)) * (links.misfit.max(initial=0) + 1)
    return links.take(lowered == np.minimum.accumulate(lowered))
