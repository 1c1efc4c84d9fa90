"""LDA and MRFLDA against tomotopy on one worker, in CPU time. Ours includes reading the counts; tomotopy's does not.

    python bench/samplers.py SCENES

Each cell is how many times faster, and by how much our log-probability a token is the higher.
"""

import sys
from pathlib import Path

import conftest  # noqa: F401 - keeps the libraries to one thread
import numpy as np
import pandas as pd
import tomotopy
from accuracy import print_table
from ratios import best
from scipy.sparse import csr_array
from scipy.special import gammaln

import anom
from anom.pipeline.blocks import concatenated
from anom.topics import LDA, MRFLDA
from anom.topics.corpus import Corpus
from anom.topics.sampling import sample
from anom.traffic.behaviours.local_topics import cut_clips
from anom.traffic.words.tokens import Tokens

N_TOKENS, N_SWEEPS = 100_000, 200


def tomotopy_model(docs, n_topics, alpha, seed=0):
    model = tomotopy.LDAModel(k=n_topics, alpha=alpha, eta=0.01, seed=seed)
    model.optim_interval = 0
    for doc in docs:
        model.add_doc([str(word) for word in doc])
    model.train(0, workers=1)
    return model


def fit_per_token(docs, assignments, n_topics):
    """log p(words, topics) by one formula for both samplers."""
    words, topics = np.unique(np.concatenate(docs), return_inverse=True)[1], np.concatenate(assignments)
    total = 0.0
    owners = np.repeat(np.arange(len(docs)), [len(doc) for doc in docs])
    for rows, columns, prior in ((owners, topics, 0.1), (topics, words, 0.01)):
        counts = csr_array((np.ones(len(rows)), (rows, columns)))
        mass = prior * counts.shape[1]
        total += (gammaln(counts.data + prior) - gammaln(prior)).sum() - (
            gammaln(counts.sum(1) + mass) - gammaln(mass)
        ).sum()
    return total / len(words)


def generated(shortest, longest):
    random = np.random.default_rng(0)
    truth, mixtures = (
        random.dirichlet(np.full(5000, 0.02), 40),
        random.dirichlet(np.full(40, 0.1), 2 * N_TOKENS // (shortest + longest)),
    )
    return csr_array([random.multinomial(random.integers(shortest, longest + 1), mix @ truth) for mix in mixtures])


def plain(counts, n_topics):
    corpus = Corpus.from_counts(counts)
    docs = np.split(corpus.words, corpus.offsets[1:-1])
    peers = [tomotopy_model(docs, n_topics, 0.1, seed) for seed in range(3)]
    waiting = iter(peers)
    ours, theirs = best(
        lambda: LDA(n_topics, 0.1, 0.01, N_SWEEPS, 0).fit(counts), lambda: next(waiting).train(N_SWEEPS, workers=1)
    )
    own = [
        sample(corpus, n_topics, alpha=0.1, beta=0.01, n_sweeps=N_SWEEPS, seed=seed).assignments for seed in range(3)
    ]
    our_fit = np.median([fit_per_token(docs, [topics], n_topics) for topics in own])
    their_fit = np.median(
        [fit_per_token([np.array(d.words) for d in p.docs], [d.topics for d in p.docs], n_topics) for p in peers]
    )
    return f"{theirs / ours:.1f}, {our_fit - their_fit:+.3f}"


def linked(scenes):
    detector = anom.TrafficCascade.paper().fit(scenes / "junction-a-tracks/train")
    tokens = Tokens.of(concatenated(detector.fitted_.basis.sample).arrays["points"], detector.model_.grid)
    clips = cut_clips(tokens, np.ones(len(tokens), bool), tokens.links(False, True), 12, 1.0)
    problems = [
        (
            csr_array((np.ones(len(c.tokens)), (c.corpus.docs, c.corpus.words))),
            csr_array((c.field.weights, c.field.docs, c.field.offsets), (len(c.corpus),) * 2),
        )
        for c in clips
    ]
    peers = [
        [tomotopy_model(np.split(c.corpus.words, c.corpus.offsets[1:-1]), 30, 0.6) for c in clips] for _ in range(3)
    ]
    ours, theirs = best(
        lambda: [MRFLDA(30, 0.6, 0.01, random_state=0).fit(counts, links=links) for counts, links in problems],
        lambda: [peer.train(200, workers=1) for peer in peers.pop()],
    )
    print(f"MRFLDA on {len(clips)} clips: {theirs / ours:.1f}x")


if __name__ == "__main__":
    corpora = {
        f"{a} to {b} tokens" if a < b else f"{a} tokens": generated(a, b) for a, b in ((20, 20), (45, 110), (200, 200))
    }
    cells = {name: {f"{k} topics": plain(counts, k) for k in (4, 30, 100, 1000)} for name, counts in corpora.items()}
    print_table(pd.DataFrame(cells))
    linked(Path(sys.argv[1]))
