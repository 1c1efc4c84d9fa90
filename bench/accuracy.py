"""Accuracy on a folder of labelled scenes: the default by three seeds, or ablations, or changed input.

    python bench/accuracy.py SCENES [--ablations | --changed] [--only NAME ...]

A scene has train/, test/, labels.csv, and scene.json with its "detector" and "window_s".
Each cell is AUROC, incidents found, and false alarms.
"""

import argparse
import json
import subprocess
import tempfile
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import conftest  # noqa: F401 - keeps the libraries to one thread
import numpy as np
import pandas as pd

from anom import CrowdDetector, TrafficCascade
from anom.crowd import channels as crowd_channels
from anom.evaluation import evaluate
from anom.pipeline.extraction import Extraction
from anom.traffic import channels as traffic_channels
from anom.traffic import pipeline
from anom.traffic.behaviours import joining
from anom.traffic.phases import cycle, learning
from anom.traffic.phases import model as phases

KINDS = {"crowd": CrowdDetector, "traffic": TrafficCascade}
CHANNELS = {"crowd": crowd_channels.BY_SCORING["surprise"], "traffic": traffic_channels.BY_SCORING["tracks"]}
NO_SWEEPS = patch.dict(pipeline.EFFORTS, tracks=replace(pipeline.FOR_JOINING, n_sweeps=0))
PARAMS = {
    "crowd": {
        "fixed-size random cuboids": {"cuboids": "fixed"},
        "whole-clip projections": {"cuboids": "projections"},
        "words of force alone": {"words": "force"},
        "no codebook": {"n_words": 1, "n_topics": 1},
        "one word for looks": {"n_words": 8},
        "no LDA": {"n_topics": 1},
        "likelihood as the score": {"scoring": "likelihood"},
    },
    "traffic": {
        "no links": {"links": False},
        "no MRF": {"coupling": 0.0},
        "no categories": {"n_categories": 1},
        "one phase topic": {"n_phases": 1},
        "clips as the score": {"scoring": "clips"},
    },
}


def without(channel):
    """Silences one channel. It keeps its share of the false alarms, so that the others' thresholds stay."""
    measure = channel.measure

    def silenced(*arguments):
        found = measure(*arguments)
        for values in (getattr(found, "values", found), getattr(found, "blame", np.zeros(0))):
            values[:] = -99
        return found

    return patch.object(channel, "measure", silenced)


def unordered(present, clips, topics):
    """Each second's phase is its clip's main topic, and says nothing of the next."""
    with patch.multiple(cycle, N_ROUNDS=1):
        fitted, _ = cycle.learn_cycle(present, clips, topics)
    states = np.eye(len(topics))[topics.fold_in(clips).mixtures.argmax(1)].repeat(cycle.PARTS, 1) / cycle.PARTS
    return replace(fitted, transitions=np.tile(fitted.occupancy, (len(fitted.occupancy), 1))), states


def variants(kind):
    """Name, detector, and a context in which to run it."""
    detector = KINDS[kind]
    yield "default", detector(), nullcontext()
    yield from ((name, detector(**params), nullcontext()) for name, params in PARAMS[kind].items())
    if kind == "traffic":
        blind = patch.object(phases, "_given_those_crossing", lambda moments, *_: np.ones((len(moments), 1)))
        yield "no evidence from those crossing", detector(), blind
        yield "no sweeps of the first stage", detector(), NO_SWEEPS
        yield "every far link that fits", detector(), patch.object(joining, "LEAST_AGREEMENT", 0)
        yield (
            "no second LDA: the hidden Markov model starts at random",
            detector(),
            patch.object(learning, "N_SWEEPS", 0),
        )
        yield (
            "no hidden Markov model: the LDA's phases, in no order",
            detector(),
            patch.object(learning, "learn_cycle", unordered),
        )
    for channel in CHANNELS[kind]:
        yield f"no `{channel.kind}` channel", detector(), without(channel)


def cell(scene, folder, window_s):
    figures = evaluate(folder, scene / "labels.csv", window_s).figures
    return f"{figures['auroc']:.3f}, {figures['found']}/{figures['incidents']}, {figures['false_alarms']}"


