"""The first stage: MRF-LDA on each clip, whose documents are its track fragments (Section 3.1)."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from anom.common.arrays import number_chosen, run_starts, take_or
from anom.common.threads import map_in_threads
from anom.topics.corpus import Corpus
from anom.topics.sampling import Field, Sample, sample
from anom.traffic.words.links import Links
from anom.traffic.words.tokens import Tokens

N_TRIAL_CLIPS = 6  # on which the priors are learnt
SEED_SPACING = 1_000_003  # between the random streams of two chains' clips
MOST_TOPICS = 128


@dataclass(frozen=True)
class Clip:
    """`tokens` are indices, in the order of the corpus. Its words index `vocabulary`."""

    number: int
    tokens: ndarray
    corpus: Corpus
    vocabulary: ndarray
    field: Field
    vehicles: ndarray  # for each fragment, its chain of linked fragments, from 0


@dataclass(frozen=True)
class Effort:
    n_chains: int  # for each clip
    n_sweeps: int
    least_tokens: int  # in a topic; emptier ones are noise, and all alike under the cosine


# Links act within a few sweeps. Over many, vehicles that share no word drift into one topic.
FOR_JOINING = Effort(n_chains=1, n_sweeps=10, least_tokens=4)
# A binary document hangs on every draw, and on every stray topic.
FOR_CLIPS = Effort(n_chains=12, n_sweeps=40, least_tokens=8)


@dataclass(frozen=True)
class SamplerSettings:
    """A number of topics of None gives each clip one for each chain of linked fragments."""

    n_topics: int | None
    alpha: float
    beta: float
    coupling: float
    effort: Effort
    seed: int


def cut_clips(
    tokens: Tokens, chosen: ndarray, links: Links, clip_s: float, coupling: float, far: Links | None = None
) -> list[Clip]:
    """The clips that hold any of the `chosen` tokens. `links` make chains, and `far` ones are only in the field."""
    number = (tokens.motion.time_s // clip_s).astype(np.int64)
    order = np.flatnonzero(chosen)
    order = order[np.argsort(number[order], kind="stable")]
    doc_starts = run_starts(number[order], tokens.motion.fragment[order])
    doc = np.full(len(tokens), -1)
    doc[order] = np.cumsum(doc_starts) - 1
    n_docs = int(doc_starts.sum())

    def matrix(own: Links) -> csr_array:
        own = own.take((number[own.earlier] == number[own.later]) & chosen[own.earlier] & chosen[own.later])
        one_way = csr_array((own.weight, (doc[own.earlier], doc[own.later])), (n_docs, n_docs))
        return csr_array(one_way.maximum(one_way.T))  # W must be symmetric, or no joint distribution exists

    weights = matrix(links)
    _, vehicles = connected_components(weights, directed=False)
    if far is not None:
        weights += matrix(far._replace(weight=far.weight * (1 - far.misfit)))
    doc_offsets = np.append(np.flatnonzero(doc_starts), len(order))
    bounds = np.append(np.flatnonzero(run_starts(number[order[doc_starts]])), n_docs)
    clips = []
    for first, end in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        own = order[doc_offsets[first] : doc_offsets[end]]
        vocabulary, words = np.unique(tokens.word[own], return_inverse=True)
        corpus = Corpus(words.astype(np.int32), doc_offsets[first : end + 1] - doc_offsets[first], len(vocabulary))
        rows = weights.indptr[first : end + 1].astype(np.int64)
        neighbours = (weights.indices[rows[0] : rows[-1]] - first).astype(np.int32)
        field = Field(
            rows - rows[0], neighbours, np.float32(coupling) * weights.data[rows[0] : rows[-1]].astype(np.float32)
        )
        chains = np.unique(vehicles[first:end], return_inverse=True)[1].astype(np.int32)
        clips.append(Clip(int(number[own[0]]), own, corpus, vocabulary, field, chains))
    return clips


def _sample(clip: Clip, n_topics: int | None, n_words: int, seed: int, **settings: Any) -> Sample:
    # From a random start, fragments that share no word end up in one topic and the sampler cannot part them.
    first_topics = None if n_topics else clip.vehicles % MOST_TOPICS
    return sample(
        clip.corpus,
        n_topics or min(int(clip.vehicles.max()) + 1, MOST_TOPICS),
        seed=(seed * SEED_SPACING + clip.number) % 2**64,
        field=clip.field,
        vocabulary=n_words,
        first_topics=first_topics,
        **settings,
    )


def learn_priors(
    clips: list[Clip], n_topics: int | None, n_words: int, n_sweeps: int, seed: int
) -> tuple[float, float]:
    """Alpha and beta, as the medians of those learnt on a few of the fuller clips."""
    fuller = sorted(clips, key=lambda clip: len(clip.tokens))[len(clips) // 2 :]
    states = [
        _sample(clip, n_topics, n_words, seed, n_sweeps=n_sweeps)
        for clip in fuller[:: len(fuller) // N_TRIAL_CLIPS + 1]
    ]
    alpha, beta = np.median([(state.alpha.mean(), state.beta) for state in states], axis=0).tolist()
    return alpha, beta


def sample_clips(clips: list[Clip], n_tokens: int, n_words: int, settings: SamplerSettings, n_threads: int) -> ndarray:
    """(n_chains, n_tokens): each token's local topic, numbered across chains and clips, or -1 if that is nearly empty.

    Each chain of each clip has its own random stream, so the result does not depend on the number of threads.
    """

    effort, priors = settings.effort, {"alpha": settings.alpha, "beta": settings.beta}

    def run(job: tuple[int, Clip]) -> ndarray:
        seed = settings.seed * effort.n_chains + job[0]
        return _sample(job[1], settings.n_topics, n_words, seed, n_sweeps=effort.n_sweeps, **priors).assignments

    jobs = list(product(range(effort.n_chains), clips))
    topic, n_topics = np.full((effort.n_chains, n_tokens), -1), 0
    for (chain, clip), own in zip(jobs, map_in_threads(run, jobs, n_threads), strict=True):
        topic[chain, clip.tokens] = n_topics + own
        n_topics += own.max() + 1
    return take_or(number_chosen(np.bincount(topic[topic >= 0]) >= effort.least_tokens), topic, -1)


def clip_of_topics(clips: list[Clip], topic: ndarray) -> ndarray:
    """The number of each local topic's clip."""
    numbers = np.zeros(topic.max() + 2, np.int64)  # the last takes the -1s
    for clip in clips:
        numbers[topic[:, clip.tokens]] = clip.number
    return numbers[:-1]


def topic_vectors(topic: ndarray, words: ndarray, n_words: int) -> csr_array:
    """Word counts by local topic. `topic` is (n_chains, n_tokens)."""
    chain, token = np.nonzero(topic >= 0)
    shape = int(topic.max(initial=-1)) + 1, n_words
    return csr_array((np.ones(len(token), np.float32), (topic[chain, token], words[token])), shape)
