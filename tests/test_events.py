"""An event is one offender, or one place, and one kind."""

import cv2
import numpy as np
import pandas as pd
import pytest
from support import during

from anom.synthetic.common import Incident
from anom.synthetic.junction import ROUTES, junction_tracks
from anom.synthetic.walkway import walkway


def parked(track_id, at, start_s, end_s):
    times = np.arange(start_s, end_s, 0.1)
    x, y = np.random.default_rng(track_id).normal((at.real, at.imag), 0.3, (len(times), 2)).T
    return pd.DataFrame({"time_s": times, "track_id": track_id, "x": x, "y": y})


def driven(track_id, route, start_s):
    points = route[80::10]
    return pd.DataFrame(
        {"time_s": start_s + np.arange(len(points)) / 10, "track_id": track_id, "x": points.real, "y": points.imag}
    ).query("0 < x < 336 and 0 < y < 256")


def offenders(events):
    return [(event.kind, event.track_ids[0]) for event in events]


def test_a_long_stall_is_one_event_and_absorbs_no_other(traffic):
    incidents = [Incident(kind, at) for kind, at in (("stalled", 40), ("wrong_way", 100), ("red_light", 160))]
    table = pd.DataFrame(junction_tracks(240, incidents, seed=5))
    updates = list(traffic.watch(pd.concat([table, parked(9000, ROUTES[0, "straight"][720], 10, 235)])))
    starts, ends = ([u.event for u in updates if u.state == state] for state in ("start", "end"))
    assert offenders(starts) == [("stalled", "9000"), *offenders(traffic.detect(table).events)]
    assert len(starts) == 4
    assert len({(update.id, update.event.kind) for update in updates}) == 4
    assert (ends[-1].start_s, ends[-1].end_s) == pytest.approx((10, 235), abs=1)
    assert "stood for 4 min" in ends[-1].reason


def test_two_wrong_way_drivers_at_once_are_two_events(traffic):
    drivers = [driven(9000 + arm, ROUTES[arm, "wrong_way"], 20) for arm in (0, 1)]
    events = traffic.detect(pd.concat([pd.DataFrame(junction_tracks(40, seed=5)), *drivers])).events
    assert sorted(offenders(events)) == [("wrong_way", "9000"), ("wrong_way", "9001")]


def test_an_offender_is_named_however_many_queue_behind_a_stall(traffic):
    turn = Incident("left", 30)
    table = pd.DataFrame(junction_tracks(90, [turn], seed=5))
    queue = [parked(9000 + n, ROUTES[0, "straight"][1040 - 60 * n], 5 + n, 88) for n in range(6)]
    events = traffic.detect(pd.concat([table, *queue])).events
    assert offenders(events) == [("stalled", "9000"), ("forbidden_turn", str(turn.track_ids[0]))]


def with_flag(frames):
    """Something that goes round and round on the lawn, all the time."""
    for index, frame in enumerate(frames):
        centre = round(270 + 14 * np.cos(index / 8)), round(82 + 8 * np.sin(index / 8))
        cv2.circle(frame, centre, 7, (20, 20, 30), -1)
    return frames


@pytest.mark.parametrize("kind", ["running", "fast_mover"])
def test_an_open_event_in_a_crowd_hides_no_other(crowd, kind):
    incident = Incident(kind, 7)
    frames = with_flag(np.array(list(walkway(12, [incident], seed=3))))
    updates = list(crowd.watch(frames, fps=10))
    starts = [update.event for update in updates if update.state == "start"]
    assert starts[0].raised_s < 5
    assert kind in [event.kind for event in during(starts[1:], incident)]
    assert len({(update.id, update.event.kind) for update in updates}) == len(starts)


def test_an_intruder_is_found_while_another_place_is_in_alarm(crowd):
    incident = Incident("intrusion", 5)
    events = crowd.detect(with_flag(np.array(list(walkway(14, [incident], seed=4)))), fps=10).events
    flag, intruder = events
    assert intruder.kind == "intrusion"
    assert flag.x > 240 > intruder.x
    assert flag.raised_s < 5 < intruder.raised_s < flag.end_s
