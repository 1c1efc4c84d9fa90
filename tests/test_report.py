"""The report, in a real browser."""

import shlex
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from browsers import BROWSERS, DESKTOP, SCREENS, in_player, shown, until_video
from support import cut_in_two, run

import anom
from anom.synthetic.common import Incident, film
from anom.synthetic.walkway import walkway

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)<"


@pytest.fixture(scope="module")
def result(once, crowd_model):
    """Three events in a file with a wall clock. The last is the most unusual."""

    def make(folder):
        incidents = [Incident("counter_flow", 4), Incident("fast_mover", 22), Incident("running", 36)]
        video = film(folder / "it's #1 at 2026-03-01_08-00-00.mp4", walkway(39, incidents, seed=4), 10, g=10)
        anom.load(crowd_model).detect(video).save(folder / "my results", clips=True)
        return folder / "my results"

    return once("report-result", make)


def test_an_event_has_one_number_on_its_card_its_row_and_its_clip(result, visit):
    page, events = visit(result), pd.read_csv(result / "events.csv").set_index("event")
    assert events.kind.tolist() == ["counter_flow", "fast_mover", "running"]
    assert shown(page) == events.sort_values("score", ascending=False).index.tolist() != [1, 2, 3]
    for number, event in events.iterrows():
        card = page.locator(f"#event-{number}")
        assert event.reason in card.text_content()
        assert f"2026-03-01 08:00:{int(event.start_s):02d}" in card.inner_text()
        assert f".mp4 at 0:{int(event.offset_s):02d}" in card.inner_text()
        assert card.get_by_text("Clip").get_attribute("href") == f"clips/event-{number:04d}-{event.kind}.mp4"


@SCREENS
def test_a_tap_on_the_timeline_plays_the_event_there(result, visit, screen):
    page = visit(result, screen)
    timeline = page.locator(".timeline")
    for event in pd.read_csv(result / "events.csv").itertuples():
        place = {"x": timeline.bounding_box()["width"] * (event.start_s - 1) / 39, "y": 20}
        (timeline.tap if screen.get("has_touch") else timeline.click)(position=place)
        assert in_player(page) == event.event
        page.get_by_label("Close").click()


@BROWSERS
def test_the_player_pauses_scrubs_and_jumps_into_the_footage(result, visit, browser):
    page = visit(result, DESKTOP, browser)
    page.locator("#event-2 .open").click()
    for view, source in (("Clip", "event-0002"), ("Preview", "data:")):
        page.locator(".bar").get_by_text(view).click()
        until_video(page, f"video.currentSrc.includes('{source}') && video.currentTime > 0.2 && video.controls")
        page.locator("#player video").evaluate("video => { video.pause(); video.currentTime = 2.5 }")
        until_video(page, "video.paused && !video.seeking && Math.abs(video.currentTime - 2.5) < 0.1")
    assert page.locator("#player video").bounding_box()["width"] > 2 * page.locator("#event-2").bounding_box()["width"]
    page.locator(".bar").get_by_text("Footage").click()
    start_s = pd.read_csv(result / "events.csv").start_s[1]
    until_video(page, f"video.duration > 38 && video.currentTime > {start_s - 2.8} && video.currentTime < {start_s}")
    assert page.locator("#unplayable").is_hidden()


@SCREENS
def test_filters_and_order_reach_the_timeline_and_outlive_a_click_and_a_reload(result, visit, screen):
    page = visit(result, screen)
    page.get_by_label("Order").select_option("time")
    assert shown(page) == [1, 2, 3]
    page.get_by_role("button", name="fast mover 1").click()
    page.locator(".timeline").click(position={"x": 3, "y": 9})
    page.reload()
    assert in_player(page) == 2
    page.keyboard.press("Escape")
    assert shown(page) == [2]
    assert page.locator(".timeline .mark:visible").count() == 1
    page.get_by_role("button", name="all 3").click()
    assert shown(page) == [1, 2, 3]


def test_the_keyboard_alone_builds_a_command_that_teaches(result, visit, tmp_path):
    page = visit(result, DESKTOP)
    page.get_by_label("Order").select_option("time")
    page.get_by_label("Order").press("Tab")
    for key in ("Enter", "f", "n", "n", "f", "p", "f", "n", "f", "Escape"):
        page.keyboard.press(key)
    page.wait_for_function("() => document.activeElement.closest('.event')?.id === 'event-3'")
    page.reload()
    command = shlex.split(page.locator("#teaching pre").inner_text())
    assert command == ["anom", "teach", str(result), "1", "2"]
    assert run(*command[1:], "-o", tmp_path / "taught.anom").returncode == 0
    events = anom.load(tmp_path / "taught.anom").detect(next(result.parent.glob("*.mp4"))).events
    assert [event.kind for event in events] == ["running"]


