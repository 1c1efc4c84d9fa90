"""Which files are input, and what their names say."""

import os
import time
from datetime import datetime
from pathlib import Path

import cv2
import pytest
from footage import found, frames_of, gaps_of, number_of, numbered, read, record

from anom import InputError
from anom.sources import inputs

TRACKS = "id,time,x,y\n1,0,5,5\n1,1,6,6\n"
EVENTS = "source,start_s,end_s,raised_s,peak_s,reason,start_time\r\n"


def names(recordings):
    return [Path(recording.log.source).name for recording in recordings]


def test_results_are_never_inputs(tmp_path):
    record(tmp_path / "gate.mp4", 1)
    clip = record(tmp_path / "out" / "event-0001-running.mp4", 1)
    clip.write_bytes(clip.read_bytes() + b"made by anom")
    (tmp_path / "out" / "events.csv").write_bytes(EVENTS.encode())
    everything = sorted(tmp_path.rglob("*.*"))
    for sources in (tmp_path, f"{tmp_path}/**/*.mp4", f"{tmp_path}/*", everything):
        assert names(found(sources)) == ["gate.mp4"]
    for sources in (tmp_path / "out", clip):
        with pytest.raises(InputError, match="own results"):
            found(sources)


@pytest.mark.parametrize("stray", ["notes.pdf", "README", "notes.txt", "plan.dwg", "old.tar.gz", "a.png", "a.mp4"])
def test_a_stray_file_is_named_and_hides_no_tables(tmp_path, stray):
    for name in ("mon.csv", "tue.csv"):
        (tmp_path / name).write_text(TRACKS)
    (tmp_path / stray).write_text("Counted by the north gate.\n")
    recordings = found(tmp_path)
    assert names(recordings) == ["mon.csv", "tue.csv"]
    assert stray in recordings[0].log.notes[0]


def test_footage_is_known_by_its_content_and_tracks_beside_it_are_named(tmp_path):
    record(tmp_path / "gate.rec", 1, format="mpegts")
    (tmp_path / "gate.csv").write_text(TRACKS)
    (tmp_path / "gate.xml").write_text("<camera/>")
    (recording,) = found(tmp_path)
    assert (names([recording]), recording.log.notes) == (["gate.rec"], ["passed over beside it: gate.csv"])


def test_a_run_of_tables_is_handed_over_at_once(tmp_path, monkeypatch):
    paths, calls, tables_in = [tmp_path / f"{n}.csv" for n in (1, 2, 10)], [], inputs.tables_in
    for path in paths:
        path.write_text(TRACKS)
    monkeypatch.setattr(inputs, "tables_in", lambda paths, options: calls.append(paths) or tables_in(paths, options))
    for sources in (tmp_path, f"{tmp_path}/*.csv", paths):
        found(sources)
    assert calls == [paths] * 3


@pytest.mark.parametrize("one_by_one", [False, True])
def test_zoneminders_pictures_are_one_series(tmp_path, one_by_one):
    for name in ("alarm", "snapshot", *(f"{n:05d}-analyse" for n in range(12))):
        cv2.imwrite(tmp_path / f"{name}.jpg", numbered(99))
    for n in range(12):
        cv2.imwrite(tmp_path / f"{n:05d}-capture.jpg", numbered(n))
    frames, log = read(sorted(tmp_path.iterdir()) if one_by_one else tmp_path, fps=10)
    assert list(map(number_of, frames)) == list(range(12))
    assert "analyse.jpg" in log.notes[0]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("cam_20260301T080000Z", "08:00:00Z"),
        ("cam_2026-03-01T08-00-00+01-00", "08:00:00+01:00"),
        ("cam_2026-03-01T08:00:00.250-05:00", "08:00:00.250-05:00"),
        ("20260301_080000+0530_cam", "08:00:00+05:30"),
        ("cam 2026-03-01, 08.00.00 GMT-8", "08:00:00-08:00"),
        ("cam 2026-03-01 08.00.00 PM", "20:00:00"),
        ("Recording 2026-03-01 at 8.00.00\u202fpm", "20:00:00"),
        ("cam 2026-03-01 12.10.00 AM", "00:10:00"),
        ("20260301_080000-0001", "08:00:00"),
        ("20260301_080000-090000", "08:00:00"),
        ("20260301_080000_PMcam", "08:00:00"),
        ("20260301_080000Zoo", "08:00:00"),
    ],
)
def test_a_name_keeps_its_zone_and_its_half_of_the_day(name, start):
    expected = datetime.fromisoformat(f"2026-03-01T{start}")
    assert found(f"{name}.mp4")[0].log.start_time.isoformat() == expected.isoformat()


