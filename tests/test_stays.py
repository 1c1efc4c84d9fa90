"""Left objects, loiterers and falls, and the things that are none of these."""

import cv2
import numpy as np
import pytest
from support import distance_from

from anom import CrowdDetector
from anom.outputs.drawing.scenery import Scenery
from anom.synthetic.common import Incident, film
from anom.synthetic.walkers import Walker
from anom.synthetic.walkway import OWNER_S, STAYS, walkway

SHADE = 50, 40, 36


def frames_of(seconds, *incidents, seed=5):
    return [picture[..., 1].copy() for picture in walkway(seconds, incidents, seed=seed)]


def events_in(detector, frames, **settings):
    return detector.detect(frames, fps=10, **settings).events


@pytest.mark.parametrize("seed", [4, 5])
def test_a_bag_in_a_busy_lane_is_found_soon_after_its_owner_has_gone_and_for_as_long_as_it_stays(crowd, seed):
    incident = Incident("left_object", 10)
    (event,) = events_in(crowd, frames_of(45, incident, seed=seed))
    gone_s = incident.start_s + OWNER_S
    assert event.kind == "left_object"
    assert gone_s + 8 < event.raised_s < gone_s + 20
    assert (event.start_s, event.end_s) == pytest.approx((gone_s, 45), abs=3)
    assert distance_from(event, incident) < 8


def test_a_bag_is_not_left_while_someone_stands_by_it(crowd, monkeypatch):
    monkeypatch.setattr("anom.synthetic.walkway.OWNER_S", 36)
    assert not events_in(crowd, frames_of(46, Incident("left_object", 10)))


def test_the_preview_shows_the_moment_that_it_was_left(crowd, tmp_path, monkeypatch):
    result = crowd.detect(film(tmp_path / "a.mp4", walkway(40, [Incident("left_object", 10)], seed=5), 10))
    spans, pictures = [], Scenery.pictures
    monkeypatch.setattr(Scenery, "pictures", lambda *own, **rest: spans.append(own[2:4]) or pictures(*own, **rest))
    assert "something was left" in result.report()
    ((start_s, end_s),) = spans
    assert start_s < 10 + OWNER_S < end_s


def test_someone_who_goes_down_is_reported_within_seconds_and_until_he_gets_up(crowd):
    incident = Incident("fall", 10, length_s=15)
    (event,) = events_in(crowd, frames_of(35, incident, seed=4))
    assert event.kind == "fall"
    assert event.raised_s < incident.start_s + 10
    assert event.end_s == pytest.approx(incident.end_s, abs=2)
    assert distance_from(event, incident) < 30


def test_a_loiterer_is_reported_where_people_do_not_stay_and_not_where_they_do(crowd, monkeypatch):
    def loiterer(across_m):
        monkeypatch.setitem(STAYS, "loitering", across_m)
        return frames_of(80, Incident("loitering", 10, length_s=70))

    at_kiosk, elsewhere = loiterer(2.0), loiterer(-3.0)
    customers = [Incident("loitering", start_s, length_s=45) for start_s in (10, 70, 130)]
    monkeypatch.setitem(STAYS, "loitering", 2.0)
    with_kiosk = CrowdDetector().fit(frames_of(180, *customers, seed=1), fps=10)
    (event,) = events_in(crowd, at_kiosk)
    assert (event.kind, event.start_s) == ("loitering", pytest.approx(10, abs=3))
    assert event.x > 160
    assert not events_in(with_kiosk, at_kiosk)
    assert [event.kind for event in events_in(with_kiosk, elsewhere)] == ["loitering"]


def test_scan_finds_a_bag_that_stays_for_most_of_its_footage():
    events = CrowdDetector().scan(frames_of(90, Incident("left_object", 15)), fps=10).events
    assert [event.kind for event in events] == ["left_object"]


def with_sunlight(frame, time_s):
    frame[135:150, 100:125] = cv2.convertScaleAbs(frame[135:150, 100:125], alpha=1 + 0.3 * (time_s > 8))


def with_a_box_from_the_start(frame, time_s):
    Walker(-1, 10.6, 0, SHADE, 0, shape="bag").draw(frame)


def with_a_box_that_is_taken(frame, time_s):
    if time_s < 15:
        with_a_box_from_the_start(frame, time_s)


def with_a_chair_that_is_moved(frame, time_s):
    Walker(np.interp(time_s, (15, 17), (-1, 1.5)), 10.6, 0, SHADE, 0, shape="bag").draw(frame)


@pytest.mark.parametrize(
    "change", [with_sunlight, with_a_box_from_the_start, with_a_box_that_is_taken, with_a_chair_that_is_moved]
)
def test_what_nobody_brought_is_no_left_object(crowd, change):
    frames = frames_of(45)
    for index, frame in enumerate(frames):
        change(frame, index / 10)
    assert "left_object" not in [event.kind for event in events_in(crowd, frames)]


def test_a_bag_outlasts_a_moment_of_darkness_and_is_found_at_two_frames_a_second(crowd):
    frames = frames_of(45, Incident("left_object", 10))
    assert "left_object" in [event.kind for event in crowd.detect(frames[::5], fps=2).events]
    frames[200:220] = [0 * frames[0]] * 20
    assert [event.kind for event in events_in(crowd, frames)] == ["left_object"]


def test_what_has_stayed_for_very_long_becomes_scenery_and_is_not_reported_again(crowd, monkeypatch):
    monkeypatch.setattr("anom.crowd.stays.watch.LONGEST_STAY_S", 25)
    (event,) = events_in(crowd, frames_of(75, Incident("left_object", 10)))
    assert event.end_s < 45


def test_a_thing_that_is_taught_is_quiet_in_its_place_and_a_fall_is_still_found(crowd):
    crowd.partial_fit(frames_of(45, Incident("left_object", 10)), fps=10)
    assert not events_in(crowd, frames_of(45, Incident("left_object", 10), seed=4))
    assert [event.kind for event in events_in(crowd, frames_of(25, Incident("fall", 10), seed=4))] == ["fall"]
