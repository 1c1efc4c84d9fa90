"""One contract for both detectors."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import anom
from anom.common import threads
from anom.pipeline.judging import Judge
from anom.synthetic.common import Incident
from anom.synthetic.walkway import walkway


@pytest.fixture(params=["crowd", "tracks", "junction"])
def case(request):
    model, source = {
        "crowd": ("crowd_model", "clean_video"),
        "tracks": ("traffic_model", "clean_table"),
        "junction": ("junction_model", "junction_video"),
    }[request.param]
    return anom.load(request.getfixturevalue(model)), request.getfixturevalue(source)


def test_saving_and_loading_change_nothing(case, tmp_path):
    detector, source = case
    before = detector.detect(source)
    detector.save(tmp_path / "m.anom")
    after = anom.load(tmp_path / "m.anom").detect(source)
    assert before.events
    assert after.events == before.events == detector.detect(source).events
    pd.testing.assert_frame_equal(after.scores_frame(), before.scores_frame())


def test_watching_a_file_gives_the_events_of_detect(case):
    detector, source = case
    updates = list(detector.watch(source))
    assert [update.event for update in updates if update.state == "end"] == detector.detect(source).events
    states = [update.state for update in updates if update.id == 1]
    assert states == ["start", *["update"] * (len(states) - 2), "end"]


def test_input_cut_where_an_event_was_raised_still_raises_it(case):
    detector, source = case
    for event in detector.detect(source).events:
        assert detector.detect(source, duration=event.raised_s).events[-1].start_s == event.start_s


def test_the_false_alarm_rate_moves_only_the_threshold(case):
    detector, source = case
    strict, lax = (detector.detect(source, false_alarms_per_hour=rate).scores_frame() for rate in (1e-30, 3600))
    np.testing.assert_array_equal(strict.score, lax.score)
    assert strict.alarm.sum() == 0 < lax.alarm.sum()


def test_pushing_frames_one_by_one_gives_the_same_rows(crowd):
    frames = np.array(list(walkway(10, [Incident("running", 5)], seed=3)))
    stream, rows = crowd.stream(), []
    for index, frame in enumerate(frames):
        stream.push_frame(index / 10, frame)
        rows += stream.rows.tolist()
    stream.close()
    np.testing.assert_allclose(rows + stream.rows.tolist(), crowd.detect(frames, fps=10).sources[0].rows.tolist())


def test_pushing_a_trackers_frames_gives_the_same_scores_and_events(traffic, clean_table):
    stream, updates, rows = traffic.stream("table"), [], []
    for time_s, frame in clean_table.groupby("time_s"):
        updates += stream.push_tracks(time_s, frame.track_id.tolist(), frame[["x", "y"]])
        rows += stream.rows.tolist()
    ended = [update.event for update in updates + stream.close() if update.state == "end"]
    result = traffic.detect(clean_table)
    assert ended == result.events
    assert rows + stream.rows.tolist() == result.sources[0].rows.tolist()
    with pytest.raises(anom.InputError, match="backwards"):
        stream.push_tracks(0, [], [])


@pytest.mark.parametrize("kind", [anom.CrowdDetector, anom.TrafficCascade])
def test_parameters_follow_scikit_learn(kind):
    detector = kind.paper(random_state=3)
    assert clone(detector).get_params() == detector.get_params() != kind().get_params()
    with pytest.raises(anom.InputError, match="call fit first"):
        detector.detect("a.mp4")
    with pytest.raises(anom.InputError, match="scoring must be one of"):
        kind(scoring="other").fit("a.mp4")


@pytest.mark.parametrize("changed", ["scoring", "mask"])
def test_settings_are_fixed_by_fit(case, changed, tmp_path):
    detector, source = case
    before = detector.detect(source).scores_frame()
    other = {"scoring": type(detector).paper().scoring, "mask": [[0, 0], [1, 0], [1, 0.9], [0, 0.9]]}
    detector.set_params(**{changed: other[changed]})
    with pytest.warns(UserWarning, match=f"{changed} changed after fit"):
        pd.testing.assert_frame_equal(detector.detect(source).scores_frame(), before)
        detector.save(tmp_path / "m.anom")
    pd.testing.assert_frame_equal(anom.load(tmp_path / "m.anom").detect(source).scores_frame(), before)


def test_pushed_rows_are_cleaned_as_a_tables_are(traffic, clean_table):
    odd = clean_table[::7]
    dirty = [clean_table, odd, odd.assign(track_id=-1), odd.assign(track_id=999, x=np.nan)]
    table = pd.concat([*dirty, clean_table[::50].assign(x=3.0)]).sort_values("time_s", kind="stable")
    stream, rows = traffic.stream(), []
    for time_s, frame in table.groupby("time_s"):
        stream.push_tracks(time_s, frame.track_id, frame[["x", "y"]])
        rows += stream.rows.tolist()
    stream.close()
    assert rows + stream.rows.tolist() == traffic.detect(table).sources[0].rows.tolist()


def test_one_job_keeps_the_report_and_the_clips_to_one_thread(traffic, clean_table, tmp_path, monkeypatch):
    pools = []
    monkeypatch.setattr(threads, "ThreadPoolExecutor", lambda n: pools.append(n) or ThreadPoolExecutor(n))
    for n_jobs, expected in ((1, []), (3, [3, 3])):
        traffic.set_params(n_jobs=n_jobs).detect(clean_table).save(tmp_path, clips=True)
        assert pools == expected


def test_watches_that_are_given_one_job_take_turns(crowd_model, clean_video, monkeypatch):
    push, busy, most = Judge.push, [], set()

    def counted(judge, block):
        busy.append(judge)
        time.sleep(0.002)
        most.add(len(busy))
        busy.remove(judge)
        return push(judge, block)

    monkeypatch.setattr(Judge, "push", lambda judge, block: (push if block.last else counted)(judge, block))
    for n_jobs in (1, 2):
        detector = anom.load(crowd_model).set_params(n_jobs=n_jobs)
        threads.map_in_threads(lambda _, d=detector: list(d.watch(clean_video, duration=6)), range(3), 3)
        assert max(most) == n_jobs


def test_the_wrong_kind_of_input_is_named(crowd, traffic, clean_table, clean_video):
    with pytest.raises(anom.InputError, match="track table"):
        crowd.detect(clean_table)
    with pytest.raises(anom.InputError, match="learnt from tracks"):
        traffic.detect(clean_video)


def test_importing_and_help_load_no_heavy_library():
    code = "import sys, anom, anom.cli\ntry: anom.cli.main()\nexcept SystemExit: print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True).stdout.split()
    assert "anom.cli.fit" in loaded
    assert not {"cv2", "av", "sklearn", "numpy"} & set(loaded)
