"""Kinds of event that the user does not want to hear of."""

import json

import pandas as pd
import pytest
from support import run

from anom import InputError
from anom.site.batch import run_site
from anom.synthetic.common import Incident, film
from anom.synthetic.walkway import walkway


@pytest.fixture(scope="module")
def video(once):
    pictures = walkway(22, [Incident("fast_mover", 3), Incident("running", 15)], seed=6)
    return once("two-kinds", lambda folder: film(folder / "a.mp4", pictures, 10))


def test_an_ignored_kind_takes_its_events_alarms_and_scores_with_it_and_nothing_else(crowd, video):
    whole, rest = crowd.detect(video), crowd.detect(video, ignore="running")
    assert [event.kind for event in whole.events] == ["fast_mover", "running"]
    assert rest.events == whole.events[:1] == [own.event for own in crowd.watch(video, ignore=["running"])][-1:]
    late = rest.scores_frame().query("start_s > 12")
    assert not late.alarm.any() and late.score.max() < 0
    assert rest.summary["ignored"] == ["running"]
    assert "ignored: running" in rest.report()


def test_what_an_ignored_offence_brings_with_it_raises_nothing(traffic, clean_table):
    assert [event.kind for event in traffic.detect(clean_table, ignore={"Wrong way"}).events] == ["wrong_phase"]


def test_a_kind_that_the_detector_lacks_is_refused(crowd_model, crowd, video, tmp_path):
    with pytest.raises(InputError, match=r"no kind of event 'stalled'.*loitering"):
        crowd.stream(ignore="stalled")
    done = run("scan", "crowd", video, "-o", tmp_path, "--ignore", "runing")
    assert done.returncode and "'runing'" in done.stderr


def test_the_commands_ignore_kinds(crowd_model, video, tmp_path):
    assert not run("detect", crowd_model, video, "-o", tmp_path, "--no-report", "--ignore", "fast_mover").returncode
    assert pd.read_csv(tmp_path / "events.csv").kind.tolist() == ["running"]
    lines = run("watch", crowd_model, video, "--ignore", "running").stdout.splitlines()
    assert {own["kind"] for own in map(json.loads, lines) if own["type"] == "event"} == {"fast_mover"}


def test_a_site_ignores_kinds_for_one_camera_or_all_and_a_change_is_analysed_again(crowd_model, video, tmp_path):
    def kinds(own, everywhere=()):
        site.write_text(f"[cameras.gate]\nmodel = '{crowd_model}'\nrecordings = '{video}'\nignore = {own}\n")
        assert not run_site(site, tmp_path / "out", n_jobs=1, ignore=everywhere)
        return pd.read_csv(next(tmp_path.glob("out/gate/*/events.csv"))).kind.tolist()

    site = tmp_path / "site.toml"
    assert kinds("'running'") == ["fast_mover"]
    assert kinds("['running']", everywhere=["fast_mover", "stalled"]) == []
    with pytest.raises(InputError, match=r"site\.toml: .*'bikes'"):
        kinds("['bikes']")
