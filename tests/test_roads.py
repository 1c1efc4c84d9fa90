"""Traffic seen from a pole, whole movements, rare turns, stalls, jams, collisions and people on foot."""

import re

import numpy as np
import pandas as pd
import pytest

from anom import TrafficCascade
from anom.synthetic.common import Incident
from anom.synthetic.junction import ARM_M, HEIGHT, ROUTES, WIDTH, junction_tracks
from anom.synthetic.pole import HORIZON, boxes_from_pole, from_pole


@pytest.fixture(scope="module")
def pole(once):
    return once("pole", lambda _: TrafficCascade().fit(pd.DataFrame(boxes_from_pole(junction_tracks(700, seed=1)))))


def horizon_of(detector):
    ground = detector.model_.ground
    return ground.middle[1] - 1 / ground.tilt


def test_the_horizon_is_learnt_from_sizes_or_else_from_speeds(pole, traffic):
    assert horizon_of(pole) == pytest.approx(HORIZON, abs=8)
    assert traffic.model_.ground.tilt == 0
    assert horizon_of(TrafficCascade().fit(road(90, pole=True))) == pytest.approx(HORIZON, abs=8)


def test_offenders_are_found_from_a_pole_and_placed_in_its_picture(pole):
    incidents = [Incident(kind, 30 + 70 * index) for index, kind in enumerate(["wrong_way", "u_turn", "stalled"])]
    events = pole.detect(pd.DataFrame(boxes_from_pole(junction_tracks(230, incidents, seed=2)))).events
    assert [event.kind for event in events] == ["wrong_way", "forbidden_turn", "stalled"]
    for event, incident in zip(events, incidents, strict=True):
        _, x, y = min(incident.path, key=lambda point: abs(point[0] - event.peak_s))
        assert event.track_ids[0] == str(incident.track_ids[0])
        assert abs(from_pole(np.array(complex(x, y)))[0] - complex(event.x, event.y)) < 8
        assert event.box[0] < event.x < event.box[2]


def test_the_routes_drawn_are_the_movements_that_were_driven(traffic):
    drawn = [stroke.points @ (1, 1j) for stroke in traffic.fitted_.sketches[0].strokes]
    permitted = {key: route for key, route in ROUTES.items() if key[1] in ("straight", "right")}
    misses = [{key: np.abs(path[:, None] - route).min(1).max() for key, route in permitted.items()} for path in drawn]
    assert sorted(min(own, key=own.get) for own in misses) == sorted(permitted)
    assert max(min(own.values()) for own in misses) < 2


def road(seconds, slow_from_s=np.inf, seed=0, pole=False, share=0.3):
    """Three lanes one way. From `slow_from_s`, all drive at a `share` of their speed."""
    random, time_s = np.random.default_rng(seed), np.arange(0, seconds, 0.2)
    clock_s = np.minimum(time_s, slow_from_s) + share * np.maximum(time_s - slow_from_s, 0)
    parts = []
    for number, entered_s in enumerate(np.arange(-10, seconds, 0.7)):
        y = (clock_s - entered_s) * random.uniform(28, 34)
        place = 140 + 14 * (number % 3) + 1j * y + random.normal(0, 0.3, (len(y), 2)) @ (1, 1j)
        place = from_pole(place)[0] if pole else place
        parts.append(
            pd.DataFrame({"time_s": time_s, "id": number, "x": place.real, "y": place.imag})[(y > 0) & (y < 256)]
        )
    return pd.concat(parts)


def test_a_jam_is_one_event_and_a_tractor_is_none():
    detector, usual = TrafficCascade().fit(road(200)), road(60, seed=1)
    (jam,) = detector.detect(road(70, slow_from_s=30, seed=1)).events
    assert (jam.kind, jam.start_s, jam.end_s) == ("jam", pytest.approx(30, abs=3), pytest.approx(70, abs=1))
    assert re.search("top to bottom slowed to (2[5-9]|3[0-5])%", jam.reason)
    tractor = pd.DataFrame({"time_s": np.arange(0, 25, 0.2), "id": 999, "x": 140, "y": 2 * np.arange(125)})
    assert not detector.detect(pd.concat([usual, tractor])).events


@pytest.mark.parametrize(
    ("braking_s", "other", "kind"),
    [(0.2, (1, 570), "collision"), (4.0, (1, 570), "stalled"), (0.2, (0, 560), "stalled")],
    ids=["crash", "gentle", "two ends of one bus"],
)
def test_two_that_meet_and_stop_abruptly_have_collided_and_both_are_named(traffic, braking_s, other, kind):
    time_s, parts = np.arange(0, 40, 0.1), []
    for name, arm, stop in (("a", 0, 520), ("b", *other)):
        speed = 11 * np.clip((20 - time_s) / braking_s, 0, 1)  # in tenths of a metre a step
        along = np.round(stop - speed[::-1].cumsum()[::-1]).astype(int)
        place = ROUTES[arm, "straight"][along[along >= 0]]
        parts.append(pd.DataFrame({"time_s": time_s[along >= 0], "id": name, "x": place.real, "y": place.imag}))
    events = [e for e in traffic.detect(pd.concat(parts)).events if e.kind in ("collision", "stalled")]
    assert {event.kind for event in events} == {kind}
    if kind == "collision":
        (event,) = events
        assert sorted(event.track_ids) == ["a", "b"]
        assert (event.start_s, event.end_s) == pytest.approx((20, 40), abs=1)
        assert event.raised_s < 28


def test_people_may_walk_against_the_flow_and_vehicles_may_not():
    def table(user, *arguments):
        return road(*arguments).assign(**{"class": user})

    for user, kinds in (("pedestrian", set()), ("car", {"wrong_way"})):
        against = table(user, 40, np.inf, 1).query("id == 20").assign(y=lambda own: 256 - own.y)
        events = TrafficCascade().fit(table(user, 150)).detect(against).events
        assert {event.kind for event in events} - {"off_route"} == kinds


