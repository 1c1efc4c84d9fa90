"""`anom teach`: the events that are named go quiet, and no other."""

import shutil

import pandas as pd
import pytest
from support import cut_in_two, run

import anom
from anom import InputError
from anom.site.batch import run_site
from anom.synthetic.junction import ROUTES, junction_tracks


def kinds(model, source, **reading):
    return [event.kind for event in anom.load(model).detect(source, **reading).events]


@pytest.fixture
def detected(traffic_model, clean_table, tmp_path):
    """A wrong-way driver and a red-light run, in a table that needs --columns, named from another folder."""
    clean_table.rename(columns={"x": "a", "y": "b"}).to_csv(tmp_path / "a.csv", index=False)
    shutil.copy(traffic_model, tmp_path / "m.anom")
    assert not run(
        "detect", "m.anom", "a.csv", "-o", "out", "--columns", "x=a,y=b", "--no-report", cwd=tmp_path
    ).returncode
    return tmp_path / "out"


def test_an_event_is_taught_without_the_one_in_its_lead_in_and_can_be_forgotten(detected, clean_table):
    done, model = run("teach", detected, 2), detected.with_name("m.anom")
    assert done.returncode == 0, done.stderr
    assert kinds(model, clean_table) == ["wrong_way"]
    assert f"anom forget {model} 1" in done.stderr
    anom.load(model).forget(1).save(model)
    assert kinds(model, clean_table) == ["wrong_way", "wrong_phase"]


def test_of_two_like_events_at_one_time_only_the_named_one_goes(traffic, tmp_path):
    def against(arm):
        path = ROUTES[arm, "wrong_way"][::10]
        return pd.DataFrame(
            {"time_s": 30 + pd.RangeIndex(len(path)) / 10, "track_id": -arm - 2, "x": path.real, "y": path.imag}
        )

    pd.concat([pd.DataFrame(junction_tracks(60, seed=5)), against(0), against(2)]).to_csv(tmp_path / "a.csv")
    (result := traffic.detect(tmp_path / "a.csv")).save(tmp_path, report=False)
    assert [event.kind for event in result.events] == ["wrong_way"] * 2
    for taught, other in (result.events, result.events[::-1]):
        events = traffic.teach(tmp_path, taught.number).detect(tmp_path / "a.csv").events
        assert [event.track_ids for event in events] == [other.track_ids]
        traffic.forget(1)


def test_a_table_of_events_may_have_been_through_a_spreadsheet(detected, clean_table):
    events = pd.read_csv(detected / "events.csv").sort_values("event", ascending=False)
    events.to_csv(detected / "events.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    assert run("teach", detected, 1, "-o", detected / "b.anom").returncode == 0
    assert kinds(detected / "b.anom", clean_table) == ["wrong_phase"]
    assert len(kinds(detected.with_name("m.anom"), clean_table)) == 2


@pytest.mark.parametrize(
    ("gone", "event", "cause"),
    [
        (None, 3, "no event 3 among its 2"),
        ("a.csv", 1, "a.csv, is not there"),
        ("out/summary.json", 1, "not the output"),
    ],
)
def test_what_cannot_be_taught_is_told_and_changes_nothing(detected, gone, event, cause):
    if gone:
        (detected.parent / gone).unlink()
    before, done = detected.with_name("m.anom").read_bytes(), run("teach", detected, 2, event)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert detected.with_name("m.anom").read_bytes() == before


def test_an_event_in_the_second_of_two_joined_files_is_taught(crowd, clean_video, tmp_path):
    cut_in_two(clean_video, 7, tmp_path)
    crowd.detect(tmp_path / "?.mp4", join=True).save(tmp_path / "out", report=False)
    assert not crowd.teach(tmp_path / "out", 1).detect(tmp_path / "?.mp4", join=True).events


def test_scan_keeps_its_model_and_never_replaces_one_that_was_taught(traffic_model, clean_table, tmp_path):
    normal = pd.read_csv(traffic_model.with_name("normal.csv")).query("time_s < 400")
    pd.concat([normal, clean_table.eval("time_s = time_s + 406").eval("track_id = track_id + 9000")]).to_csv(
        tmp_path / "a.csv"
    )
    scan = "scan", "traffic", tmp_path / "a.csv", "-o", tmp_path / "out", "--no-report"
    assert run(*scan).returncode == 0
    (number,) = pd.read_csv(tmp_path / "out/events.csv").query("kind == 'wrong_way'").event
    assert run("teach", tmp_path / "out", number).returncode == 0
    assert "wrong_way" not in kinds(tmp_path / "out/model.anom", tmp_path / "a.csv")
    again = run(*scan)
    assert anom.load(tmp_path / "out/model.anom").lessons_
    assert not anom.load(tmp_path / "out/model-2.anom").lessons_
    assert "model-2.anom" in again.stderr


def test_a_sites_lessons_outlive_training_again(traffic_model, clean_table, tmp_path):
    normal = pd.read_csv(traffic_model.with_name("normal.csv"))
    normal.query("time_s < 200").to_csv(tmp_path / "normal-1.csv")
    clean_table.query("time_s < 60").to_csv(tmp_path / "a.csv")
    (tmp_path / "s.toml").write_text('[cameras.j]\ndetector = "traffic"\ntrain = "normal*"\nrecordings = "a.csv"')
    assert not run_site(tmp_path / "s.toml", tmp_path / "out", n_jobs=1)
    (folder,) = (tmp_path / "out/j").glob("a-*")
    assert run("teach", folder, 1).returncode == 0
    normal.query("200 < time_s < 300").to_csv(tmp_path / "normal-2.csv")
    assert not run_site(tmp_path / "s.toml", tmp_path / "out", n_jobs=1)
    assert anom.load(tmp_path / "out/j/model.anom").calibration_.backed_s > 250
    assert pd.read_csv(folder / "events.csv").empty


@pytest.mark.parametrize("start", ["0:08", "8", "8 s", "0:00:08.0", "2026-03-01 08:00:08", "2026-03-01T08:00:08"])
def test_times_are_accepted_as_they_are_shown(crowd_model, clean_video, tmp_path, start):
    video = shutil.copy(clean_video, tmp_path / "2026-03-01_08-00-00.mp4")
    run("detect", crowd_model, video, "-o", tmp_path, "--no-report", "--start", start, "--duration", "0:04")
    rows = pd.read_csv(tmp_path / "scores.csv")
    assert (rows.start_s.min(), rows.end_s.max()) == pytest.approx((8, 12), abs=0.15)


def test_a_table_of_unix_times_takes_its_offsets_and_its_wall_clock(traffic, clean_table):
    table = clean_table.assign(time_s=clean_table.time_s + 1_772_352_000)
    for start in ("1:00", "2026-03-01 08:01:00", 1_772_352_060):
        (event,) = traffic.detect(table, start=start).events
        assert event.offset_s == pytest.approx(event.start_s - 1_772_352_000)


def test_a_time_that_cannot_be_meant_is_refused(crowd, crowd_model, clean_video, tmp_path):
    for option, text in (("--start", "0:75"), ("--start", "2026-13-01 08:00"), ("--duration", "0:00")):
        assert run("detect", crowd_model, clean_video, "-o", tmp_path, option, text).returncode == 2
    with pytest.raises(InputError, match="wall clock is not known"):
        crowd.detect(clean_video, start="2026-03-01 08:00:08")
