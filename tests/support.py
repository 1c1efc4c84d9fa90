"""Helpers that several test files use."""

import io
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import numpy as np
import pytest

from anom.cli import main

ANOM = [sys.executable, "-m", "anom"]


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", "-nostdin", *map(str, arguments)], check=True)


def cut_in_two(video, at_s, folder):
    """Into 0.mp4 and 1.mp4, as a recorder would."""
    ffmpeg(
        "-i", video, "-c", "copy", "-f", "segment", "-segment_times", at_s, "-reset_timestamps", 1, folder / "%d.mp4"
    )


def run(*arguments, cwd=".", **settings):
    """The command line. Only what needs a process of its own gets one, since starting takes longer than most tests."""
    arguments = list(map(str, arguments))
    if settings or arguments[0] in ("watch", "batch"):
        done = subprocess.run([*ANOM, *arguments], capture_output=True, text=True, timeout=300, cwd=cwd, **settings)
        assert "Traceback" not in done.stderr, done.stderr
        return done
    with (
        chdir(cwd),
        patch("sys.argv", ["anom", *arguments]),
        patch.dict(os.environ),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as errors,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return subprocess.CompletedProcess(arguments, ended.value.code, out.getvalue(), errors.getvalue())


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return outcome


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def during(events, incident):
    return [event for event in events if event.start_s < incident.end_s and incident.start_s < event.end_s]


def distance_from(event, incident):
    """How far the event's place is from where the offender then was."""
    times, xs, ys = np.array(incident.path).T
    return np.hypot(event.x - np.interp(event.peak_s, times, xs), event.y - np.interp(event.peak_s, times, ys))


def assert_same_events(events, expected, shift_s=0.0, within_s=0.5):
    assert expected, "the clean input must raise an event"
    assert [event.kind for event in events] == [event.kind for event in expected]
    for event, clean in zip(events, expected, strict=True):
        assert event.start_s - shift_s == pytest.approx(clean.start_s, abs=within_s)
        assert event.raised_s - shift_s == pytest.approx(clean.raised_s, abs=within_s)
