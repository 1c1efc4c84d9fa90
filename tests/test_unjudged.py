"""Input that was not judged is never called quiet."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ffmpeg, free_port, run

from anom import IncompleteError, InputError, TrafficCascade
from anom.common.spans import Spans
from anom.synthetic.walkway import walkway


def refused(detector, source, cause, **reading):
    with pytest.raises(IncompleteError, match=cause) as raised:
        detector.detect(source, **reading)
    return raised.value.result


MISMATCHES = {
    "sparse": (lambda t: t[np.rint(t.time_s * 10) % 30 == 0], "a point every 3 s"),
    "no ids": (lambda t: t.assign(track_id=np.arange(len(t))), "too short"),
    "0-1": (lambda t: t.assign(x=t.x / 336, y=t.y / 256), "not in the model's coordinates"),
    "UTM": (lambda t: t.assign(x=500_000 + t.x / 3.4, y=5_600_000 - t.y / 3.4), "not in the model's coordinates"),
    "metres": (lambda t: t.assign(x=t.x / 3.4, y=t.y / 3.4), "where the model saw none"),
    "larger pixels": (lambda t: t.assign(x=t.x * 3, y=t.y * 3), "coordinates"),
    "frames as seconds": (lambda t: t.assign(time_s=t.time_s * 10), "times slower"),
    "milliseconds": (lambda t: t.assign(time_s=t.time_s * 1000), "milliseconds"),
    "too fast": (lambda t: t.assign(time_s=t.time_s / 5), "times faster"),
    "unseen class": (lambda t: t.assign(label="person"), "class of road user"),
}


@pytest.mark.parametrize("name", MISMATCHES)
def test_tracks_unlike_the_models_are_blind_time_with_a_cause(traffic, clean_table, name):
    change, cause = MISMATCHES[name]
    table = change(clean_table)
    result = refused(traffic, table, cause)
    log = result.sources[0].log
    assert not result.events
    assert log.analysed_s < 1
    assert log.blind_s == pytest.approx(np.ptp(table.time_s), rel=0.02)


def test_pushed_milliseconds_are_refused(traffic, clean_table):
    stream = traffic.stream()
    with pytest.raises(InputError, match="milliseconds"):
        for time_s, frame in clean_table.groupby("time_s"):
            stream.push_tracks(1000 * time_s, frame.track_id, frame[["x", "y"]])
    assert stream.log.analysed_s < 1 < stream.log.blind_s


def test_training_names_tracks_that_are_too_sparse(clean_table):
    with pytest.raises(InputError, match="a point every 3 s"):
        TrafficCascade().fit(MISMATCHES["sparse"][0](clean_table))


def later(table, by_s):
    return table.assign(time_s=table.time_s + by_s, track_id=table.track_id + 1000)


def test_a_hole_in_a_busy_table_is_a_gap_and_an_error(traffic, clean_table):
    result = refused(traffic, pd.concat([clean_table, later(clean_table, 1020)]), "no rows for 15 min from 1:59")
    log = result.sources[0].log
    assert (log.analysed_s, log.blind_s) == pytest.approx((240, 900), abs=1)
    assert len(result.events) == 4


def test_a_quiet_night_is_analysed_and_a_day_between_recordings_is_only_a_gap(traffic, clean_table):
    one_car = clean_table[clean_table.track_id == clean_table.track_id.iloc[0]]
    night = traffic.detect(pd.concat([one_car, later(one_car, 900)])).sources[0].log
    assert night.analysed_s > 900
    assert not night.gaps
    days = traffic.detect(pd.concat([clean_table, later(clean_table, 86_400)]))
    first, second = np.reshape([event.raised_s for event in days.events], (2, 2))
    np.testing.assert_allclose(second - first, 86_400)
    assert [gap.kind for gap in days.sources[0].log.gaps] == ["no_rows"]


def test_half_a_frame_a_second_is_said_with_exit_1(crowd_model, clean_video, tmp_path):
    ffmpeg("-i", clean_video, "-vf", "fps=0.5", "-preset", "ultrafast", tmp_path / "a.mp4")
    for command in (("detect", crowd_model, "a.mp4", "-o", "out", "--no-report"), ("watch", crowd_model, "a.mp4")):
        done = run(*command, cwd=tmp_path)
        assert done.returncode == 1
        assert "frames are more than 1.1 s apart" in done.stderr


@pytest.mark.parametrize(("cause", "fps"), [("because of black", 10), ("nothing could be judged", 0.5)])
def test_a_run_that_is_blind_throughout_is_an_error(crowd, cause, fps):
    frames = np.array(list(walkway(0.1)) * 20) * np.uint8(cause != "because of black")
    log = refused(crowd, frames, cause, fps=fps).sources[0].log
    assert log.blind_s == pytest.approx(20 / fps, rel=0.1)


def test_an_incomplete_error_survives_pickling(traffic, clean_table):
    error = IncompleteError(refused(traffic, [clean_table, "absent.csv"], "absent"))
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.result.events) == (str(error), error.result.events)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 8)), max_size=12))
def test_each_second_is_counted_once(stretches):
    spans = Spans()
    for start, length in stretches:
        spans.add(start, start + length)
    covered = {second for start, length in stretches for second in range(start, start + length)}
    assert spans.total_s == len(covered)
    assert {second for hole in spans.holes(5, 25) for second in range(*hole)} == set(range(5, 25)) - covered


def test_a_camera_that_never_answers_is_an_error_when_the_watch_ends(crowd):
    with pytest.raises(InputError, match="no picture was received"):
        list(crowd.watch(f"rtsp://127.0.0.1:{free_port()}/cam", duration=0.3))


def test_a_folder_of_both_kinds_gives_the_one_that_the_model_takes(crowd, traffic, clean_video, clean_table, tmp_path):
    for name in ("a", "b"):
        clean_table[:3000].to_csv(tmp_path / f"{name}.csv")
    shutil.copy(clean_video, tmp_path / "a.mp4")
    assert [part.log.kind for part in crowd.detect(tmp_path, duration=2).sources] == ["video"]
    for name in ("b", "c"):
        shutil.copy(clean_video, tmp_path / f"{name}.mp4")
    assert [part.log.kind for part in traffic.detect(tmp_path).sources] == ["tracks"] * 2
