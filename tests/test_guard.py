"""Nothing is replaced or deleted that anom did not write, and what it did write keeps its place and mode."""

import os
import shutil
import subprocess
import sys

import pytest
from support import run

from anom import InputError
from anom.common import forms, guard

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, links and signals")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("theirs", "command"),
    [
        ("a.mp4", "fit crowd -o a.mp4 b.mp4"),
        ("b.mp4", "fit crowd *.mp4 -o b.mp4"),
        ("out/events.csv", "detect MODEL out/events.csv -o out --no-report"),
        ("out/report.html", "detect MODEL b.mp4 -o out"),
        ("page.html", "info MODEL -o page.html"),
        ("crowd/normal.mp4", "demo -o ."),
    ],
)
def test_no_command_replaces_a_file_of_the_users(crowd_model, clean_video, tmp_path, theirs, command):
    shutil.copy(clean_video, tmp_path / "b.mp4")
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_text("time,id,x,y\n1,2,3,4\n")
    before = contents(tmp_path)
    done = run(*(crowd_model if word == "MODEL" else word for word in command.split()), cwd=tmp_path)
    assert done.returncode == 2
    assert f"{theirs}: this is not" in done.stderr
    assert contents(tmp_path) == before


def test_only_our_own_stale_report_and_clips_are_removed(traffic, clean_table, tmp_path):
    result = traffic.detect(clean_table, duration=40)
    result.save(tmp_path, clips=True)
    (ours,) = (tmp_path / "clips").iterdir()
    theirs = [tmp_path / "clips/event-0002-party.mp4", tmp_path / "report.html"]
    for path in theirs:
        path.write_text("mine")
    result.save(tmp_path, report=False)
    assert not ours.exists()
    assert [path.read_text() for path in theirs] == ["mine", "mine"]


def test_results_with_the_users_notes_added_are_kept(traffic, clean_table, tmp_path):
    result = traffic.detect(clean_table, duration=40)
    result.save(tmp_path, report=False)
    result.events_frame().assign(checked="yes").to_csv(tmp_path / "events.csv", index=False, lineterminator="\r\n")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"events\.csv: this is not"):
        result.save(tmp_path)
    assert contents(tmp_path) == before


@posix
def test_a_model_keeps_its_mode_and_its_link(crowd, tmp_path):
    real, link = tmp_path / "store/v1.anom", tmp_path / "gate.anom"
    crowd.save(real)
    real.chmod(0o600)
    link.symlink_to(real)
    before = real.read_bytes()
    crowd.set_params(false_alarms_per_hour=2).save(link)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert real.read_bytes() != before


@pytest.mark.skipif(sys.platform != "linux", reason="/proc is read-only even for root")
@pytest.mark.parametrize("command", ["detect MODEL absent.mp4 -o /proc", "fit crowd absent.mp4 -o /proc/m.anom"])
def test_a_folder_that_cannot_be_written_fails_before_any_input_is_read(crowd_model, command):
    done = run(*(crowd_model if word == "MODEL" else word for word in command.split()))
    assert done.returncode == 1
    assert "/proc/" in done.stderr
    assert "absent" not in done.stderr


@posix
def test_a_killed_writers_draft_is_swept_and_a_living_ones_is_not(tmp_path):
    code = (
        "import sys, pathlib; from anom.common import forms, guard\n"
        "with guard.replacing({pathlib.Path(sys.argv[1]): forms.PAGE}): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "a.html"], **pipes) as writer:
        writer.stdout.readline()
        guard.write_text(tmp_path / "b.html", forms.PAGE, "")
        assert len(list(tmp_path.glob(".draft-*"))) == 1
        writer.kill()
    guard.write_text(tmp_path / "b.html", forms.PAGE, "")
    assert [path.name for path in tmp_path.iterdir()] == ["b.html"]
