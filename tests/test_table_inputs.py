"""Track tables as trackers and spreadsheets really save them."""

import bz2
import gzip
import json

import numpy as np
import pandas as pd
import pytest
from support import assert_same_events

from anom import InputError, TrafficCascade
from anom.sources.tables.layouts import files


def csv(table, **settings):
    return table.to_csv(index=False, **settings)


def boxes(table, *names, corner=False):
    """Boxes of varied size around the points, with frame numbers."""
    half = 4 + table.track_id % 7
    values = table.x - half, table.y - half, *((table.x + half, table.y + half) if corner else (2 * half, 2 * half))
    return pd.DataFrame(
        {
            "frame": (table.time_s * 10).round().astype(int),
            "id": table.track_id,
            **dict(zip(names, values, strict=True)),
        }
    )


def ottrk(table):
    rows = boxes(table, "x", "y", "w", "h").rename(columns={"id": "track-id"}).assign(occurrence=table.time_s + 1.6e9)
    return bz2.compress(
        json.dumps({"data": {"detections": rows.assign(**{"class": "car"}).to_dict("records")}}).encode()
    )


def dated(table, layout):
    moments = pd.Timestamp("2026-03-14 08:00") + pd.to_timedelta(table.time_s, "s")
    return csv(table.drop(columns="time_s").assign(Timestamp=moments.dt.strftime(layout)))


