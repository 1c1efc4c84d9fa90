"""The two papers' comparisons, and what other readings of them score. Each figure is the median of three seeds.

    python bench/papers.py SCENES NAME...

A crowd's cells are AUROC, and the share of 30-frame clips judged rightly at the best threshold, which is how the paper
chose its own. Traffic's are AUROC.
"""

import json
import sys
import tempfile
import warnings
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import conftest  # noqa: F401 - keeps the libraries to one thread
import numpy as np
import pandas as pd
from accuracy import print_table, remembering_tracklets
from baselines import BASELINES, CLIP_S, SCORES, clip_counts
from sklearn.exceptions import ConvergenceWarning

from anom import CrowdDetector, TrafficCascade
from anom.common.arrays import normalised
from anom.crowd import boxes, cuboids, vocabulary
from anom.crowd.channels.unlikely import Unlikely
from anom.evaluation import evaluate
from anom.outputs.tables import write_events
from anom.traffic import pipeline
from anom.traffic.phases.clip_fit import ClipCategory

SEEDS = range(3)


def boxes_on_force(volume, random):
    """Fixed cuboids at random, but only where something moves."""
    size, forced = np.minimum(boxes.FIXED_SIZE, volume.shape), np.argwhere(volume > boxes.LEAST_FORCE)
    corners = (random.choice(forced, boxes.N_FIXED if len(forced) else 0) - size // 2).clip(0, volume.shape - size)
    return np.hstack([corners, corners + size]).astype(np.int32)


def whole_likelihood(channel, crowd, measure=Unlikely.measure):
    return measure(channel, crowd)._replace(values=-crowd.model.topics.log_likelihood(crowd.words.corpus) / 50)


EXACT = patch.object(boxes, "PEAK_SLACK", 0)
UNSCALED = patch.object(vocabulary, "FORCE_CODEBOOK", (1, 1000))
WHOLE = patch.object(Unlikely, "measure", whole_likelihood)
CROWD = {
    "`--paper`: size-adapted cuboids": ({}, []),
    "Fixed cuboids at random": ({"cuboids": "fixed"}, []),
    "Fixed cuboids at random, where there is force": (
        {"cuboids": "fixed"},
        [patch.object(cuboids, "random_boxes", boxes_on_force)],
    ),
    "Peaks must coincide exactly": ({}, [EXACT]),
    "1,000 words, and a class for every length": ({}, [UNSCALED]),
    "The whole clip's likelihood": ({}, [WHOLE]),
    "Strictly literal: all three": ({}, [EXACT, UNSCALED, WHOLE]),
}


def likelihood(category, documents):
    return np.exp(category.topics.log_likelihood(documents) / 10)


def likelihood_per_word(category, documents):
    return np.exp(category.topics.log_likelihood(documents) / documents.lengths.clip(1))


def mixture_cosine(category, documents):
    mixtures = category.topics.fold_in(documents).mixtures
    return (
        mixtures
        @ (mean := MEAN_MIXTURES[id(category.topics)])
        / np.linalg.norm(mixtures, axis=1)
        / np.linalg.norm(mean)
    )


MEAN_MIXTURES = {}
EQUATION_9 = {
    "the least expected word": ClipCategory.similarity,
    "the likelihood per word": likelihood_per_word,
    "the likelihood": likelihood,
    "the cosine of topic mixtures": mixture_cosine,
}
ONE_CHAIN = patch.dict(pipeline.EFFORTS, clips=replace(pipeline.FOR_CLIPS, n_chains=1))
LITERAL_SAMPLING = patch.dict(pipeline.EFFORTS, clips=replace(pipeline.FOR_CLIPS, n_chains=1, least_tokens=1))
TRAFFIC = {
    "alpha = 0.6 for each topic": ({"alpha": 0.6}, []),
    "One chain": ({}, [ONE_CHAIN]),
    "No MRF term": ({"coupling": 0.0}, []),
    "Strictly literal: alpha = 0.6, one chain, every topic, the likelihood": (
        {"alpha": 0.6},
        [LITERAL_SAMPLING, patch.object(ClipCategory, "similarity", likelihood)],
    ),
}


def judged(detector, patches, scene, work, **fitting):
    with ExitStack() as stack:
        for own in patches:
            stack.enter_context(own)
        detector.fit(scene / "train", **fitting).detect(scene / "test").save(work, report=False)


def auroc(scene, work):
    return evaluate(work, scene / "labels.csv", json.loads((scene / "scene.json").read_text())["window_s"]).figures[
        "auroc"
    ]


def share_judged_rightly(scene, work):
    """A clip is abnormal if labels cover most of it, normal if none touches it, and otherwise left out."""
    clips, labels = pd.read_csv(work / "scores.csv"), pd.read_csv(scene / "labels.csv")
    shared = np.minimum.outer(clips.end_s.values, labels.end_s.values)
    shared -= np.maximum.outer(clips.start_s.values, labels.start_s.values)
    shared = shared.clip(0) * (
        clips.source.map(lambda path: Path(path).name).to_numpy()[:, None] == labels.file.to_numpy()
    )
    abnormal = shared @ (labels.kind != "unsure") > (clips.end_s - clips.start_s) / 2
    scores, abnormal = (own[abnormal | ~shared.any(1)].to_numpy() for own in (clips.score, abnormal))
    return ((scores >= np.append(scores, np.inf)[:, None]) == abnormal).mean(1).max()


def crowd(scene, work):
    for name, (params, patches) in CROWD.items():
        runs = []
        for seed in SEEDS:
            judged(CrowdDetector.paper(random_state=seed, **params), patches, scene, work)
            runs.append((auroc(scene, work), share_judged_rightly(scene, work)))
        yield name, "{:.3f}, {:.0%}".format(*np.median(runs, 0))


def remembering_mixtures(stage, documents, kinds, fit=pipeline.SecondStage.fit):
    fits = fit(stage, documents, kinds)
    for kind, topics in zip(np.unique(kinds), fits, strict=True):
        MEAN_MIXTURES[id(topics)] = normalised(topics.fold_in(documents.select(kinds == kind)).mixtures.sum(0))
    return fits


def traffic(scene, work):
    def median(params, patches, **fitting):
        runs = [
            judged(TrafficCascade.paper(random_state=seed, **params), patches, scene, work, **fitting)
            or auroc(scene, work)
            for seed in SEEDS
        ]
        return f"{np.median(runs):.3f}"

    detector = TrafficCascade.paper().fit(scene / "train")
    grid, training = detector.model_.grid, [counts for _, counts in clip_counts(detector, scene / "train")]
    # The paper's categories are its patterns of flow. These stand for them: up and down, rightwards, leftwards.
    flows = training[0].reshape(len(training[0]), -1, 4).sum(1) @ np.eye(3)[[1, 0, 2, 0]]
    for reading, similarity in EQUATION_9.items():
        patches = [patch.object(ClipCategory, "similarity", similarity)]
        patches.append(patch.object(pipeline.SecondStage, "fit", remembering_mixtures))
        yield f"Eq. 9 as {reading}; categories found", median({}, patches)
        given = median({}, patches, clip_labels=flows.argmax(1)) if len(training) == 1 else ""
        yield f"Eq. 9 as {reading}; categories given", given
    yield (
        "One category of clips",
        median({}, [patch.object(pipeline, "find_clip_categories", lambda p, *_: np.zeros(len(p)))]),
    )
    yield from ((name, median(*own)) for name, own in TRAFFIC.items())

    tests = list(clip_counts(detector, scene / "test"))
    write_events(work / "events.csv", [])
    for name, (structure, new_model) in BASELINES.items():
        models = [structure(new_model, np.vstack(training), grid, seed) for seed in SEEDS]
        for scoring, score in SCORES.items():
            runs = []
            for model in models:
                pd.concat([score_rows(source, model, score, counts) for source, counts in tests]).to_csv(
                    work / "scores.csv"
                )
                runs.append(auroc(scene, work))
            yield f"{name}, by its {scoring}", f"{np.median(runs):.3f}"


def score_rows(source, model, score, counts):
    own, chances = model.judge(counts)
    starts = CLIP_S * np.arange(len(counts))
    scores = score(own, -np.log(chances + 1e-7))
    return pd.DataFrame({"source": source, "start_s": starts, "end_s": starts + CLIP_S, "score": scores})


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    tables = {"crowd": {}, "traffic": {}}
    for scene in (Path(sys.argv[1], name) for name in sys.argv[2:]):
        kind = json.loads((scene / "scene.json").read_text())["detector"]
        with tempfile.TemporaryDirectory() as folder, remembering_tracklets() if kind == "traffic" else ExitStack():
            tables[kind][scene.name] = dict({"crowd": crowd, "traffic": traffic}[kind](scene, Path(folder)))
    for table in filter(None, tables.values()):
        print_table(pd.DataFrame(table))
