import json
import os
import signal
import subprocess
import sys
import time

import av
import pandas as pd
import pytest
from support import ANOM, ffmpeg, run, wait_until

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def test_fit_detect_evaluate_and_info(crowd_model, clean_video, tmp_path):
    model, out = tmp_path / "m.anom", tmp_path / "out"
    fitted = run("fit", "crowd", crowd_model.with_name("normal.mp4"), "--duration", 40, "-o", model)
    assert " s of footage with movement" in fitted.stderr
    detected = run("detect", model, clean_video, "-o", out, "--clips")
    assert (detected.returncode, detected.stdout) == (0, "")
    assert "running" in detected.stderr
    assert list(pd.read_csv(out / "scores.csv")) == ["source", "start_s", "end_s", "score", "alarm"]
    assert " ".join(pd.read_csv(out / "events.csv")) == (
        "source start_s end_s raised_s peak_s score x y x0 y0 x1 y1 track_ids kind reason start_time"
        " event file offset_s"
    )
    assert json.loads((out / "summary.json").read_text())["sources"][0]["analysed_s"] == pytest.approx(14, abs=0.1)
    with av.open(out / "clips" / "event-0001-running.mp4") as clip:
        codec = clip.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert clip.duration / av.time_base > 5

    (tmp_path / "labels.csv").write_text("file,start_s,end_s,kind\nclean.mp4,9,10.5,panic\nclean.mp4,10.5,14,unsure\n")
    figures = json.loads(run("evaluate", out, "--labels", tmp_path / "labels.csv").stdout)
    assert (figures["recall"], figures["false_alarms"]) == (1, 0)
    assert figures["auroc"] > 0.95
    assert "AUROC" in (out / "roc.svg").read_text()

    assert json.loads(run("info", clean_video).stdout)["size"] == [320, 240]
    assert json.loads(run("info", model).stdout)["detector"] == "crowd"
    assert "Usual motion" in (tmp_path / "m.anom.html").read_text()


def test_evaluation_figures_worked_by_hand(tmp_path):
    from anom import InputError
    from anom.evaluation import evaluate

    scores = [0, 1, 5, 9, 2, 3, 0, 0]
    rows = {"source": "d/a.mp4", "start_s": range(8), "end_s": range(1, 9), "score": scores}
    pd.DataFrame(rows).to_csv(tmp_path / "scores.csv")
    (tmp_path / "events.csv").write_text("source,start_s,end_s,raised_s\nd/a.mp4,2.5,3,2.75\nd/a.mp4,5,6,6\n")
    labels = tmp_path / "labels.csv"
    labels.write_text("File;Start_s;End_s;Kind\na.mp4;2,0;3;x\na.mp4;3;4;Unsure\na.mp4;4;5;y\n")
    figures = evaluate(tmp_path, labels).figures
    assert (figures["auroc"], figures["auroc_by_kind"]) == (0.9, {"x": 1, "y": 0.8})
    assert (figures["recall"], figures["median_delay_s"], figures["false_alarms_per_hour"]) == (0.5, 0.75, 720)
    labels.write_text("file,start_s,end_s\nb.mp4,1,2\n")
    with pytest.raises(InputError, match="not among"):
        evaluate(tmp_path, labels)


def test_scan_and_info_on_tracks(traffic_model, clean_table, tmp_path):
    normal = pd.read_csv(traffic_model.with_name("normal.csv")).query("time_s >= 300")
    later = clean_table.assign(time_s=clean_table.time_s + 1000, track_id=clean_table.track_id + 5000)
    pd.concat([normal, later]).to_csv(tmp_path / "a.csv", index=False)
    assert run("scan", "traffic", tmp_path / "a.csv", "-o", tmp_path / "out", "--clips").returncode == 0
    assert pd.read_csv(tmp_path / "out/events.csv").query("start_s > 1000").kind.tolist() == [
        "wrong_way",
        "wrong_phase",
    ]
    assert len(list((tmp_path / "out/clips").iterdir())) >= 2
    record = json.loads(run("info", tmp_path / "a.csv").stdout)
    assert record["tracks"] == normal.track_id.nunique() + later.track_id.nunique()
    assert record["columns"]["id"] == "track_id"


def test_exit_statuses_and_one_line_errors(crowd_model, clean_video, tmp_path):
    bad, out = tmp_path / "bad.mp4", tmp_path / "out"
    bad.write_text("junk")
    mixed = run("detect", crowd_model, bad, clean_video, "-o", out)
    assert mixed.returncode == 1
    assert len(pd.read_csv(out / "events.csv")) == 1
    for arguments in (("detect", crowd_model, bad), ("detect", bad, clean_video), ("fit", "crowd", bad)):
        done = run(*arguments, "-o", out / "m.anom" if arguments[0] == "fit" else out)
        assert done.returncode == 1
        assert done.stderr.startswith(f"anom: {bad}: ")
        assert done.stderr.count("\n") == 1
    assert len(pd.read_csv(out / "events.csv")) == 1
    assert run("fit", "people", bad, "-o", "m").returncode == 2


@posix
def test_a_full_disk_leaves_the_old_model_and_results(traffic_model, crowd, crowd_model, clean_video, tmp_path):
    import resource

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    crowd.save(tmp_path / "m.anom")
    crowd.detect(clean_video, duration=3).save(tmp_path, report=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments in (
        ("fit", "traffic", traffic_model.with_name("normal.csv"), "--duration", 60, "-o", tmp_path / "m.anom"),
        ("detect", crowd_model, clean_video, "-o", tmp_path),
    ):
        done = run(*arguments, preexec_fn=small_disk)
        assert done.returncode == 1
        assert "File too large" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")
@pytest.mark.parametrize("command", ["fit", "detect", "watch"])
def test_ctrl_c_stops_a_command_in_mid_run(crowd_model, tmp_path, command):
    from pathlib import Path

    long = tmp_path / "long.mp4"
    ffmpeg("-stream_loop", 12, "-i", crowd_model.with_name("normal.mp4"), "-c", "copy", long)
    arguments = ["crowd", long] if command == "fit" else [crowd_model, long, long][: 2 + (command == "detect")]
    with subprocess.Popen([*ANOM, command, *arguments, "-o", tmp_path / "out"], stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: long in {Path(os.path.realpath(fd)) for fd in Path(f"/proc/{process.pid}/fd").iterdir()})
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(5) == 130
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path != long]