def test_ticks_are_dropped_when_another_run_takes_the_page(traffic, clean_table, tmp_path, visit):
    traffic.detect(clean_table).save(tmp_path)
    page = visit(tmp_path)
    page.locator("#event-1").get_by_label("False alarm").check()
    assert page.locator("#teaching").is_visible()
    traffic.detect(clean_table, start=60).save(tmp_path)
    page.reload()
    assert shown(page) == [1]
    assert page.locator("#teaching").is_hidden()


def test_a_joined_recording_names_the_file_that_holds_the_event(crowd, clean_video, tmp_path, visit):
    cut_in_two(clean_video, 7, tmp_path)
    (event,) = (joined := crowd.detect([tmp_path / "0.mp4", tmp_path / "1.mp4"], join=True)).events
    assert (event.file, event.offset_s) == (str(tmp_path / "1.mp4"), pytest.approx(event.start_s - 7))
    joined.save(tmp_path / "out")
    card = visit(tmp_path / "out").locator(".event")
    assert f"1.mp4 at 0:0{int(event.offset_s)}" in card.inner_text()
    assert card.get_by_text("Footage").get_attribute("href").startswith("../1.mp4#t=")


def test_names_and_ids_stay_text(crowd, traffic, clean_video, clean_table, tmp_path, visit, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crowd.detect(shutil.copy(clean_video, tmp_path / f"{HOSTILE}.mp4")).save(tmp_path / HOSTILE)
    page = visit(tmp_path / HOSTILE)
    page.get_by_label("False alarm").check()
    assert shlex.split(page.locator("#teaching pre").inner_text())[2] == str(tmp_path / HOSTILE)
    assert page.locator(".source h3").inner_text() == f"{HOSTILE}.mp4"
    clean_table.assign(track_id="=1+" + clean_table.track_id.astype(str) + HOSTILE).to_csv("=2+2.csv")
    traffic.detect("=2+2.csv").save(tmp_path)
    events = pd.read_csv(tmp_path / "events.csv")
    assert events.source[0] == events.file[0] == pd.read_csv(tmp_path / "movements.csv").source[0] == "'=2+2.csv"
    assert events.track_ids[0].startswith("'=1+")
    assert HOSTILE.replace(" ", "_") in visit(tmp_path).locator(".event").first.text_content()


@SCREENS
def test_the_counts_are_on_a_map_and_in_a_table_with_the_lights_cycle(traffic, clean_table, tmp_path, visit, screen):
    (result := traffic.detect(clean_table)).save(tmp_path)
    page, counts = visit(tmp_path, screen), result.movements_frame().set_index(["from", "to"])["count"]
    assert page.locator("text.place").all_text_contents() == list("ABCD")
    assert f"A→C {counts['A', 'C']}" in page.locator("text.label").all_text_contents()
    assert page.locator(".counts tr", has_text="from A").inner_text().split()[-1] == str(counts["A"].sum())
    assert page.get_by_text("a cycle of about 58 s").is_visible()
    assert page.get_by_text("Phase 2: about").is_visible()
    assert not any(word in page.locator("main").inner_text() for word in ("left-out", "categor", "opic"))


def test_gaps_and_conditions_show_on_the_timeline(crowd, tmp_path, visit):
    frames = np.array(list(walkway(8)))
    frames[20:50] = 0
    crowd.detect(frames, fps=10).save(tmp_path)
    page = visit(tmp_path)
    assert "black" in page.locator(".timeline .band").get_attribute("title")
    assert "blind for 3 s" in page.locator(".notice").inner_text()


def test_a_backdrop_may_be_a_picture_or_a_video(traffic, clean_table, junction_video, tmp_path):
    cv2.imwrite(str(tmp_path / "map.png"), np.full((256, 336, 3), 99, np.uint8))
    result = traffic.detect(clean_table)
    assert "<image" not in result.report()
    assert "<image" in result.report(tmp_path / "map.png")
    assert result.report(junction_video).count("data-preview") == 2
    assert result.report(junction_video) != result.report(tmp_path / "map.png")


def test_a_result_gives_frames_and_shows_itself_in_a_notebook(traffic, clean_table):
    result = traffic.detect(clean_table)
    assert result.events_frame().kind.tolist() == [event.kind for event in result.events]
    assert result.scores_frame().alarm.max() == 1
    assert "2 events in 2 min" in result._repr_html_()


def test_the_page_works_in_a_notebooks_sandbox(traffic, clean_table, tmp_path, visit):
    (tmp_path / "notebook.html").write_text(traffic.detect(clean_table)._repr_html_(), encoding="utf-8")
    frame = visit(tmp_path / "notebook.html", DESKTOP).frame_locator("iframe")
    frame.get_by_role("button", name="wrong way 1").click()
    frame.locator(".open").click()
    assert "drove" in frame.locator("#player[open] .reason").text_content()
