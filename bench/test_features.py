"""Every feature through Python and the command line, and each stage of the cascade, on generated input."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import anom
from anom.crowd.observed import Observed
from anom.crowd.trails import Trails
from anom.crowd.vocabulary import learn_vocabulary
from anom.pipeline.blocks import concatenated
from anom.pipeline.extraction import Extraction
from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions
from anom.synthetic.common import Incident, film
from anom.synthetic.junction import junction_pictures, junction_tracks
from anom.synthetic.walkway import walkway
from anom.topics import LDA
from anom.traffic.behaviours.categories import cluster_topics
from anom.traffic.behaviours.local_topics import cut_clips, sample_clips, topic_vectors
from anom.traffic.words.tokens import Tokens

SECONDS = {"crowd": (30, 300), "junction": (60, 600), "tracks": (300, 7200)}


def slow(benchmark, work):
    return benchmark.pedantic(work, rounds=2)


@pytest.fixture(
    scope="module", params=[(kind, s) for kind in SECONDS for s in SECONDS[kind]], ids="{0[0]}-{0[1]}s".format
)
def scene(request, tmp_path_factory):
    (kind, seconds), folder = request.param, tmp_path_factory.mktemp("scene")
    planted = [Incident("running" if kind == "crowd" else "wrong_way", at) for at in range(20, seconds, 200)]
    if kind == "tracks":
        source = folder / "a.csv"
        pd.DataFrame(junction_tracks(seconds, planted, break_s=6)).to_csv(source, index=False)
    else:
        source = film(folder / "a.mp4", (walkway if kind == "crowd" else junction_pictures)(seconds, planted), 10)
    detector = (anom.CrowdDetector if kind == "crowd" else anom.TrafficCascade)(n_jobs=1).fit(source)
    detector.save(folder / "m.anom")
    return detector, source, folder / "m.anom"


def test_fit(benchmark, scene):
    assert slow(benchmark, lambda: type(scene[0])(n_jobs=1).fit(scene[1])).calibration_.backed_s


def test_detect(benchmark, scene):
    assert slow(benchmark, lambda: scene[0].detect(scene[1])).sources[0].log.analysed_s


def test_load(benchmark, scene):
    assert slow(benchmark, lambda: anom.load(scene[2])).model_


def test_report(benchmark, scene):
    assert slow(benchmark, scene[0].detect(scene[1]).report)


@pytest.mark.parametrize("command", ["detect", "scan", "watch", "info"])
def test_command(benchmark, scene, command, tmp_path):
    detector, source, model = scene
    first = {"scan": [detector.name], "info": []}.get(command, [model])
    line = [sys.executable, "-m", "anom", command, *first, source, "-o", tmp_path / "out"]
    assert benchmark.pedantic(lambda: subprocess.run(line, capture_output=True)).returncode == 0


def test_stages(benchmark, scene):
    """The first stage of learning: the codebook, or the table reader."""
    detector, source, _ = scene
    pipeline = detector.fitted_.pipeline
    if detector.name == "crowd":
        cuboids = Observed.of(concatenated(detector.fitted_.basis.sample), detector.model_.perspective)
        (trails := Trails()).push(cuboids)
        usual_speed = detector.model_.maps.overall_speed
        assert slow(benchmark, lambda: learn_vocabulary(cuboids, trails, usual_speed, 256, 0))
    elif source.suffix == ".csv":
        assert slow(benchmark, lambda: recordings(source, ReadOptions())[0].detections())
    else:
        (recording,) = recordings(source, ReadOptions())
        assert slow(benchmark, lambda: list(Extraction(pipeline, recording.log, detector.view_, None).read(recording)))


@pytest.fixture(scope="module", params=SECONDS["tracks"])
def cascade(request):
    detector = anom.TrafficCascade().fit(pd.DataFrame(junction_tracks(request.param, break_s=6)))
    pipeline = detector.fitted_.pipeline
    model, block = detector.model_, concatenated(detector.fitted_.basis.sample)
    tokens = Tokens.of(model.ground.laid_out(block.arrays["points"]), model.grid)
    clips = cut_clips(tokens, tokens.wordy, tokens.links(True, True), 12, 0.02)

    def local_topics():
        return sample_clips(clips, len(tokens), model.grid.n_words, model.sampler, 1)

    topics = topic_vectors(local_topics(), tokens.word, model.grid.n_words)
    evidence = pipeline.scorer(model).push(block)
    return {
        "words": lambda: Tokens.of(block.arrays["points"], model.grid),
        "links": lambda: tokens.links(True, True),
        "local_topics": local_topics,
        "clustering": lambda: cluster_topics(topics, model.grid, None, True, 0),
        "all_learning": lambda: pipeline.learn([detector.fitted_.basis.sample], None, True, 1),
        "surprise": lambda: pipeline.scorer(model).push(block),
        "blame": lambda: evidence.explain(len(evidence.row) // 2, "wrong_phase"),
    }


@pytest.mark.parametrize("stage", ["words", "links", "local_topics", "clustering", "all_learning", "surprise", "blame"])
def test_cascade(benchmark, cascade, stage):
    assert slow(benchmark, cascade[stage]) is not None


@pytest.mark.parametrize("n_docs", [50, 2000])
@pytest.mark.parametrize("n_topics", [4, 30, 100, 1000])
def test_gibbs(benchmark, n_docs, n_topics):
    counts = np.random.default_rng(0).poisson(0.1, (n_docs, 1000))
    assert slow(benchmark, lambda: LDA(n_topics, 0.1, 0.01, 50, 0).fit(counts)).n_topics_