def remembering_tracklets():
    """Tracklets depend on no parameter, so each video is tracked once."""
    read, known = Extraction.read, {}

    def cached(extraction, recording, threaded=False):
        if recording.log.source not in known:
            known[recording.log.source] = list(read(extraction, recording, threaded)), extraction.picture.view
        blocks, extraction.picture.view = known[recording.log.source]
        extraction.axes = blocks[0].axes
        return iter(blocks)

    return patch.object(Extraction, "read", cached)


def defaults(scene, kind, window_s, work):
    """The median of each figure over three seeds, and the fewest incidents that any found."""
    runs = []
    with remembering_tracklets() if kind == "traffic" else nullcontext():
        for seed in range(3):
            KINDS[kind](random_state=seed).fit(scene / "train").detect(scene / "test").save(work, report=False)
            runs.append(evaluate(work, scene / "labels.csv", window_s).figures)
    figures = pd.DataFrame(runs)[["auroc", "found", "incidents", "false_alarms", "normal_hours"]].astype(float)
    median = figures.median()
    yield "AUROC", "" if np.isnan(median.auroc) else f"{median.auroc:.3f}"
    yield "Found", f"{median.found:.0f} of {median.incidents:.0f}" if median.incidents else ""
    yield "By the worst seed", f"{figures.found.min():.0f}" if median.incidents else ""
    normal_min = 60 * median.normal_hours
    yield "False alarms", f"{median.false_alarms:.0f} in {normal_min:.1f} min" if normal_min else ""


def ablations(scene, kind, window_s, work):
    with remembering_tracklets() if kind == "traffic" else nullcontext():
        for name, detector, context in variants(kind):
            with context:
                detector.fit(scene / "train").detect(scene / "test").save(work, report=False)
            yield name, cell(scene, work, window_s)


def change_file(path, target, change):
    target.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".mp4":
        graph = {"mirrored": "hflip", "rescaled": "scale=trunc(iw*0.75)*2:-2", "another rate": "fps=source_fps*0.8"}[
            change
        ]
        command = [
            "ffmpeg",
            "-v",
            "error",
            "-y",
            "-i",
            path,
            "-vf",
            graph,
            "-crf",
            "16",
            "-preset",
            "ultrafast",
            target,
        ]
        subprocess.run(command, check=True)
        return
    table = pd.read_csv(path, sep=None, engine="python")
    times = table.filter(regex="(?i)^time").iloc[:, 0]
    changed = {
        "mirrored": table.assign(x=-table.x),
        "rescaled": table.assign(x=table.x * 0.37, y=table.y * 0.37),
        "another rate": table[times.rank(method="dense") % 4 > 0],
    }
    changed[change].to_csv(target, index=False)


def changes(scene, kind, window_s, work):
    def run(detector, train, test, **reading):
        detector.fit(train, **reading).detect(test).save(work, report=False)
        return cell(scene, work, window_s)

    for change in ("mirrored", "rescaled", "another rate"):
        for path in scene.glob("t*/*"):
            change_file(path, work / change / path.relative_to(scene), change)
        yield change, run(detector := KINDS[kind](), work / change / "train", work / change / "test")
    half_s = sum(block.end_s - block.start_s for block in detector.fitted_.basis.sample) / len(detector.sources_) / 2
    yield "half the training", run(KINDS[kind](), scene / "train", scene / "test", duration=half_s)


def print_table(table):
    lines = [["", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--ablations", dest="rows", action="store_const", const=ablations, default=defaults)
    parser.add_argument("--changed", dest="rows", action="store_const", const=changes, help="the input, not the method")
    parser.add_argument("--only", nargs="+", help="names of scenes")
    arguments = parser.parse_args()
    tables = {kind: {} for kind in KINDS}
    for path in sorted(arguments.scenes.glob("*/scene.json")):
        if not arguments.only or path.parent.name in arguments.only:
            facts, rows = json.loads(path.read_text()), arguments.rows
            with tempfile.TemporaryDirectory() as folder:
                column = dict(rows(path.parent, facts["detector"], facts["window_s"], Path(folder)))
            tables[facts["detector"]][path.parent.name] = column
    for table in map(pd.DataFrame, filter(None, tables.values())):
        print_table(table.T if arguments.rows is defaults else table)
