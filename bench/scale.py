"""Memory and time as input grows, and live streams. Linux only; needs ffmpeg, Chromium and MediaMTX.

python bench/scale.py [memory day report million live]
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

import anom
from anom.synthetic.common import Incident, film
from anom.synthetic.junction import junction_tracks
from anom.synthetic.walkway import walkway

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from servers import PASSWORD, Watcher, camera, rtsp_server
from support import ANOM, ffmpeg, program

# A child inherits its parent's peak memory, so a small process stands between.
METER = "import os, subprocess, sys; print(os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2].ru_maxrss >> 10)"


def measured(*arguments):
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", METER, *ANOM, *map(str, arguments)], capture_output=True, text=True)
    assert "anom: " not in done.stderr and "Traceback" not in done.stderr, done.stderr
    return f"{time.perf_counter() - began:.1f} s, {done.stdout.strip()} MB"


def memory(work):
    ffmpeg(
        "-i",
        work / "normal.mp4",
        "-t",
        10,
        "-vf",
        "scale=1920:1080,fps=30",
        "-b:v",
        "4M",
        "-preset",
        "ultrafast",
        work / "hd.mp4",
    )
    for times in (2, 20):
        ffmpeg("-stream_loop", times - 1, "-i", work / "hd.mp4", "-c", "copy", work / "long.mp4")
        print(
            f"detect {10 * times} s of 1080p:",
            measured("detect", work / "m.anom", work / "long.mp4", "-o", work / "out"),
        )
    for times in (3, 30):
        ffmpeg("-stream_loop", times - 1, "-i", work / "normal.mp4", "-c", "copy", work / "long.mp4")
        print(f"fit {2 * times} min:", measured("fit", "crowd", work / "long.mp4", "-o", work / "long.anom"))


def day(work):
    planted = [Incident(kind, 100 + 340 * i) for i, kind in enumerate(["red_light", "wrong_way", "u_turn"] * 7)]
    hours = pd.DataFrame(junction_tracks(7200, planted, break_s=6))
    hours = hours[np.rint(hours.time_s * 10) % 5 < 3]
    copies = [hours.assign(time_s=hours.time_s + 7200 * n, track_id=hours.track_id + 10_000 * n) for n in range(12)]
    pd.concat(copies).round(2).to_csv(work / "day.csv", index=False)
    print(f"fit {12 * len(hours):,} rows:", measured("fit", "traffic", work / "day.csv", "-o", work / "day.anom"))
    print("detect them:", measured("detect", work / "day.anom", work / "day.csv", "-o", work / "out"))
    print(
        len(pd.read_csv(work / "out/events.csv")),
        f"events; report {(work / 'out/report.html').stat().st_size / 1e6:.1f} MB",
    )


def report(work):
    from playwright.sync_api import sync_playwright

    film(work / "once.mp4", walkway(8, [Incident("running", 4)], seed=3), 10)
    ffmpeg("-stream_loop", 499, "-i", work / "once.mp4", "-c", "copy", work / "many.mp4")
    print("detect and report:", measured("detect", work / "m.anom", work / "many.mp4", "-o", work / "out"))
    page = work / "out/report.html"
    with sync_playwright() as playwright:
        tab, began = playwright.chromium.launch(executable_path=program("chromium")).new_page(), time.perf_counter()
        tab.goto(page.as_uri())
        n_previews, seconds = page.read_text().count("data-preview="), time.perf_counter() - began
        print(f"{n_previews} previews, {page.stat().st_size / 1e6:.1f} MB, open in {seconds:.1f} s")


def million(work):
    frames, stream, sizes = (
        list(walkway(30, [Incident("running", 15)], fps=30)),
        anom.load(work / "m.anom").stream(),
        [],
    )
    for index in range(1_000_000):
        stream.push_frame(index / 30, frames[index % len(frames)])
        if index % 200_000 == 199_999:
            sizes.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20)
    print("MB after each 200,000 frames:", sizes)


def live(work, seconds=45):
    n_streams = int(os.environ.get("STREAMS", "36"))
    video = film(work / "loop.mp4", walkway(20, [Incident("running", 16)], fps=30), 30, g=30, bf=0)
    with ExitStack() as stack:
        server = stack.enter_context(rtsp_server(work))
        stack.enter_context(camera(video, server))
        settings = f"model = 'm.anom'\nsource = 'rtsp://viewer:{PASSWORD}@127.0.0.1:{server.port}/cam'\n"
        (work / "site.toml").write_text("".join(f"[cameras.c{n}]\n{settings}" for n in range(n_streams)))
        watcher = stack.enter_context(Watcher(work / "site.toml"))
        time.sleep(seconds)
        ticks = Path(f"/proc/{watcher.process.pid}/stat").read_text().split()[13:15]
    # An event's start_time is on the clock of the least delayed frame, so this is the delay that watching adds.
    delays = [
        (pd.Timestamp(m["time"]) - pd.Timestamp(m["start_time"])).total_seconds() - (m["raised_s"] - m["start_s"])
        for m in watcher.said(type="event", state="start")
    ]
    beats = {beat["camera"]: beat for beat in watcher.said(type="heartbeat")}.values()
    load = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") / seconds
    print(f"{sum(b['receiving'] for b in beats)} streams on {load:.2f} cores")
    print(f"{sum(b['dropped_frames'] for b in beats)} frames dropped of {10 * sum(b['analysed_s'] for b in beats):.0f}")
    print(
        f"{len(delays)} alarms, printed {np.median(delays):.2f} s after raised_s (median), at most {max(delays):.2f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        anom.CrowdDetector().fit(film(Path(folder, "normal.mp4"), walkway(120), 10)).save(Path(folder, "m.anom"))
        for part in (memory, day, report, million, live):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(folder))
