"""Wind, weather, bad streams, tampering and crowded views: the detectors keep seeing, and say what is wrong."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

import anom
from anom.picture.background import Background
from anom.picture.bodies import change_between
from anom.synthetic import weather
from anom.synthetic.common import Incident
from anom.synthetic.junction import junction_pictures
from anom.synthetic.walkway import walkway
from anom.synthetic.weather import FPS

PANIC_S = 7


def grey(pictures):
    return np.array([cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures])


@pytest.fixture(scope="module")
def frames(once):
    """11 s. People run from PANIC_S."""
    return once("panic-frames", lambda folder: grey(walkway(11, [Incident("running", PANIC_S)], seed=3)))


def judged(detector, frames, fps=FPS):
    result = detector.detect(frames, fps=fps)
    return result.events, result.sources[0].log


def assert_only_the_panic(events):
    assert "running" in [event.kind for event in events]
    assert min(event.start_s for event in events) == pytest.approx(PANIC_S + 0.2, abs=0.8)


@pytest.mark.parametrize(
    ("befall", "condition", "phrase"),
    [
        (weather.in_wind, "shake", ""),
        (weather.in_snow, "precipitation", "seen through rain or snow"),
        (weather.behind_web, "obstructed", "seen past something on the lens"),
        (weather.with_moth, "obstructed", ""),
        (weather.in_headlights, "light_change", ""),
    ],
)
def test_what_is_no_body_is_a_condition_and_a_panic_is_still_an_event(crowd, frames, befall, condition, phrase):
    events, log = judged(crowd, befall(frames))
    assert_only_the_panic(events)
    assert phrase in events[-1].reason
    assert condition in {known.kind for known in log.conditions}
    assert log.blind_s == 0


def test_a_few_snowflakes_raise_nothing(crowd, frames):
    assert not judged(crowd, weather.in_snow(frames[:60], n_flakes=8))[0]


@pytest.mark.parametrize(("befall", "kind"), [(weather.defocused, "defocused"), (weather.covered, "covered")])
@pytest.mark.parametrize("from_s", [2, -1])
def test_tampering_is_told_live_within_three_seconds_and_is_no_event(crowd, frames, befall, kind, from_s):
    stream = crowd.stream()
    for index, frame in enumerate(befall(frames[: (max(from_s, 0) + 3) * FPS], from_s)):
        assert not stream.push_frame(index / FPS, frame)
    assert kind in [known.kind for known in stream.log.conditions]
    assert not (stream.log.blind_s or stream.log.error)


def test_a_lens_that_is_wholly_covered_is_blind_time(crowd, frames):
    shade = np.linspace(20, 70, frames.shape[2]).astype(np.uint8)
    events, log = judged(crowd, np.concatenate([frames[:40], np.broadcast_to(shade, frames[:25].shape), frames[65:]]))
    assert_only_the_panic(events)
    assert log.blinded_s.keys() <= {"covered", "frozen"}
    assert log.blind_s > 1


def spoilt(frame, random):
    """One of many ways for a frame to go wrong, in any part of it."""
    (top, bottom), (left, right) = (np.add(np.sort(random.integers(0, side, 2)), (0, 8)) for side in frame.shape)
    ruins = (
        np.roll(frame, random.integers(3, 15), random.integers(2)),
        random.integers(0, 255, frame.shape),
        np.full_like(frame, random.integers(255)),
        frame[::-1],
        np.broadcast_to(frame[top], frame.shape),
    )
    part = (slice(top, None),) if random.random() < 0.4 else (slice(top, bottom), slice(left, right))
    frame = frame.copy()
    frame[part] = ruins[random.integers(len(ruins))][part]
    return frame


def test_no_single_frame_raises_an_event(crowd, frames):
    random, n_torn = np.random.default_rng(0), 0
    for first in range(40):
        calm = frames[first : first + 20].copy()
        index = random.integers(len(calm))
        calm[index] = spoilt(calm[index], random)
        events, log = judged(crowd, calm)
        assert not events, f"frame {first} + {index}"
        n_torn += log.torn_frames
    assert n_torn > 15


def test_repeated_and_lost_frames_are_bridged_and_counted(crowd, frames):
    held = frames.copy()
    held[20:23] = held[19]
    events, log = judged(crowd, held)
    assert_only_the_panic(events)
    assert (log.repeated_frames, log.blind_s) == (3, 0)

    stream = crowd.stream()
    assert not [u for i in (*range(20), *range(23, 40)) for u in stream.push_frame(i / FPS, frames[i])]
    assert (stream.log.lost_frames, stream.log.gaps) == (3, [])

    events, log = judged(crowd, np.delete(frames[:65], [20, 21, 22, 40, 41], 0))  # and the clock does not show it
    assert not events
    assert log.lost_frames


def test_a_model_works_at_another_frame_rate(crowd, frames):
    assert_only_the_panic(judged(crowd, frames[::5], fps=2)[0])
    slow = anom.CrowdDetector().fit(grey(walkway(100, fps=2, seed=1)), fps=2)
    assert_only_the_panic(judged(slow, frames)[0])


def test_traffic_is_judged_at_two_frames_a_second(junction_model):
    frames = grey(junction_pictures(20, [Incident("wrong_way", 6)], seed=2))
    assert [event.kind for event in judged(anom.load(junction_model), frames[::5], fps=2)[0]] == ["wrong_way"]


def test_people_who_fill_the_view_are_not_another_camera(crowd, frames):
    coats = np.random.default_rng(0).integers(20, 235, (30, 40), np.uint8).repeat(8, 0).repeat(8, 1)
    crowded = frames[:40].copy()
    crowded[:, :, 90:] = coats[:, 90:]
    assert judged(crowd, crowded)[1].blind_s == 0


def test_a_stall_is_one_event_through_a_knock_and_a_blackout(junction_model):
    stall, stream, updates = Incident("stalled", 2, length_s=999), anom.load(junction_model).stream(), []
    for index, picture in enumerate(junction_pictures(60, [stall], seed=2)):
        time_s, frame = index / FPS, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if time_s >= 36:
            ringing = 7 * np.exp(36 - time_s) * np.sin(2.1 * index)
            frame = weather.moved(frame, 9.4 + ringing, -5.7 - ringing)
        updates += stream.push_frame(time_s, frame * (not 46 <= time_s < 51))
    assert [update.state for update in updates if update.state != "update"] == ["start"]
    assert updates[0].event.raised_s < 36
    (last,) = (update.event for update in stream.close() if update.state == "end")
    assert (last.kind, last.end_s) == ("stalled", pytest.approx(60, abs=1))
    seen = last.trail[-1]
    assert (seen.x, seen.y) == pytest.approx(np.add(stall.path[-1][1:], (9.4, -5.7)), abs=6)
    assert {"shake", "view_moved", "black"} == {known.kind for known in stream.log.conditions}


def test_the_background_forgets_who_was_there_at_first_and_knows_what_stays(frames):
    empty, left = np.median(frames[:70], 0), frames[:70].copy()
    left[45:, 40:56, 60:76] = 250
    background = Background(left[0])
    for before, after in pairwise(left):
        background.learn(after, change_between(before, after), 1 / FPS)
    wrong = [np.mean(np.abs(picture - empty) > 25) for picture in (left[0], background.picture)]
    assert wrong[1] < wrong[0] / 4
    assert background.stayed_s[10:14, 15:19] == pytest.approx(2.4, abs=0.11)
