"""Lessons are narrow, listed and reversible, and training keeps what it needs."""

import json
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support import run

import anom
from anom import CrowdDetector, InputError, TrafficCascade
from anom.pipeline import fitting, recurrence, sample
from anom.synthetic.common import Incident, film
from anom.synthetic.junction import junction_tracks
from anom.synthetic.walkway import walkway


def frames_of(seconds, *incidents, **settings):
    return np.array(list(walkway(seconds, incidents, **settings)))


def kinds(detector, source):
    return [event.kind for event in detector.detect(source, fps=10).events]


def test_a_taught_crowd_alarm_and_its_like_are_gone_and_real_incidents_are_still_found(crowd, clean_video):
    taught, again = (frames_of(12, Incident("fast_mover", 4), seed=seed) for seed in (4, 5))
    assert kinds(crowd, [taught, again]) == ["fast_mover"] * 2
    crowd.partial_fit(taught, fps=10, start=2, duration=8)
    assert not kinds(crowd, [taught, again])
    assert [event.kind for event in crowd.detect(clean_video).events] == ["running"]


def test_teaching_a_door_that_slides_across_the_path_costs_no_bicycle(crowd):
    sliding, bicycle = frames_of(5, seed=6), frames_of(8, Incident("fast_mover", 3), seed=4)
    door = np.random.default_rng(0).integers(150, 255, (17, 4, 1)).repeat(5, 0).repeat(5, 1)
    for index, frame in enumerate(sliding):
        frame[150:235, 300 - 6 * index : 320 - 6 * index] = door
    assert kinds(crowd, sliding)
    crowd.partial_fit(sliding, fps=10)
    assert not kinds(crowd, sliding)
    assert kinds(crowd, bicycle) == ["fast_mover"]


def test_teaching_one_panic_leaves_the_next(crowd):
    taught, another = (frames_of(9, Incident("running", 4), seed=seed) for seed in (3, 8))
    crowd.partial_fit(taught, fps=10, start=4, duration=4)
    assert "running" in kinds(crowd, another)


def test_a_taught_traffic_alarm_is_gone_and_real_incidents_are_still_found(traffic, clean_table):
    taught = pd.DataFrame(junction_tracks(90, [Incident("u_turn", 40)], seed=5))
    (alarm,), before = traffic.detect(taught).events, traffic.detect(clean_table).events
    traffic.partial_fit(taught, start=alarm.start_s - 15, duration=35)
    assert not traffic.detect(taught).events
    assert traffic.detect(clean_table).events == before


def test_a_lesson_says_its_cost_is_listed_and_can_be_undone(crowd_model, crowd, clean_video, tmp_path):
    model = shutil.copy(crowd_model, tmp_path / "m.anom")
    said = run("fit", "crowd", clean_video, "--update", model, "--start", 7, "--duration", 7).stderr
    assert "Lesson 1, 7 s" in said
    assert "running" in said.partition("Things like")[2]
    assert not anom.load(model).detect(clean_video).events
    (lesson,) = json.loads(run("info", model).stdout)["lessons"]
    assert 0 < lesson["quiets"]["running"] < 1
    assert "there is no lesson 2: the model has 1" in run("forget", model, 2).stderr
    assert run("forget", model, 1).returncode == 0
    pd.testing.assert_frame_equal(*(d.detect(clean_video).scores_frame() for d in (anom.load(model), crowd)))


def test_another_cameras_footage_or_tracks_are_no_lesson(crowd, junction_video, traffic, clean_table):
    with pytest.raises(InputError, match="view does not match"):
        crowd.partial_fit(junction_video)
    with pytest.raises(InputError, match="not in the model's coordinates"):
        traffic.partial_fit(clean_table.assign(x=clean_table.x + 500_000))
    assert crowd.lessons_ == traffic.lessons_ == []


def test_adding_more_than_can_be_kept_erases_neither_the_first_training_nor_a_lesson(crowd_model, monkeypatch):
    monkeypatch.setattr(sample, "MAX_BYTES", 360_000)
    normal, detector = crowd_model.with_name("normal.mp4"), CrowdDetector(n_topics=1, n_words=8)
    first = detector.fit(normal, duration=10).fitted_.basis.sample
    for start_s in (10, 80):
        detector.partial_fit(normal, start=start_s, duration=65)
    kept = Counter(block.lesson for block in detector.fitted_.basis.sample)
    assert kept[0] == len(first)
    assert 3 < kept[1] == pytest.approx(kept[2], abs=4)
    assert kept[1] + kept[2] < 40
    assert [lesson["lesson"] for lesson in detector.forget(1).lessons_] == [2]


