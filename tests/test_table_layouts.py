"""Each layout, clock and class name gives the rows that were meant, or is refused for the true cause."""

import bz2
import gzip
import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from anom import InputError
from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions

VEHICLE, PEDESTRIAN, CYCLIST = range(3)


def traffic_of(seconds=20, rate=10):
    """A vehicle enters every 2 s, and is seen for 5 s."""
    frame, track = np.array(
        [(f, n + 1) for f in range(seconds * rate) for n in range(max(f // (2 * rate) - 2, 0), f // (2 * rate) + 1)]
    ).T
    age_s = frame / rate - 2 * (track - 1)
    table = pd.DataFrame({"frame": frame, "time": frame / rate, "id": track, "x": 40 + 50 * age_s})
    return table.assign(y=60.0 + 40 * (track % 4))[age_s < 5].reset_index(drop=True)


ROWS = traffic_of()
PLAIN = ROWS.drop(columns="frame")
W, H = 20 + ROWS.id, 12 + ROWS.id
LEFT, TOP = ROWS.x - W / 2, ROWS.y - H / 2


def read(source, **options):
    (table,) = recordings(source, ReadOptions(**options))
    return table.detections(), table.log


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def bare(*columns, sep=","):
    return pd.DataFrame(dict(enumerate(columns))).to_csv(header=False, index=False, sep=sep)


def assert_rows(found, expected=ROWS, shift_s=0.0, ids=True):
    rows = pd.DataFrame({"time": (found.time_s - shift_s).round(3), "x": found.x, "y": found.y})
    rows = rows.assign(id=[found.names[track] for track in found.track]).sort_values(["time", "y"])
    expected = expected.assign(time=expected.time.round(3)).sort_values(["time", "y"])
    np.testing.assert_allclose(rows[["time", "x", "y"]], expected[["time", "x", "y"]], atol=2e-3)
    assert not ids or rows.id.tolist() == expected.id.astype(str).tolist()


def users(found):
    return {found.names[track]: user for track, user in zip(found.track, found.user, strict=True)}


def a_row_a_vehicle(header, once, point, sep="; "):
    lines = [
        sep.join([once.format(id=name), *(point.format(**row) for row in own.to_dict("records")), ""])
        for name, own in ROWS.groupby("id")
    ]
    return "\n".join([header, *lines])


def sumo(options=""):
    steps = "".join(
        f'<timestep time="{time}">'
        + "".join(f'<vehicle id="{r.id}" x="{r.x}" y="{r.y}" type="DEFAULT_VEHTYPE"/>' for r in own.itertuples())
        + '<person id="rider" x="7" y="8" vehicle="1"/></timestep>\n'
        for time, own in ROWS.groupby("time")
    )
    return f'<?xml version="1.0"?>\n<!-- {options} -->\n<fcd-export>\n{steps}</fcd-export>'


def ottrk(version, x, y):
    rows = pd.DataFrame({"track-id": ROWS.id, "occurrence": ROWS.time, "x": x, "y": y, "w": W, "h": H})
    content = {"metadata": {"otdet_version": version}, "data": {"detections": rows.to_dict("records")}}
    return bz2.compress(json.dumps(content).encode())


def with_notes(notes, **settings):
    lines = PLAIN.to_csv(index=False, **settings).splitlines()
    return "".join(f"{line},{notes.get(i, '') if i else 'notes'}\n" for i, line in enumerate(lines))


FILES = {
    "pneuma.csv": lambda: a_row_a_vehicle(
        "track_id; type; traveled_d; avg_speed; x; y; speed; lon_acc; lat_acc; time",
        "{id}; Car; 48.8; 9.7",
        "{x}; {y}; 4.9; 0.05; -0.02; {time}",
    ),
    "datafromsky.csv": lambda: a_row_a_vehicle(
        "Track ID, Type, Gate, Entry Time [s], Trajectory(x [px], y [px], Speed [kpx/h], Time [s], Angle [rad], )",
        "{id}, Car, -, 3.5",
        "{x}, {y}, 4.9, {time}, 0.1",
        sep=", ",
    ),
    "kitti.txt": lambda: bare(
        ROWS.frame, ROWS.id, "Car", 0, 0, -1.5, LEFT, TOP, LEFT + W, TOP + H, *[2.5] * 7, sep=" "
    ),
    "fcd.xml": sumo,
    "fcd.xml.gz": lambda: gzip.compress(sumo().encode()),
    "centres.ottrk": lambda: ottrk("1.0", ROWS.x, ROWS.y),
    "two-stray-quotes.csv": lambda: with_notes({70: '"big lorry', 400: 'a pipe of 5"'}),
    "one-early-quote.csv": lambda: with_notes({3: '"'}),
    "quotes-among-quotes.csv": lambda: with_notes({9: '"a, b,\nand c"', 70: '"', 71: 'x"', 200: '"hm'}, decimal=","),
    "milliseconds.csv": lambda: PLAIN.assign(time=PLAIN.time * 1e3).to_csv().replace("time", "timestamp"),
    "microseconds.csv": lambda: PLAIN.assign(time=PLAIN.time * 1e6).to_csv(),
}


@pytest.mark.parametrize("name", FILES)
def test_layouts_give_the_rows_that_were_written(tmp_path, name):
    assert_rows(read(saved(tmp_path, name, FILES[name]()), fps=10)[0])


def test_a_damaged_row_costs_only_itself(tmp_path):
    mot = bare(ROWS.frame, ROWS.id, LEFT, TOP, W, H)
    assert_rows(read(saved(tmp_path, "a.txt", "0,99,NaN,4,5,6\n" + mot), fps=10)[0])
    found, log = read(saved(tmp_path, "b.csv", FILES["pneuma.csv"]().replace("1; Car", "1; Car; red", 1)))
    assert_rows(found, ROWS[ROWS.id != 1])
    assert log.details["rows_dropped"] >= 50


def test_ngsim_without_a_header(tmp_path):
    start_ms = 1_113_433_135_000
    text = bare(ROWS.id, ROWS.frame, 50, start_ms + 100 * ROWS.frame, ROWS.x, ROWS.y, *[2.5] * 12, sep=" ")
    assert_rows(read(saved(tmp_path, "a.txt", text))[0], shift_s=start_ms / 1000)


def test_sumo_in_degrees_and_with_a_person_of_a_vehicles_id(tmp_path):
    text = sumo('<fcd-output.geo value="true"/>').replace('id="rider"', 'id="1"').replace(' vehicle="1"', "")
    found, _ = read(saved(tmp_path, "a.xml", text))
    assert (found.axes, users(found)["person:1"], users(found)["4"]) == ("degrees", PEDESTRIAN, VEHICLE)


REFUSED = {
    "velocities.txt": (bare(ROWS.frame, ROWS.id, ROWS.x, ROWS.y, 50, -1), "not sizes"),
    "seconds.txt": (bare(ROWS.time, ROWS.id, LEFT, TOP, W, H), "not whole numbers"),
    "id-first.txt": (bare(ROWS.id, ROWS.frame, LEFT, TOP, W, H), "as an id does"),
    "corners.txt": (bare(ROWS.frame, ROWS.id, LEFT, TOP, LEFT + W, TOP + H), "second corner"),
    "short.txt": (bare(ROWS.frame, ROWS.id, ROWS.x, ROWS.y), "no header.*only 4 columns"),
    "boxes.txt": (bare(2, ROWS.x / 400, ROWS.y / 400, 0.1, 0.1, ROWS.id, sep=" "), "Ultralytics"),
    "frame_1.txt": ("2 0.5 0.5 0.1 0.1\n", "no track ids"),
    "frame_2.txt": ("2 0.5 0.5 0.1 0.1 0.87\n", "no track ids"),
    "frame_3.txt": ("2 0.5 0.5 0.1 0.1 0.2 0.3 0.4 0.5 7\n", "outlines"),
    "cvat.xml": ("<annotations/>", "this is <annotations>"),
    "cut.xml": (sumo()[:900], "cannot be read"),
    "cases.csv": (
        pd.concat([PLAIN.assign(case_id=1), PLAIN.assign(case_id=2, y=9)]).to_csv(),
        "case_id.* 2 recordings",
    ),
    "01_tracksMeta.csv": ("id,class\n1,Car\n", "describes the tracks in 01_tracks.csv"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_read_is_refused_for_the_true_cause(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        read(saved(tmp_path, name, content), fps=10)


@pytest.mark.parametrize("confidence", ["", " 0.9"])
def test_ultralytics_files_make_one_table_a_video(tmp_path, confidence):
    rows = ROWS[(ROWS.frame < 70) & (ROWS.frame != 12)]
    for frame, own in rows.groupby("frame"):
        lines = [f"{r.id - 1} {r.x / 400} {r.y / 400} 0.1 0.1{confidence} {r.id}\n" for r in own.itertuples()]
        saved(tmp_path, f"cam_1_{frame + 1}.txt", "".join(lines) + f"2 0.9 0.9 0.1 0.1{confidence}\n")
    saved(tmp_path, "cam_2_5.txt", f"0 0.5 0.5 0.1 0.1{confidence} 1\n")
    first, second = recordings(tmp_path, ReadOptions(fps=10))
    assert (first.log.source, second.log.source) == (str(tmp_path / "cam_1"), str(tmp_path / "cam_2"))
    found = first.detections()
    assert_rows(found, rows.assign(x=rows.x / 400, y=rows.y / 400), shift_s=0.1)
    assert users(found) == {"1": PEDESTRIAN, "2": CYCLIST, "3": VEHICLE, "4": VEHICLE}
    assert users(second.detections()) == {"1": VEHICLE}
    assert users(read(tmp_path / "cam_2_5.txt", fps=10, columns="classes=coco")[0]) == {"1": PEDESTRIAN}


def test_ignored_rows_of_mot_ground_truth_are_dropped_and_counted(tmp_path):
    wanted, ignored = bare(ROWS.frame, ROWS.id, LEFT, TOP, W, H, 1, 3, 1), bare(range(200), 99, 5, 9, 30, 30, 0, 8, 1)
    found, log = read(saved(tmp_path, "gt.txt", wanted + ignored), fps=10)
    assert_rows(found)
    assert log.details["rows_dropped"] == 200
    assert_rows(read(saved(tmp_path, "no-scores.txt", bare(ROWS.frame, ROWS.id, LEFT, TOP, W, H, 0)), fps=10)[0])


def test_the_point_of_a_box_is_shown_and_can_be_overridden(tmp_path):
    assert read(PLAIN.assign(w=W, h=H))[1].details["box"] == "corner"
    found, log = read(PLAIN.assign(w=W, h=H), columns="box=center")
    assert_rows(found)
    assert log.details["box"] == "centre"
    assert_rows(read(saved(tmp_path, "a.ottrk", ottrk("1.0", LEFT, TOP)), columns="box=corner")[0])
    assert_rows(read(saved(tmp_path, "b.ottrk", ottrk("1.3", LEFT, TOP)))[0])
    with pytest.raises(InputError, match="box=corner or box=centre"):
        read(PLAIN, columns="box=middle")


def test_class_names_are_matched_by_whole_words():
    kinds = dict.fromkeys(["Personenauto", "Personal car", "people_carrier", "recycling truck", "motorbike"], VEHICLE)
    kinds |= dict.fromkeys(["Person_sitting", "DEFAULT_PEDTYPE", "Fußgänger"], PEDESTRIAN)
    kinds |= dict.fromkeys(["cargo_bike_driver", "Fahrrad"], CYCLIST)
    found, _ = read(pd.DataFrame({"time": 0, "id": list(kinds), "class": list(kinds), "x": 3, "y": 4}))
    assert users(found) == kinds


@pytest.mark.parametrize("key", ["id", "trackId"])
def test_levelx_takes_classes_and_the_frame_rate_from_its_meta_files(tmp_path, key):
    ROWS.drop(columns="time").rename(columns={"id": key}).to_csv(tmp_path / "07_tracks.csv", index=False)
    saved(tmp_path, "07_tracksMeta.csv", f"{key},initialFrame,finalFrame,class\n1,0,49,car\n2,20,69,pedestrian\n")
    saved(tmp_path, "07_recordingMeta.csv", "id,frameRate,locationId,weekDay,startTime\n7,10,2,Tue,08:38\n")
    found, _ = read(tmp_path)
    assert_rows(found)
    assert [name for name, user in users(found).items() if user == PEDESTRIAN] == ["2"]


def test_small_metres_are_a_map_where_that_can_be_told_or_is_said():
    assert read(PLAIN)[0].axes == read(PLAIN.assign(y=-PLAIN.y), columns="axes=picture")[0].axes == "picture"
    assert read(PLAIN.assign(y=PLAIN.y - 120))[0].axes == read(PLAIN, columns="axes=map")[0].axes == "map"


def test_a_unit_is_guessed_only_from_a_trackers_pace_and_can_be_stated():
    slow = PLAIN.assign(time=ROWS.frame * 60)
    assert_rows(read(slow)[0], slow)
    assert_rows(read(slow, columns="unit=ms")[0], slow.assign(time=slow.time / 1000))
    fast = PLAIN.assign(time=ROWS.frame * 100)
    assert_rows(read(fast.rename(columns={"time": "time_s"}))[0], fast)


ORDERS = {
    "by time": lambda table: table,
    "by track": lambda table: table.sort_values("id", kind="stable"),
    "shuffled": lambda table: table.sample(frac=1, random_state=0),
}


def local_times(table, start, layout):
    moments = (pd.Timestamp(start, tz="UTC") + pd.to_timedelta(table.time, "s")).dt.tz_convert("Europe/Berlin")
    return table.drop(columns="frame").assign(time=moments.dt.tz_localize(None).dt.strftime(layout).str[:-5])


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    ("start", "layout", "first_s"),
    [
        ("2026-06-01 07:59:50", "%M:%S.%f", 3590),
        ("2026-06-01 21:59:50", "%H:%M:%S.%f", 86_390),
        ("2026-10-25 00:59:50", "%Y-%m-%d %H:%M:%S.%f", 0),
        ("2026-03-29 00:59:50", "%d.%m.%Y %H:%M:%S.%f", 0),
    ],
)
def test_time_goes_on_where_a_clock_goes_round_back_or_forward(start, layout, first_s, order):
    found, log = read(ORDERS[order](local_times(ROWS, start, layout)))
    assert_rows(found, shift_s=first_s)
    assert first_s or log.wall_time(0).endswith(":59:50.000")


@pytest.mark.parametrize("layout", ["%M:%S.%f", "%Y-%m-%d %H:%M:%S.%f"])
def test_hours_that_overlap_are_parted_by_the_order_of_rows_or_refused(layout):
    hours = traffic_of(2 * 3600 + 200, rate=1)
    table = local_times(hours, "2026-10-24 23:58:21", layout)
    for order in ("by time", "by track"):
        found, _ = read(ORDERS[order](table))
        assert_rows(found, hours, shift_s=found.time_s[0])
    with pytest.raises(InputError, match="save the times in"):
        read(table.sort_values("time"))


@pytest.mark.parametrize("clock", ["frame", "time"])
def test_joined_tables_whose_clocks_and_ids_restart_follow_each_other(clock):
    part = ROWS[[clock, "id", "x", "y"]]
    found, _ = read([part] * 3, fps=10, join=True)
    assert_rows(found, pd.concat([ROWS.assign(time=ROWS.time + 20 * i) for i in range(3)]))
    assert len(found.names) == 3 * ROWS.id.nunique()
    assert_rows(read([part[200:], part[:230]], fps=10, join=True)[0])


def test_too_many_rows_are_refused_before_any_is_held(tmp_path):
    path = saved(tmp_path, "a.csv.gz", gzip.compress(b"time,id,x,y\n") + gzip.compress(b"1,2,3,4\n" * 10**6) * 52)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="50,000,000 rows"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_column_may_change_its_type_far_down_a_long_table(tmp_path, monkeypatch, ending):
    lines = [f"{time:g},{name},{x:g},{y:g}" for time, name, x, y in PLAIN.itertuples(index=False)]
    lines[200:200] = ["9.05,,1,2", "9.05,5,lost,", "9.06,bus,300.5,7.25"]
    path = saved(tmp_path, "t.csv", ending.join(["time,id,x,y", *lines]))
    whole, _ = read(path)
    monkeypatch.setattr("anom.sources.tables.layouts.text.CHUNK_ROWS", 7)
    chunked, log = read(path)
    assert (len(chunked), log.details["rows_dropped"], chunked.names) == (len(PLAIN) + 1, 2, whole.names)
    for column in ("time_s", "track", "x", "y"):
        assert np.array_equal(getattr(chunked, column), getattr(whole, column))
