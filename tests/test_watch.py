import json
import os
import signal
import subprocess
import threading
import time
import traceback

import cv2
import pandas as pd
import pytest
from servers import PASSWORD, Watcher, camera, rtsp_server, web_server, webhook_server
from support import ANOM, free_port, run, wait_until

import anom
from anom.pipeline import watching
from anom.sources.secrets import redacted
from anom.synthetic.common import Incident, film
from anom.synthetic.walkway import walkway


@pytest.fixture(scope="module")
def short_loop(once):
    pictures = walkway(7, [Incident("running", 4)], seed=3)
    return once("short-loop", lambda folder: film(folder / "loop.mp4", pictures, 10, g=5, bf=0))


def test_a_file_gives_json_lines_with_the_fields_of_events_csv_and_a_snapshot(crowd_model, clean_video, tmp_path):
    watched = run("watch", crowd_model, clean_video, "--name", "gate", "-o", tmp_path)
    run("detect", crowd_model, clean_video, "-o", tmp_path, "--no-report")
    first, *_, last = map(json.loads, watched.stdout.splitlines())
    (row,) = pd.read_csv(tmp_path / "events.csv").drop(columns=["track_ids", "start_time"]).to_dict("records")
    assert (first["state"], last["state"], first["id"], first["camera"]) == ("start", "end", last["id"], "gate")
    assert row.items() <= last.items()
    assert cv2.imread(first["snapshot"]).shape == (240, 320, 3)


def test_a_camera_that_dies_or_stalls_is_reported_and_found_again(crowd_model, tmp_path):
    calm = film(tmp_path / "calm.mp4", walkway(30, seed=6), 10, g=5, bf=0)
    with rtsp_server(tmp_path) as server, camera(calm, server) as feed:
        address = f"rtsp://viewer:${{PW}}@127.0.0.1:{server.port}/cam"
        with Watcher(crowd_model, address, waits={"HEARTBEAT_S": 1}, env=os.environ | {"PW": PASSWORD}) as watcher:
            wait_until(lambda: watcher.said(type="heartbeat", receiving=True), 60)
            n_lost = len(watcher.said(type="outage", state="start"))
            server.kill()
            wait_until(lambda: len(watcher.said(type="outage", state="start")) > n_lost, 15)
            feed.kill()
            server.start()
            feed.start()
            wait_until(lambda: len(watcher.said(type="outage", state="end")) > n_lost)
            feed.process.send_signal(signal.SIGSTOP)
            wait_until(lambda: "".join(watcher.errors).count("reconnecting") > n_lost + 1, 15)
    assert not watcher.said(type="event")
    assert PASSWORD not in "".join(watcher.lines + watcher.errors)


def test_a_site_is_watched_and_sigterm_closes_open_events(crowd_model, short_loop, tmp_path):
    with rtsp_server(tmp_path) as server, camera(short_loop, server):
        ports = {"gate": server.port, "dead": free_port()}
        (tmp_path / "site.toml").write_text(
            "".join(
                f"[cameras.{name}]\nmodel = '{crowd_model}'\nsource = 'rtsp://viewer:{PASSWORD}@127.0.0.1:{port}/cam'\n"
                for name, port in ports.items()
            )
        )
        with Watcher(tmp_path / "site.toml") as watcher:
            (start, *_) = wait_until(lambda: watcher.said(type="event", state="start", camera="gate"), 60)
    assert watcher.process.returncode == 0
    assert watcher.said(id=start["id"], state="end")
    assert watcher.said(type="outage", camera="dead")
    assert abs(pd.Timestamp(start["time"]) - pd.Timestamp(start["start_time"])) < pd.Timedelta(seconds=10)
    assert PASSWORD not in "".join(watcher.lines + watcher.errors)


def test_learning_from_a_camera_and_dropping_frames_for_a_slow_caller(crowd, short_loop, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "HEARTBEAT_S", 0.2)
    with rtsp_server(tmp_path) as server, camera(short_loop, server):
        address, model = f"rtsp://viewer:{PASSWORD}@127.0.0.1:{server.port}/cam", tmp_path / "m.anom"
        wait_until(lambda: "--duration" in run("fit", "crowd", address, "-o", model).stderr)
        wait_until(lambda: run("fit", "crowd", address, "--duration", 6, "-o", model).returncode == 0, 60)
        assert anom.load(model).view_.size == crowd.view_.size
        notices, stop = [], threading.Event()
        for _ in crowd.watch(address, notify=notices.append, stop=stop, duration=60):
            if any(notice.get("dropped_frames") for notice in notices):
                stop.set()
            else:
                time.sleep(2)
        assert stop.is_set()


