"""Fragments on the two sides of an obstacle are one vehicle, if the first stage has learnt a route past it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import assert_same_events

from anom import TrafficCascade
from anom.synthetic.common import Incident
from anom.synthetic.junction import HEIGHT, WIDTH, junction_tracks
from anom.traffic import pipeline
from anom.traffic.behaviours import joining
from anom.traffic.tracking.points import POINT
from anom.traffic.words.tokens import Tokens

BEYOND = 1000  # is added to an id once its vehicle has passed the bridge


def under_a_bridge(seconds, incidents=(), seed=1):
    """The bridge hides the road to the left of the junction, for over 2 s of driving."""
    table = pd.DataFrame(junction_tracks(seconds, incidents, seed))
    table = table[(table.x < 0.07 * WIDTH) | (table.x > 0.36 * WIDTH)]
    return table.assign(track_id=table.track_id + BEYOND * (table.x < 0.07 * WIDTH))


def joined(detector, table):
    """The ids on both sides of each link."""
    points = np.zeros(len(table), POINT)
    points["time_s"], points["x"], points["y"], points["track"] = table[["time_s", "x", "y", "track_id"]].to_numpy().T
    tokens = Tokens.of(
        detector.model_.laid_out(points[np.round(points["time_s"] * 10) % 2 == 0], None), detector.model_.grid
    )
    previous = joining.join_fragments(tokens, detector.model_.categories, True).previous
    later = np.flatnonzero(tokens.first & (previous >= 0))
    return tokens.motion.track[previous[later]], tokens.motion.track[later]


@pytest.fixture(scope="module")
def normal():
    return under_a_bridge(600)


@pytest.fixture(scope="module")
def detector(normal):
    return TrafficCascade().fit(normal)


def test_sampling_with_the_mrf_term_joins_what_a_bridge_breaks(normal, detector, monkeypatch):
    table = under_a_bridge(600, seed=2)

    def n_right(detector):
        return np.count_nonzero(np.abs(np.subtract(*joined(detector, table))) == BEYOND)

    n_links, with_both = len(joined(detector, table)[0]), n_right(detector)
    assert with_both > 90  # of 149
    assert with_both > 0.95 * n_links
    assert n_right(TrafficCascade(coupling=0.0).fit(normal)) < 0.8 * with_both
    monkeypatch.setitem(pipeline.EFFORTS, "tracks", replace(pipeline.FOR_JOINING, n_sweeps=0))
    assert n_right(TrafficCascade().fit(normal)) < 0.2 * with_both


def test_a_far_link_is_refused_if_it_would_make_a_turn_that_no_one_makes(traffic, monkeypatch):
    steps = np.arange(20) / 10
    first = pd.DataFrame({"time_s": steps, "track_id": 1, "x": WIDTH / 2 - 90 + 30 * steps, "y": HEIGHT / 2})
    second = pd.DataFrame(
        {"time_s": 4.4 + steps, "track_id": 2, "x": WIDTH / 2 + 14, "y": HEIGHT / 2 - 36 - 30 * steps}
    )
    assert not len(joined(traffic, pd.concat([first, second]))[0])
    monkeypatch.setattr(joining, "LEAST_AGREEMENT", 0)
    assert len(joined(traffic, pd.concat([first, second]))[0]) == 1


def test_far_links_are_the_same_when_tracks_are_pushed(detector):
    table = under_a_bridge(100, [Incident("u_turn", 20), Incident("red_light", 50)], seed=3)
    stream, events = detector.stream("junction"), []
    for time_s, frame in table.groupby("time_s"):
        events += stream.push_tracks(time_s, frame.track_id, frame[["x", "y"]])
    pushed = [update.event for update in events + stream.close() if update.state == "end"]
    assert pushed
    assert_same_events(pushed, detector.detect(table).events)