def test_the_kept_sample_is_bounded_and_spread_out():
    heads = [sample.Head(i, 1000, i == 0, 0, familiar=i < 10, active=i % 500 < 400) for i in range(2000)]
    chosen = sample.choose(heads, 10, seed=0, n_bytes=200_000)
    assert len(chosen) == 200
    assert chosen[:10].tolist() == list(range(10))
    assert np.histogram(chosen, 4, (0, 2000))[0].min() > 0
    assert (chosen % 500 < 400).all()


def test_long_training_keeps_a_spell_of_permitted_turns(traffic_model, monkeypatch):
    def turning(seconds, seed):
        return pd.DataFrame(junction_tracks(seconds, [Incident("u_turn", at) for at in range(5, seconds, 12)], seed))

    monkeypatch.setattr(sample, "MAX_BYTES", 1_200_000)
    monkeypatch.setattr(recurrence, "SPELL_S", 900.0)
    monkeypatch.setattr(fitting, "SHORTEST_INPUT_S", 2700.0)
    normal = pd.read_csv(traffic_model.with_name("normal.csv"))
    detector = TrafficCascade(n_phases=2).fit([normal, normal, turning(480, 2), normal, normal])
    assert len(detector.detect(turning(180, 3)).events) <= 1
    wrong_way = pd.DataFrame(junction_tracks(40, [Incident("wrong_way", 10)], seed=2))
    assert [event.kind for event in detector.detect(wrong_way).events] == ["wrong_way"]


def test_an_empty_scene_backs_no_rate(tmp_path):
    busy = frames_of(12, seed=1)
    ground = np.median(busy, axis=0).astype(np.uint8)
    empty = film(tmp_path / "empty.mp4", [ground] * 900, 10, noise=14, preset="ultrafast", crf=26)
    alone, both = (CrowdDetector(n_topics=1).fit(sources, fps=10).calibration_ for sources in (busy, [busy, empty]))
    assert both.backed_s == alone.backed_s < 12.1


def test_a_model_says_what_it_is_not_ready_to_see(traffic_model, traffic, clean_table, tmp_path):
    model, why = tmp_path / "m.anom", "2 cycles of the lights seen, about 10 needed"
    fitted = run("fit", "traffic", traffic_model.with_name("normal.csv"), "--duration", 145, "-o", model)
    assert f"red-light runs: {why}" in fitted.stderr
    assert json.loads(run("info", model).stdout)["readiness"]["wrong_phase"]["why"] == why
    result = anom.load(model).detect(clean_table)
    assert [event.kind for event in result.events] == ["wrong_way"]
    assert [result.summary["readiness"][kind]["ready"] for kind in ("wrong_way", "wrong_phase")] == [True, False]
    assert why in result.report()
    assert not any(traffic.readiness_.values())


def test_a_crowd_model_is_ready_for_what_it_finds_and_no_more(crowd, crowd_model):
    brief = CrowdDetector().fit(crowd_model.with_name("normal.mp4"), duration=10)
    assert not kinds(brief, frames_of(10, Incident("intrusion", 2), seed=4))
    assert "too few people" in brief.readiness_["intrusion"]
    assert brief.readiness_["running"] is None
    assert not any(crowd.readiness_.values())


@pytest.mark.parametrize("threshold", [-3.0, 0.0, 2.0])
def test_the_value_that_a_channel_needs_scores_the_threshold(crowd, threshold):
    from anom.alarms.evidence import Evidence, Reading

    calibration = crowd.calibration_
    readings = {kind: Reading(np.array([calibration.needed(kind, threshold)]), None) for kind in calibration.tails}
    scores = calibration.scores(Evidence(None, None, None, None, readings, None, None))
    assert [scores[kind][0] for kind in readings] == pytest.approx([threshold] * len(readings), abs=1e-3)


def test_a_stretch_has_the_windows_of_the_whole_file_wherever_it_starts(crowd, clean_video):
    whole, stretch = (crowd.detect(clean_video, start=start_s).sources[0].rows for start_s in (0, 7.1))
    np.testing.assert_allclose(stretch["start_s"][1:], whole["start_s"][-len(stretch) + 1 :])