@pytest.mark.parametrize(
    "address",
    [
        f"rtsp://admin:{PASSWORD}@HOST/1",
        f"rtsp://HOST/live?user=a&pwd={PASSWORD}",
        f"http://HOST/user=a_password={PASSWORD}_ch=1",
    ],
)
def test_a_password_is_in_no_error_or_output(crowd, tmp_path, address):
    with pytest.raises(anom.IncompleteError) as raised:
        crowd.detect(address.replace("HOST", f"127.0.0.1:{free_port()}"), duration=1)
    raised.value.result.save(tmp_path)
    assert PASSWORD not in "".join(
        [*traceback.format_exception(raised.value), *(p.read_text() for p in tmp_path.iterdir())]
    )


@pytest.mark.parametrize("command", ["detect URL a.mp4 -o out", "watch m.anom a.mp4 URL"])
def test_a_password_in_the_wrong_place_is_not_echoed(command, tmp_path):
    done = run(*command.replace("URL", f"rtsp://admin:{PASSWORD}@127.0.0.1:1/a").split(), cwd=tmp_path)
    assert done.returncode
    assert PASSWORD not in done.stderr


def test_a_password_with_unescaped_marks_is_still_hidden():
    assert redacted("rtsp://admin:a/b?c@d#e@camera:554/1") == "rtsp://camera:554/1"


def test_a_file_over_http_loses_no_frames(crowd, clean_video, tmp_path):
    from support import ffmpeg

    ffmpeg("-i", clean_video, "-c", "copy", "-movflags", "faststart", tmp_path / "a.mp4")
    with web_server(lambda request: (200, (tmp_path / "a.mp4").read_bytes())) as host:
        ended = [update.event for update in crowd.watch(f"http://{host}/a.mp4") if update.state == "end"]
    assert [(e.start_s, e.score) for e in ended] == [(e.start_s, e.score) for e in crowd.detect(clean_video).events]


@pytest.fixture
def tracks(clean_table, tmp_path):
    clean_table.to_csv(tmp_path / "tracks.csv")
    return tmp_path / "tracks.csv"


def alarms(messages):
    return sorted((message["id"], message["state"]) for message in messages if message["state"] != "update")


def test_a_file_waits_for_a_slow_webhook(traffic_model, tracks):
    waits = {"MOST_WAITING": 2, "PATIENCE_S": 2}
    with (
        webhook_server(lambda message: time.sleep(0.1) or 200) as hook,
        Watcher(traffic_model, tracks, "--webhook", hook.url, waits=waits) as watcher,
    ):
        assert watcher.process.wait(60) == 0
    assert len(alarms(hook.taken)) >= 4
    assert sorted(map(json.dumps, hook.taken)) == sorted(map(json.dumps, watcher.said()))


def test_sigterm_ends_the_wait_and_undelivered_alarms_are_said(traffic_model, tracks):
    with (
        webhook_server(lambda message: 500) as hook,
        Watcher(traffic_model, tracks, "--webhook", hook.url, waits={"TERMINATED_S": 0.2}) as watcher,
    ):
        wait_until(lambda: watcher.said(state="end"))
        watcher.process.terminate()
        assert watcher.process.wait(5) == 1
    assert f"webhook 127.0.0.1: {len(alarms(watcher.said()))} alarms not delivered" in watcher.errors[-1]
    assert PASSWORD not in "".join(watcher.errors)


@pytest.mark.parametrize(("redirection", "cause"), [(">/dev/full", "No space left"), (">&- 2>/dev/full", None)])
def test_a_webhook_goes_on_without_stdout(traffic, traffic_model, tracks, redirection, cause):
    with webhook_server() as hook:
        command = [*ANOM, "watch", traffic_model, tracks, "--webhook", hook.url]
        done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *command], capture_output=True, text=True)
    assert done.returncode == 1
    assert len(alarms(hook.taken)) == 2 * len(traffic.detect(tracks).events) > 0
    assert "Traceback" not in done.stderr
    assert cause is None or f"stdout: {cause}" in done.stderr
