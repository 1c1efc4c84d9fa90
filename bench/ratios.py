"""CPU time beside the floor or the fastest peer, in one run, start-up excluded.

python bench/ratios.py SCENES [kernels samplers decoding cores]
"""

import json
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import av
import conftest  # noqa: F401 - keeps the libraries to one thread
import numpy as np
import tomotopy
from accuracy import KINDS
from kernel_cases import CASES, SIZES
from scipy.sparse import csr_array
from scipy.special import gammaln

import anom
from anom.pipeline.blocks import concatenated
from anom.topics import LDA, MRFLDA
from anom.topics.sampling import sample
from anom.traffic.behaviours.local_topics import cut_clips
from anom.traffic.words.tokens import Tokens


def best(*works, clock=time.process_time, rounds=3):
    """The least time of each, taking turns so that a busy moment hurts none alone."""
    return np.min([[timeit.timeit(work, number=1, timer=clock) for work in works] for _ in range(rounds)], 0)


def kernels(scenes, work):
    for case in CASES:
        ratios = [np.divide(*best(*case(size)[::-1], clock=time.perf_counter, rounds=30)) for size in SIZES.values()]
        print(f"{case.__name__}: {ratios[0]:.1f}x small, {ratios[1]:.1f}x large")


def tomotopy_model(docs, n_topics, alpha):
    model = tomotopy.LDAModel(k=n_topics, alpha=alpha, eta=0.01, seed=0)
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


def samplers(scenes, work):
    from anom.topics.corpus import Corpus

    random = np.random.default_rng(0)
    truth = random.dirichlet(np.full(5000, 0.02), 40)
    counts = csr_array(
        np.array([random.multinomial(200, mix @ truth) for mix in random.dirichlet(np.full(40, 0.1), 1000)])
    )
    corpus = Corpus.from_counts(counts)
    docs = np.split(corpus.words, corpus.offsets[1:-1])
    for k in (4, 30, 100):
        peers = [tomotopy_model(docs, k, 0.1) for _ in range(3)]
        peer = peers[0]
        ours, theirs = best(
            lambda k=k: LDA(k, 0.1, 0.01, 200, 0).fit(counts), lambda p=peers: p.pop().train(200, workers=1)
        )
        own = sample(corpus, k, alpha=0.1, beta=0.01, n_sweeps=200, seed=0).assignments
        fits = (
            fit_per_token(docs, [own], k),
            fit_per_token([np.array(d.words) for d in peer.docs], [d.topics for d in peer.docs], k),
        )
        print(f"LDA K={k}: {theirs / ours:.1f}x, {40 / ours:.0f} M tokens/s; fit {fits[0]:.3f} against {fits[1]:.3f}")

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


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-nostdin", *map(str, arguments)], check=True)


def decode(path):
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        return sum(1 for _ in container.decode(video=0))


def looped(scene, work, seconds=600):
    """A detector for the scene, and its test files end to end, repeated."""
    kind = KINDS[json.loads((scene / "scene.json").read_text())["detector"]]
    (work / "list.txt").write_text("".join(f"file '{path.resolve()}'\n" for path in sorted(scene.glob("test/*"))) * 40)
    ffmpeg("-f", "concat", "-safe", 0, "-i", work / "list.txt", "-t", seconds, "-c", "copy", work / "looped.mp4")
    return kind(n_jobs=1).fit(scene / "train"), work / "looped.mp4"


def decoding(scenes, work):
    def compare(name, detector, video, seconds):
        ours, floor = best(
            lambda: detector.detect(video).save(work / "out", report=False), lambda: decode(video), rounds=2
        )
        print(f"{name}: {ours / floor:.2f}x decoding; {seconds / ours:.0f} cameras a core")

    for name in ("street-c", "highway", "ped2-odd", "umn-indoor", "umn-lawn"):
        detector, video = looped(scenes / name, work)
        compare(name, detector, video, 600)
    ffmpeg("-i", video, "-t", 29, "-vf", "scale=1920:1080", "-b:v", "4M", "-preset", "veryfast", work / "large.mp4")
    compare("umn-lawn at 1080p", detector, work / "large.mp4", 29)


def cores(scenes, work):
    detector, video = looped(scenes / "umn-lawn", work, 240)
    for name, sources in (("one file", [video]), ("four files", [video] * 4)):
        runs = [lambda n=n, s=sources: detector.set_params(n_jobs=n).detect(s) for n in (1, 2)]
        print(f"{name}: {np.divide(*best(*runs, clock=time.perf_counter, rounds=2)):.2f}x faster on two cores")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for part in (kernels, samplers, decoding, cores):
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(Path(sys.argv[1]), Path(folder))
