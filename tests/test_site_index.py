"""A site's index, in a real browser: from a real batch, and at the size of a busy week."""

import json
import shlex
import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from browsers import BROWSERS, DESKTOP, SCREENS, in_player, until_video
from support import run

from anom.site import index
from anom.site.cameras import Camera
from anom.site.folders import RECORD_NAME, Placed, read_record

UNIX_S = 1_772_352_000  # 2026-03-01 08:00 UTC
N_CAMERAS, N_DAYS, FILES_A_DAY, EVENTS_A_FILE = 20, 7, 3, 8


@pytest.fixture(scope="module")
def site(once, crowd_model, traffic_model, clean_video, clean_table):
    def make(folder):
        for day in ("mon", "tue"):
            (folder / day).mkdir()
            shutil.copy(clean_video, folder / day / "0900.mp4")
        clean_table.assign(time_s=clean_table.time_s + UNIX_S).to_csv(folder / "tracks.csv", index=False)
        (folder / "depot.toml").write_text(
            f'[cameras.gate]\nmodel = {json.dumps(str(crowd_model))}\nrecordings = "*/0900.mp4"\n'
            f'[cameras.junction]\nmodel = {json.dumps(str(traffic_model))}\nrecordings = "tracks.csv"\n'
        )
        assert run("batch", folder / "depot.toml", "-o", folder / "out").returncode == 0
        return folder / "out"

    return once("site-results", make)


@SCREENS
def test_the_index_tells_times_and_files_and_each_report_leads_back(site, visit, screen):
    page = visit(site / "index.html", screen)
    cards = "\n".join(page.locator(".event").all_inner_texts())
    assert all(text in cards for text in ("mon/0900.mp4 at 0:0", "tue/0900.mp4", "2026-03-01 08:00:2", "csv at 0:2"))
    page.locator("summary", has_text="gate").click()
    assert page.get_by_role("link", name="tue/0900.mp4").bounding_box()["height"] < 30
    page.get_by_label("Camera", exact=True).select_option("gate")
    page.locator(".event", has_text="tue/0900.mp4").get_by_text("Report").click()
    assert in_player(page) == 1
    page.get_by_label("Close").click()
    assert page.locator("nav").inner_text() == "← depot / gate / tue/0900.mp4"
    page.get_by_role("link", name="depot").click()
    page.wait_for_selector("h1:has-text('4 events on 2 cameras')")
    assert page.locator(".event").count() == 2, "the filter is kept"


@BROWSERS
def test_events_of_every_recording_play_in_the_index(site, visit, browser):
    page = visit(site / "index.html", DESKTOP, browser)
    page.locator(".open").first.click()
    sources = set()
    for _ in range(4):
        until_video(page, f"video.currentTime > 0.2 && !{json.dumps([*sources])}.includes(video.currentSrc)")
        sources.add(page.locator("#player video").evaluate("video => video.currentSrc"))
        page.keyboard.press("f")
        page.keyboard.press("n")
    commands = [shlex.split(line) for line in page.locator("#teaching pre").text_content().splitlines()]
    assert sorted(command[3:] for command in commands) == [["1"], ["1"], ["1", "2"]]
    assert {command[2] for command in commands} == {str(path.parent) for path in site.glob("*/*/events.csv")}


@pytest.fixture(scope="module")
def week(once, site):
    """One real record, repeated at other times."""

    def make(output):
        random, real = np.random.default_rng(0), read_record(next(site.glob("gate/*")))
        cameras, placed = [Camera(f"camera {number:02d}", model="m") for number in range(N_CAMERAS)], []
        for camera, number in ((camera, number) for camera in cameras for number in range(N_DAYS * FILES_A_DAY)):
            start, folder = datetime(2026, 3, 2) + timedelta(hours=8 * number), output / camera.name / str(number)
            events = [
                real.events[0]
                | {"event": row, "start_s": at_s, "end_s": at_s + 5, "offset_s": at_s, "score": random.exponential()}
                | {"start_time": (start + timedelta(seconds=at_s)).isoformat(), "kind": random.choice(["fall", "jam"])}
                | {"file": f"{start:%a/%H%M}.mp4"}
                for row, at_s in enumerate(np.sort(random.uniform(0, 25_000, EVENTS_A_FILE)).tolist(), 1)
            ]
            timed = {"span_s": [0, 25_200], "analysed_s": 25_200, "start_time": start.isoformat()}
            folder.mkdir(parents=True)
            record = replace(real, source=events[0]["file"], events=events, **timed)
            (folder / RECORD_NAME).write_text(json.dumps(vars(record)))
            placed.append(Placed(camera, None, record.source, folder))
        (output / "index.html").write_text(index.render_index("week", cameras, placed, {}, [], output), "utf-8")
        return output / "index.html"

    return once("site-week", make)


@SCREENS
def test_a_week_is_narrowed_to_one_cameras_day_whose_timeline_then_fills_the_width(week, visit, screen):
    page = visit(week, screen)
    assert page.locator("#tally").inner_text() == f"showing 24 of {N_CAMERAS * N_DAYS * FILES_A_DAY * EVENTS_A_FILE}"
    page.get_by_role("button", name="Show more").click()
    assert page.locator(".event").count() == 120
    for label, value in (("Camera", "camera 07"), ("Day", "2026-03-04"), ("Order", "time")):
        page.get_by_label(label, exact=True).select_option(value)
    times = page.locator(".event time:first-child").all_inner_texts()
    assert len(times) == FILES_A_DAY * EVENTS_A_FILE
    assert times == sorted(times)
    assert times[0].startswith("2026-03-04 0")
    timeline, first = page.locator(".timeline:visible"), datetime.fromisoformat(times[-1])
    share = (first - datetime(2026, 3, 4)) / timedelta(days=1)
    timeline.click(position={"x": timeline.bounding_box()["width"] * share + 2, "y": 9})
    assert times[-1] in page.locator("#player[open]").inner_text()