def drive(route, start_s, name, speed=6.0):
    """One more vehicle along a route of the junction, at a `speed` in metres a second."""
    place = ROUTES[route][np.arange(0, len(ROUTES[route]), speed).astype(int)]
    place = place[(place.real >= 0) & (place.real < WIDTH) & (place.imag >= 0) & (place.imag < HEIGHT)]
    time_s = start_s + np.arange(len(place)) / 10
    return pd.DataFrame({"time_s": time_s, "track_id": name, "x": place.real, "y": place.imag})


def test_a_turn_that_training_holds_once_is_learnt_and_a_u_turn_is_not():
    normal = pd.concat([pd.DataFrame(junction_tracks(900, seed=1)), drive((0, "left"), 195, 9000)])
    detector = TrafficCascade().fit(pd.concat([normal, drive((0, "u_turn"), 600, 9001)]))

    def is_reported(route):
        return "forbidden_turn" in {event.kind for event in detector.detect(drive(route, 5, 1)).events}

    assert [is_reported(route) for route in ((0, "left"), (1, "left"), (0, "u_turn"))] == [False, True, True]


def test_a_slow_u_turn_is_called_one(traffic):
    events = traffic.detect(drive((0, "u_turn"), 5, 1, speed=3.5)).events
    (reason,) = (event.reason for event in events if event.kind == "forbidden_turn")
    assert reason.startswith("made a U-turn: it went left to right, and then right to left")


def test_short_drives_against_the_flow_in_training_do_not_hide_a_long_one():
    def against(start_s, name, top, bottom):
        y = np.arange(bottom, top, -5.0)
        return pd.DataFrame({"time_s": start_s + np.arange(len(y)) / 5, "id": name, "x": 154, "y": y})

    offenders = [against(15 + 25 * index, 900 + index, 40 * index, 40 * index + 20 + 5 * index) for index in range(6)]
    detector = TrafficCascade().fit(pd.concat([road(160), *offenders]))
    (event,) = detector.detect(against(5, 1, 0, 250)).events
    assert (event.kind, event.start_s) == ("wrong_way", pytest.approx(5, abs=1))
    assert not detector.detect(road(60, seed=1)).events


def stall(route, along, track_ids):
    """It drives to a point of its route, and stands there from second 10 to 30."""
    time_s = np.arange(0, 30, 0.1)
    steps = along - np.round(100 * np.maximum(10 - time_s, 0)).astype(int)
    place = ROUTES[route][steps.clip(0)]
    table = pd.DataFrame({"time_s": time_s, "track_id": track_ids(time_s), "x": place.real, "y": place.imag})
    return table[steps >= 0]


def stall_score(detector, table):
    return max((event.score for event in detector.detect(table).events if event.kind == "stalled"), default=-np.inf)


def test_a_stall_counts_through_the_breaks_in_its_track(traffic):
    whole, broken = (stall((0, "straight"), 580, ids) for ids in (np.ones_like, lambda time_s: 1 + time_s // 3))
    assert stall_score(traffic, broken[broken.time_s % 3 < 2]) == pytest.approx(stall_score(traffic, whole), abs=0.2)


def test_a_queue_makes_no_place_to_wait_in_the_oncoming_lane():
    def street(seconds):
        """Those going right stop half way. Those going left, in the next lane, never do."""
        time_s, parts = np.arange(0, 14, 0.2), []
        for number, entered_s in enumerate(range(0, seconds, 8)):
            waiting = 30 * (time_s - np.clip(time_s - 4, 0, 6))
            for name, x, y in ((2 * number, waiting, 0), (2 * number + 1, 240 - 30 * time_s, 2.5)):
                parts.append(pd.DataFrame({"time_s": entered_s + time_s, "id": name, "x": x, "y": y})[x >= 0])
        return pd.concat(parts)

    detector, time_s = TrafficCascade().fit(street(600)), np.arange(0, 25, 0.2)
    way = 30 * np.minimum(time_s, 4)
    for x, y, kinds in ((way, 0, []), (240 - way, 2.5, ["stalled"])):
        events = detector.detect(pd.DataFrame({"time_s": time_s, "id": 1, "x": x, "y": y})).events
        assert [event.kind for event in events] == kinds

    # A tracker hands the id of one that leaves to one that comes to wait.
    x = np.concatenate([np.arange(240, 0, -6), way])
    handed_on = pd.DataFrame({"time_s": 0.2 * np.arange(len(x)), "id": 1, "x": x, "y": 2.5 * (np.arange(len(x)) < 40)})
    assert "stalled" not in {event.kind for event in detector.detect(handed_on).events}


def test_a_fast_red_light_run_is_as_plain_as_one_at_the_usual_speed(traffic):
    others = pd.DataFrame(junction_tracks(90, seed=5))

    def score(speed):
        runner = drive((0, "straight"), 65 - ARM_M / speed, 9000, speed)
        events = traffic.detect(pd.concat([others, runner])).events
        return max(event.score for event in events if event.track_ids[0] == "9000")

    assert score(20) > score(11) - 0.5


def test_scan_reports_a_lone_turn_but_not_one_that_recurs():
    turns = [drive((0, "left"), 21 + 116 * index, 9000 + index) for index in range(4)] + [drive((1, "left"), 282, 9100)]
    events = TrafficCascade().scan(pd.concat([pd.DataFrame(junction_tracks(480, seed=1)), *turns])).events
    assert [event.track_ids[0] for event in events if event.kind == "forbidden_turn"] == ["9100"]