FILES = {
    "semicolons.csv": lambda t: csv(t, sep=";", decimal=","),
    "quoted-decimal-commas.csv": lambda t: csv(t, decimal=","),
    "tabs.tsv": lambda t: csv(t, sep="\t", lineterminator="\r\n"),
    "aligned.txt": lambda t: t.to_string(index=False),
    "bom.csv": lambda t: csv(t).encode("utf-8-sig"),
    "utf16.txt": lambda t: csv(t, sep="\t").encode("utf-16"),
    "windows.csv": lambda t: csv(t.assign(Straße="Königsallee")).encode("cp1252"),
    "titled.csv": lambda t: (
        "Junction 4, north camera\nExported 2026-03-14,,,\n\n" + csv(t).replace("\n", "\n\n,,,\n", 9)
    ),
    "zipped.csv.gz": lambda t: gzip.compress(csv(t).encode()),
    "table.parquet": lambda t: t.to_parquet(),
    "shuffled.csv": lambda t: csv(t.sample(frac=1, random_state=0)[["y", "track_id", "x", "time_s"]]),
    "text-ids.csv": lambda t: csv(t.assign(track_id="car " + t.track_id.astype(str))),
    "names.csv": lambda t: csv(
        t.rename(columns={"track_id": "TrajID", "time_s": "Time (s)", "x": "X [px]", "y": "Y [px]"})
    ),
    "milliseconds.csv": lambda t: csv(t.assign(time_s=t.time_s * 1000).rename(columns={"time_s": "timestamp_ms"})),
    "bracketed-unit.csv": lambda t: csv(t.assign(time_s=t.time_s * 1000).rename(columns={"time_s": "time [ms]"})),
    "seconds-win.csv": lambda t: csv(t.assign(frame=1)),
    "iso-dates.csv": lambda t: dated(t, "%Y-%m-%dT%H:%M:%S.%f+01:00"),
    "german-dates.csv": lambda t: dated(t, "%d.%m.%Y %H:%M:%S.%f"),
    "mot.txt": lambda t: csv(boxes(t, *"abcd").assign(e=1, f=-1, g=-1, h=-1), header=False),
    "mot-spaces.txt": lambda t: csv(boxes(t, *"abcd").assign(e=1), header=False, sep=" "),
    "highd.csv": lambda t: csv(boxes(t, "x", "y", "width", "height")),
    "ind.csv": lambda t: csv(
        boxes(t, *"abcd").assign(xCenter=t.x, yCenter=t.y, width=2, length=5).rename(columns={"id": "trackId"})
    ),
    "supervision.csv": lambda t: csv(
        boxes(t, "x_min", "y_min", "x_max", "y_max", corner=True)
        .rename(columns={"id": "tracker_id", "frame": "frame_index"})
        .assign(class_id=2, class_name="car")
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_other_layouts_give_the_same_events(traffic, clean_table, tmp_path, name):
    content = FILES[name](clean_table)
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    events, expected = traffic.detect(tmp_path / name, fps=10).events, traffic.detect(clean_table).events
    assert_same_events(events, expected, within_s=1e-3)
    np.testing.assert_allclose([(e.x, e.y) for e in events], [(e.x, e.y) for e in expected], atol=0.01)


def test_unix_times_keep_their_clock_and_give_the_wall_clock(traffic, clean_table, tmp_path):
    (tmp_path / "a.ottrk").write_bytes(ottrk(clean_table))
    ngsim = {"Vehicle_ID": clean_table.track_id, "Global_Time": clean_table.time_s * 1000 + 1.6e12}
    pd.DataFrame(ngsim | {"Local_X": clean_table.x, "Local_Y": clean_table.y, "Global_X": 0, "Global_Y": 0}).to_csv(
        tmp_path / "b.csv"
    )
    for name in ("a.ottrk", "b.csv"):
        events = traffic.detect(tmp_path / name).events
        assert_same_events(events, traffic.detect(clean_table).events, shift_s=1.6e9)
        assert events[0].start_time.startswith("2020-09-13T12:27")


def test_bad_rows_are_dropped_and_counted(traffic, clean_table, tmp_path):
    some = clean_table[:5]
    bad = [some.assign(track_id=-1), some.assign(track_id=np.nan), some.assign(track_id=999, x=np.nan), some]
    pd.concat([*bad, clean_table]).to_csv(tmp_path / "a.csv", index=False)
    result = traffic.detect(tmp_path / "a.csv")
    assert result.summary["sources"][0]["rows_dropped"] == 20
    assert [e.track_ids for e in result.events] == [e.track_ids for e in traffic.detect(clean_table).events]


def test_longitude_and_latitude_work_as_pixels_do(traffic_model, traffic, clean_table):
    def in_degrees(table):
        lon, lat = 10.75 + table.x / 3.4 / 55_800, 59.91 - table.y / 3.4 / 111_300
        return table.drop(columns=["x", "y"]).assign(longitude=lon, latitude=lat)

    detector = TrafficCascade().fit(in_degrees(pd.read_csv(traffic_model.with_name("normal.csv"))))
    result = detector.detect(in_degrees(clean_table))
    assert_same_events(result.events, traffic.detect(clean_table).events, within_s=1.01)
    assert (result.events[0].x, result.events[0].y) == pytest.approx((10.751, 59.9097), abs=0.001)
    assert "↑ N" in result.report()


def test_a_mask_hides_part_of_the_tracks_extent(traffic_model, traffic, clean_table):
    normal = pd.read_csv(traffic_model.with_name("normal.csv"))
    middle = [[0.2, 0.2], [0.8, 0.2], [0.8, 0.8], [0.2, 0.8]]
    events = TrafficCascade(mask=middle).fit(normal, duration=400).detect(clean_table).events
    assert [event.kind for event in events] == ["wrong_way"] * len(events) != []
    assert all(abs(event.x - 168) > 90 or abs(event.y - 128) > 70 for event in events)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,x,y\n1,2,3\n", "no time or frame column"),
        ("frame,id,x,y\n1,2,3,4\n", "--fps"),
        ("time,id,a,b\n1,2,3,4\n", "its columns are time, id, a, b"),
        ("time,track_id,tracker_id,x,y\n1,2,3,4,5\n", "track_id and tracker_id could each be id"),
        ("time,id,x,y\n01/02/2026 10:00:00,1,2,3\n", "day or month first"),
        ("time,id,x,y\n1,2,3 m,4 m\n", "not a plain number"),
        ("time,id,x,y\n1,-1,3,4\n", "none of its 1 rows"),
        ("time,id,x,y\n" + "".join(f"{i // 9},1,{i},4\n" for i in range(90)), "too coarse"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(traffic, tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=f"a.csv: .*{cause}"):
        traffic.detect(tmp_path / "a.csv")


def test_columns_settle_the_rest_and_no_rows_are_no_events(traffic, clean_table, tmp_path):
    renamed = clean_table.set_axis(["when", "who", "east", "north"], axis=1)
    events = traffic.detect(renamed, columns="time=when,id=who,x=east,y=north").events
    assert events == traffic.detect(clean_table).events
    (tmp_path / "a.csv").write_text("time,id,x,y\n")
    assert traffic.detect(tmp_path / "a.csv").summary["sources"][0]["rows"] == 0


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS"])
def test_tables_past_a_limit_are_refused(traffic, clean_table, tmp_path, monkeypatch, limit):
    clean_table.to_csv(tmp_path / "a.csv.gz")
    monkeypatch.setattr(files, limit, 1000)
    with pytest.raises(InputError, match="past the limit"):
        traffic.detect(tmp_path / "a.csv.gz")
