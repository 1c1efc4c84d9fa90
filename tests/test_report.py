"""The report, in a real browser."""

import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from support import program

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)<"


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    page, problems = browser.new_page(viewport={"width": 390, "height": 700}), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))

    def go(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    yield go
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.close()
    assert not problems


def test_a_click_on_the_timeline_goes_to_a_playing_preview(crowd, clean_video, tmp_path, visit):
    crowd.detect(shutil.copy(clean_video, tmp_path / f"{HOSTILE}.mp4")).save(tmp_path)
    page = visit(tmp_path)
    page.locator(".timeline").click(position={"x": 5, "y": 5})
    assert "people scattered" in page.locator(".event:target").inner_text().lower()
    page.wait_for_function("() => document.querySelector('video').currentTime > 0.2")
    assert page.locator(".source h3").inner_text() == f"{HOSTILE}.mp4"


def test_tracks_are_drawn_on_the_routes_and_their_ids_stay_text(traffic, clean_table, tmp_path, visit, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clean_table.assign(track_id="=1+" + clean_table.track_id.astype(str) + HOSTILE).to_csv("=2+2.csv")
    traffic.detect("=2+2.csv").save(tmp_path)
    events = pd.read_csv(tmp_path / "events.csv")
    assert events.source[0] == "'=2+2.csv"
    assert events.track_ids[0].startswith("'=1+")
    page = visit(tmp_path)
    assert HOSTILE in page.locator(".event").first.text_content()
    assert page.locator(".event path.culprit").count() == 2
    assert page.get_by_text("Phase 2").count() == 1
    page.get_by_role("button", name="wrong way").click()
    assert page.locator(".event:visible").count() == 1
    page.locator(".timeline a[title*=phase]").click()
    assert page.locator(".event:target:visible").get_attribute("data-kind") == "wrong_phase"


def test_gaps_and_conditions_show_on_the_timeline(crowd, tmp_path, visit):
    from anom.synthetic.walkway import walkway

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
    assert result.report(junction_video).count("<video") == 2


def test_a_result_gives_frames_and_shows_itself_in_a_notebook(traffic, clean_table):
    result = traffic.detect(clean_table)
    assert result.events_frame().kind.tolist() == [event.kind for event in result.events]
    assert result.scores_frame().alarm.max() == 1
    assert "2 events in 2 min" in result._repr_html_()