def test_frigates_folders_give_the_clock_the_gaps_and_the_cameras(tmp_path):
    for name in ("08/gate/59.58", "09/gate/00.00", "09/gate/00.30", "09/yard/10.00"):
        record(tmp_path / "2026-03-01" / f"{name}.mp4", 2)
    record(tmp_path / "exports" / "theft.mp4", 1)
    gate, yard, _ = found(tmp_path, join=True)
    assert (len(frames_of(gate)), len(frames_of(yard))) == (60, 20)
    assert gate.log.wall_time(0) == "2026-03-01T08:59:58.000+00:00"
    assert (gaps_of(gate.log), gaps_of(yard.log)) == ([("no_frames", 4, 32)], [])


@pytest.mark.parametrize(("prefixes", "n_cameras"), [(("a", "b", "a", "b"), 2), (("01", "02", "03", "04"), 1)])
def test_names_that_run_side_by_side_are_different_cameras(prefixes, n_cameras):
    assert len(found([f"{p}_20260301_08000{n}.mp4" for n, p in enumerate(prefixes)], join=True)) == n_cameras


@pytest.mark.parametrize("second_s", [4, 4.6, 6.5])
def test_clips_that_overlap_are_not_played_twice(tmp_path, second_s):
    record(tmp_path / "cam_20260301_080000.mp4", 8)
    record(tmp_path / f"cam_20260301_08000{int(second_s)}.mp4", 12 - second_s, second_s)
    frames, log = read(tmp_path, join=True)
    assert [(number_of(frame), round(frame.time_s * 10)) for frame in frames] == [(n, n) for n in range(120)]
    assert not any(frame.fresh for frame in frames[1:])
    assert not log.gaps


def test_clips_whose_names_only_seem_to_overlap_lose_nothing(tmp_path):
    record(tmp_path / "export_20260301_080000.mp4", 8.5)
    record(tmp_path / "export_20260301_080001.mp4", 2, 8.5)
    assert list(map(number_of, read(tmp_path, join=True)[0])) == list(range(105))


@pytest.fixture(params=["UTC", "Europe/Berlin"])
def local_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield request.param
    time.tzset()


@pytest.mark.parametrize(
    "times",
    [
        ("20261025_025954", "20261025_025957", "20261025_020000", "20261025_020003"),
        ("20261101_015955", "20261101_015958", "20261101_010001", "20261101_010004"),
        ("20260329_015954", "20260329_015957", "20260329_030000", "20260329_030003"),
        ("20260301_11.59.54 AM", "20260301_11.59.57 AM", "20260301_12.00.00 PM", "20260301_12.00.03 PM"),
    ],
)
def test_files_stay_in_order_when_the_clocks_change(tmp_path, local_zone, times):
    for index, text in enumerate(times):
        record(tmp_path / f"cam_{text}.mp4", 3, 3 * index)
    frames, log = read(tmp_path, join=True)
    assert list(map(number_of, frames)) == list(range(120))
    assert not log.gaps
    if local_zone != "UTC" and "1025" in times[0]:
        assert log.wall_time(6) == "2026-10-25T03:00:00.000+02:00"


def test_scattered_clips_of_a_repeated_hour_are_placed_by_when_they_were_written(tmp_path, local_zone):
    for index, (name, written) in enumerate({"024000": "02:40:01+02:00", "021000": "02:10:01+01:00"}.items()):
        stamp = datetime.fromisoformat(f"2026-10-25T{written}").timestamp()
        os.utime(record(tmp_path / f"cam_20261025_{name}.mp4", 1, index), (stamp, stamp))
    frames, log = read(tmp_path, join=True)
    assert list(map(number_of, frames)) == list(range(20))
    assert gaps_of(log) == [("no_frames", 1, 1800)]
