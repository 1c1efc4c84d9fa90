"""Stray rows are dropped and counted, and an id that jumps begins a new track."""

import numpy as np
import pandas as pd
import pytest
from support import assert_same_events

from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions
from anom.traffic.words.grid import learn_grid

SCALES = {
    "pixels": lambda t: t,
    "shares": lambda t: t.assign(x=t.x / 336, y=t.y / 256),
    "utm": lambda t: t.assign(x=424_000 + t.x / 4, y=5_662_000 - t.y / 4),
    "degrees": lambda t: t.assign(x=10.7 + t.x / 2e5, y=59.9 - t.y / 4e5).rename(columns={"x": "lon", "y": "lat"}),
}


def read(table):
    (recording,) = recordings(table, ReadOptions())
    return recording.detections(), recording.log.details


def with_strays(table, place, run):
    """`run` rows in a row are moved to `place`, in every tenth track that begins after the first seconds."""
    tracks = table.groupby("track_id")
    chosen = (table.track_id % 10 == 0) & (tracks.time_s.transform("min") > 5) & (tracks.time_s.transform("size") > 20)
    stray = chosen & tracks.cumcount().between(5, 4 + run)
    spoilt = table.copy()
    spoilt.loc[stray, list(table.columns[2:4])] = place
    assert stray.any()
    return spoilt, stray


def with_reused_ids(table, wait_s=1.0):
    """Each track takes the id that was freed last, at least `wait_s` before."""
    freed_s, ids = [], {}
    for track, first_s, last_s in table.groupby("track_id").time_s.agg(["min", "max"]).sort_values("min").itertuples():
        free = [i for i, time_s in enumerate(freed_s) if time_s + wait_s <= first_s]
        ids[track] = max(free, key=freed_s.__getitem__, default=len(freed_s))
        freed_s[ids[track] : ids[track] + 1] = [last_s]
    return table.assign(track_id=table.track_id.map(ids)), ids


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(("place", "run"), [((0, 0), 1), ((-1, -1), 8), ((-77, 80), 3)])
def test_stray_rows_are_dropped_and_their_tracks_go_on(clean_table, scale, place, run):
    spoilt, stray = with_strays(SCALES[scale](clean_table), place, run)
    (found, details), (expected, _) = read(spoilt), read(spoilt[~stray])
    assert details["rows_dropped"] == details["rows_stray"] == stray.sum()
    np.testing.assert_array_equal([found.time_s, found.x, found.track], [expected.time_s, expected.x, expected.track])
    assert details["tracks"] <= 1.01 * clean_table.track_id.nunique()


def test_a_track_that_is_only_placeholders_is_no_stalled_car(clean_table):
    ghost = pd.DataFrame({"time_s": clean_table.time_s.unique(), "track_id": 9999, "x": 0, "y": 0})
    assert read(pd.concat([clean_table, ghost]))[1]["rows_dropped"] == len(ghost)


def test_the_first_car_past_parked_ones_is_no_leap():
    time_s, wobble = np.arange(300) / 10, np.random.default_rng(0).normal(0, 0.3, (9, 2, 300))
    parked = [{"id": i, "x": 50 + 60 * i + dx, "y": 40 + dy} for i, (dx, dy) in enumerate(wobble)]
    table = pd.concat(pd.DataFrame(car | {"time": time_s}) for car in parked)
    passing = pd.DataFrame({"id": 9, "x": 300 * (time_s - 20), "y": 90, "time": time_s})[200:220]
    _, details = read(pd.concat([table, passing]))
    assert details["rows_dropped"] <= 1 and details["tracks"] <= 11


def test_a_vehicle_that_turns_while_hidden_stays_one_track():
    time_s = np.arange(60) / 10
    place = 5 + 9j + 40 * time_s + np.where(time_s < 3, 0, -16 + 12j)
    turned = pd.DataFrame({"id": 1, "time": time_s, "x": place.real, "y": place.imag})
    assert read(turned[(time_s < 3) | (time_s > 4.5)])[1]["tracks"] == 1


def test_reused_ids_give_the_same_events_under_the_inputs_own_ids(traffic, clean_table):
    reused, ids = with_reused_ids(clean_table)
    events, expected = traffic.detect(reused).events, traffic.detect(clean_table).events
    assert_same_events(events, expected)
    assert [e.track_ids[0] for e in events] == [str(ids[int(e.track_ids[0])]) for e in expected]
    assert read(reused)[1]["tracks"] >= 0.95 * len(ids)


def test_pushed_frames_are_followed_as_a_table_is(traffic, clean_table):
    table, _ = with_reused_ids(with_strays(clean_table[clean_table.time_s < 40], (-77, 80), 2)[0])
    stream, rows = traffic.stream(), []
    for time_s, frame in table.sample(frac=1, random_state=0).groupby("time_s"):
        stream.push_tracks(time_s, frame.track_id, frame[["x", "y"]])
        rows += stream.rows.tolist()
    stream.close()
    (source,) = traffic.detect(table).sources
    assert rows + stream.rows.tolist() == source.rows.tolist()
    assert stream.log.details["rows_dropped"] == source.log.details["rows_dropped"] > 0


def test_a_stray_track_does_not_stretch_the_grid():
    scene = np.random.default_rng(0).random((2000, 2)) @ [300, 200j]

    def extent(place):
        return learn_grid(place, np.full(len(place), 30 + 0j), np.zeros(len(place), int), 8, True).extent

    assert extent(np.r_[scene, 2000 + np.arange(100) * 3]) == extent(scene)
