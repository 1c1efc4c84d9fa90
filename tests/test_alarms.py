"""Calibration, events, and learning from footage that is not clean."""

import numpy as np
import pandas as pd
import pytest
from support import during

from anom import CrowdDetector, TrafficCascade
from anom.alarms.calibration import OutlierRule, calibrate, outlier_bounds
from anom.alarms.channel import Prior
from anom.alarms.evidence import Cause, Evidence, Reading, Scores
from anom.alarms.tracking import EventRules, EventTracker
from anom.pipeline.judging import judge
from anom.sources.log import SourceLog
from anom.synthetic.common import Incident, film
from anom.synthetic.junction import junction_tracks
from anom.synthetic.walkway import walkway


def evidence_of(values, explain=None):
    starts = np.arange(len(values), dtype=float)
    readings = {"any": Reading(values, np.zeros((len(values), 2)))}
    return Evidence(starts, starts + 1, starts + 1, np.arange(len(values)), readings, explain, None)


def test_hysteresis_and_merging_make_one_event_of_one_incident():
    scores = np.array([-3, -0.5, 0.2, -0.5, 2, -3, 0.1, -3, -3, -3, -0.5, 1, -3.0])
    evidence = evidence_of(scores, lambda row, _: Cause(row + 0.5, row, 0, (0, 0, 1, 1), "running", "", row))
    tracker = EventTracker(SourceLog("a"), EventRules(0, 2, 1, {}))
    rows, updates = judge(evidence, Scores(("any",), scores[None]), tracker)
    events = [update.event for update in updates + tracker.close() if update.state == "end"]
    assert [(e.start_s, e.raised_s, e.end_s, e.peak_s, e.x) for e in events] == [
        (2, 3, 7, 4.5, 4),
        (11, 12, 12, 11.5, 11),
    ]
    assert np.flatnonzero(rows["alarm"]).tolist() == [2, 3, 4, 6, 11]


@pytest.mark.parametrize("law", ["exponential", "gumbel"])
def test_the_tail_is_extrapolated_far_past_the_training_peaks(law):
    draw, rates = getattr(np.random.default_rng(0), law), []
    unseen = evidence_of(draw(size=720 * 500))
    for _ in range(15):
        calibration = calibrate({"any": draw(size=120)}, {"any": Prior(1, 1.0, 0)}, 600)
        rates.append(np.count_nonzero(calibration.scores(unseen).worst >= 0) / 500)
    assert 1 / 3 < np.median(rates) < 3


def test_the_rate_asked_for_is_the_rate_got_on_an_hour_of_tracks():
    detector = TrafficCascade().fit(pd.DataFrame(junction_tracks(2400, seed=1, actuated=True)))
    normal = pd.DataFrame(junction_tracks(3600, seed=2, actuated=True))
    assert 10 / 3 < len(detector.detect(normal, false_alarms_per_hour=10).events) < 30


def test_incidents_in_training_video_are_discounted_and_scan_finds_them(tmp_path):
    incidents = [Incident("running", 30), Incident("fast_mover", 70), Incident("running", 100)]
    footage = film(tmp_path / "a.mp4", walkway(130, incidents, seed=1), 10)
    for events in (CrowdDetector().fit(footage).detect(footage).events, CrowdDetector().scan(footage).events):
        assert [len(during(events, incident)) for incident in incidents] == [1, 1, 1]
        assert len(events) == 3


def test_incidents_in_training_tracks_are_discounted(clean_table):
    incidents = [Incident(kind, 60 + 150 * i) for i, kind in enumerate(["red_light", "wrong_way"] * 2)]
    detector = TrafficCascade().fit(pd.DataFrame(junction_tracks(800, incidents, seed=1)))
    assert detector.discounted_s_ > 0
    assert [event.kind for event in detector.detect(clean_table).events] == ["wrong_way", "wrong_phase"]


def test_a_doubtful_peak_is_an_incident_only_for_a_channel_that_expects_them():
    peaks = {"any": np.append(1 + np.random.default_rng(0).exponential(0.4, 300).clip(0, 2), 4.8)}
    rule = OutlierRule(widest=4.0, is_wary=False)
    bounds = [outlier_bounds(peaks, {"any": Prior(1, 0.4, 1.0, doubt)}, rule, 5.0, True) for doubt in (np.inf, 3.0)]
    assert bounds[0].needed("any", 0) > 4.8 > bounds[1].needed("any", 0) > np.sort(peaks["any"])[-2]
