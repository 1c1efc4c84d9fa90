"""As published, both methods must detect. Each bar is far above chance."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from anom import CrowdDetector, TrafficCascade
from anom.crowd import boxes
from anom.synthetic.common import Incident, film
from anom.synthetic.junction import junction_tracks
from anom.synthetic.walkway import walkway


def auroc(result, incidents, after_s):
    """Over clips: those that hold an incident `after_s` after its start, against those that hold no part of any."""
    rows = result.sources[0].rows
    starts, ends = np.array([(own.start_s, own.end_s) for own in incidents]).T[..., None]
    abnormal = ((rows["start_s"] <= starts + after_s) & (starts + after_s < rows["end_s"])).any(0)
    sure = abnormal | ((rows["end_s"] <= starts + 0.01) | (rows["start_s"] >= ends)).all(0)
    return roc_auc_score(abnormal[sure], rows["score"][sure])


@pytest.fixture(scope="module")
def panics(tmp_path_factory):
    folder, incidents = tmp_path_factory.mktemp("panics"), [Incident("running", at) for at in (4, 20, 36)]
    normal = film(folder / "normal.mp4", walkway(40, fps=30), 30)
    eventful = film(folder / "eventful.mp4", walkway(40, incidents, fps=30, seed=1), 30)
    return lambda **params: auroc(CrowdDetector.paper(**params).fit(normal).detect(eventful), incidents, 0.5)


def test_size_adapted_cuboids_find_a_panic_better_than_fixed_ones_or_exact_coincidence(panics, monkeypatch):
    adapted = panics()
    assert adapted > 0.8
    assert adapted > panics(cuboids="fixed") + 0.1
    monkeypatch.setattr(boxes, "PEAK_SLACK", 0)
    assert adapted > panics() + 0.1


def test_the_cascade_finds_wrong_way_drivers_and_blames_them():
    incidents = [Incident("wrong_way", at) for at in (30, 130, 250)]
    eventful = pd.DataFrame(junction_tracks(300, incidents, seed=2))
    result = (
        TrafficCascade.paper().fit(pd.DataFrame(junction_tracks(480, seed=1))).detect(eventful, false_alarms_per_hour=3)
    )
    assert auroc(result, incidents, 4) > 0.95
    worst = sorted(result.events, key=lambda event: -event.score)[: len(incidents)]
    assert {int(event.track_ids[0]) for event in worst} == {own.track_ids[0] for own in incidents}


def taking_turns(n_clips, seed, offences=()):
    """Two roads, each of which has the junction for a clip. In an offence's clip, one vehicle takes the other road."""
    random, steps, tracks = np.random.default_rng(seed), np.arange(0, 5, 0.2), []
    for clip in range(n_clips):
        for vehicle in range(6):
            way = 1j ** (clip + 2 * vehicle + (clip in offences and vehicle == 0))
            path = way * (40 * steps - 100 + 8j) + random.normal(0, 1, len(steps))
            times_s = 12 * clip + random.uniform(0, 6) + steps
            tracks.append(
                pd.DataFrame({"time_s": times_s, "track_id": 6 * clip + vehicle, "x": path.real, "y": path.imag})
            )
    return pd.concat(tracks)


def test_the_cascade_finds_a_usual_movement_in_the_wrong_phase():
    offences = 3, 8, 14, 17
    result = TrafficCascade.paper().fit(taking_turns(40, 1)).detect(taking_turns(20, 2, offences))
    assert auroc(result, [Incident("red_light", 12 * clip, 12 * clip + 12) for clip in offences], 6) > 0.95
    assert [int(event.track_ids[0]) for event in result.events] == [6 * clip for clip in offences]
