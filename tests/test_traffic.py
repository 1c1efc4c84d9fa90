import itertools

import numpy as np
import pandas as pd
import pytest
from support import distance_from, during

import anom
from anom import InputError, TrafficCascade
from anom.synthetic.common import Incident, film
from anom.synthetic.junction import ROUTES, junction_pictures, junction_tracks
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anom.traffic.phases.clip_fit import ClipCategory, abnormal_words, clip_fit
from anom.traffic.words.links import LARGEST_JUMP, LEAST_COSINE, LONGEST_GAP_S, Ends, find_links

KINDS = {
    "red_light": "wrong_phase",
    "wrong_way": "wrong_way",
    "u_turn": "forbidden_turn",
    "left": "forbidden_turn",
    "stalled": "stalled",
}


def tracks(seconds, incidents=(), **settings):
    return pd.DataFrame(junction_tracks(seconds, incidents, **settings))


@pytest.mark.parametrize("planted", KINDS)
def test_a_planted_offender_is_blamed(traffic, planted):
    incident = Incident(planted, 60)
    events = traffic.detect(tracks(150, [incident], seed=5)).events
    assert events == during(events, incident)
    assert [(event.kind, event.track_ids[0]) for event in events] == [(KINDS[planted], str(incident.track_ids[0]))]
    assert distance_from(events[0], incident) < 3


def test_driving_across_the_grass_is_off_route(traffic):
    steps = np.arange(40)
    stray = pd.DataFrame({"time_s": 20 + steps / 10, "track_id": 9000, "x": 20 + 3.0 * steps, "y": 235 - 0.5 * steps})
    events = traffic.detect(pd.concat([tracks(40, seed=5), stray])).events
    assert [(event.kind, event.track_ids) for event in events] == [("off_route", ("9000",))]


def test_a_red_light_run_is_explained_by_the_traffic_that_it_crossed(traffic, clean_table):
    reason = traffic.detect(clean_table).events[-1].reason
    assert reason == "ran a red light, going top to bottom while traffic crossed left to right"
    drive = traffic.detect(clean_table).events[-1].peak_cause.drive
    (_, down), (right, _) = (path[-1] - path[0] for path in (drive.path, drive.flows[0]))
    assert min(down, right) > 10, "and so it is drawn"


def test_left_hand_traffic_with_actuated_lights_and_broken_tracks_in_metres():
    def table(*arguments, **settings):
        own = tracks(*arguments, actuated=True, break_s=4, **settings)
        return own.assign(x=500_000 - own.x / 3.4, y=5_600_000 + own.y / 3.4)

    incidents = [Incident(kind, 40 + 90 * index) for index, kind in enumerate(["red_light", "u_turn", "stalled"])]
    events = TrafficCascade().fit(table(900, seed=1)).detect(table(320, incidents, seed=2)).events
    for incident in incidents:
        top = max(during(events, incident), key=lambda event: event.score)
        assert int(top.track_ids[0]) % 1_000_000 == incident.track_ids[0]
    assert events == [event for incident in incidents for event in during(events, incident)]


def test_vehicles_in_video_are_tracked_even_when_they_stop(junction_model, tmp_path):
    incidents = [Incident("wrong_way", 10), Incident("stalled", 50)]
    events = anom.load(junction_model).detect(film(tmp_path / "a.mp4", junction_pictures(95, incidents, 2), 10)).events
    assert [event.kind for event in events] == ["wrong_way", "stalled"]
    assert all(distance_from(event, incident) < 12 for event, incident in zip(events, incidents, strict=True))


def test_planted_routes_are_recovered(traffic):
    learnt = traffic.model_.routes @ [1, 1j]
    for arm in range(4):
        truth = ROUTES[arm, "straight"]
        near = np.abs(learnt[:, :, None] - truth).min(2).max(1) < 9
        travelled = ((learnt[:, -1] - learnt[:, 0]) / np.exp(1j * np.angle(truth[-1] - truth[0]))).real
        assert (near & (travelled > 100)).any()


def test_planted_phases_are_recovered(traffic):
    expected, grid = traffic.model_.phases, traffic.model_.grid

    def lift(arm):
        route = ROUTES[arm, "straight"]
        word = grid.words(route[[580]], route[[-1]] - route[[0]], np.array([0]), np.array([False]))
        return expected.lifts[0][word[0]]

    def together(first, second):
        return expected.cycles[0].occupancy @ (lift(first) * lift(second))

    assert min(together(0, 2), together(1, 3)) > 1.4
    assert max(together(0, 1), together(2, 3)) < 0.25


@pytest.mark.parametrize("predict", [False, True])
def test_links_are_those_that_comparing_all_pairs_finds(predict):
    random = np.random.default_rng(0)
    ends, starts = (
        Ends(
            random.uniform(0, 20, 300),
            random.uniform(0, 12, (300, 2)) @ [1, 1j],
            random.normal(0, 1, (300, 2)) @ [1, 1j],
        )
        for _ in range(2)
    )
    expected = {}
    for i, j in itertools.product(range(300), repeat=2):
        gap, before, after = starts.time_s[j] - ends.time_s[i], ends.velocity[i], starts.velocity[j]
        jump = starts.place[j] - ends.place[i] - predict * gap * (before + after) / 2
        cosine = (before * after.conjugate()).real / abs(before * after)
        if 0 < gap <= LONGEST_GAP_S and abs(jump.real) + abs(jump.imag) <= LARGEST_JUMP and cosine >= LEAST_COSINE:
            expected[i, j] = np.exp(cosine - 1)
    links = find_links(ends, starts, predict)
    assert len(expected) > 50
    assert dict(zip(zip(links.earlier, links.later, strict=True), links.weight, strict=True)) == pytest.approx(expected)


def test_a_fragment_that_begins_while_a_nearby_track_pauses_is_judged(traffic, clean_table):
    paused = pd.DataFrame({"time_s": np.r_[18:20.15:0.1, 20.7:21:0.1], "track_id": 9000})
    begun = pd.DataFrame({"time_s": np.r_[20.2:20.65:0.1], "track_id": 9001})
    both = pd.concat([paused, begun]).assign(x=lambda table: 30 * (table.time_s - 17), y=125.0)
    assert traffic.detect(pd.concat([clean_table, both])).events


def test_word_removal_finds_the_word_of_another_phase():
    word_topic = np.array([[0.333] * 3 + [0.0005] * 3]).T
    categories = [ClipCategory(Topics(word_topic[::way].copy(), np.ones(1)), 3.0) for way in (1, -1)]
    fits = clip_fit(categories, Corpus.of(np.array([0, 1, 2, 3, 4, 0, 1, 2, 4]), np.array([3, 2, 4, 0]), 6))
    assert fits == pytest.approx([0.999, 0.999, 0.0015, 1])
    assert abnormal_words(categories, np.array([0, 1, 2, 4]), 6) == [4]
    strange = ClipCategory(Topics(np.array([[0.99] + [0.002] * 5]).T, np.ones(1)), 1.0)
    assert abnormal_words([strange], np.arange(6), 6) == []


def test_the_papers_settings_judge_clips_and_take_clip_labels(clean_table, tmp_path):
    normal = tracks(360, seed=1)
    detector = TrafficCascade.paper().fit(normal, clip_labels=["a", "a", "b"] * 10)
    detector.save(tmp_path / "m.anom")
    result = anom.load(tmp_path / "m.anom").detect(clean_table, false_alarms_per_hour=300)
    assert [len(category.topics) for category in detector.model_.clips.categories] == [4, 4]
    assert len(detector.model_.categories) <= 20
    np.testing.assert_allclose(np.diff(result.sources[0].rows["start_s"]), 12)
    assert result.events
    assert all(int(event.track_ids[0]) in clean_table.track_id.to_numpy() for event in result.events)
    with pytest.raises(InputError, match="too few"):
        TrafficCascade.paper().fit(normal, clip_labels=["a"])


def test_the_number_of_threads_changes_nothing(clean_table):
    normal = tracks(200, seed=1)
    one, three = (TrafficCascade(n_jobs=n).fit(normal).detect([clean_table] * 2).scores_frame() for n in (1, 3))
    pd.testing.assert_frame_equal(one, three)


def test_no_rows_and_one_row_are_quiet(traffic, clean_table):
    assert not traffic.detect([clean_table[:0], clean_table[:1]]).events


def test_pedestrians_are_judged_against_their_own_kind():
    def with_walkers(table, seed):
        random, steps = np.random.default_rng(seed), np.arange(100)
        walkers = [
            pd.DataFrame({"time_s": at + steps / 10, "track_id": -2 - at, "x": 120 + steps[::way] / 2, "y": 135.0})
            for at, way in zip(range(0, int(table.time_s.max()) - 10, 9), itertools.cycle((1, -1)))
        ]
        walkers = pd.concat(walkers).assign(y=lambda t: t.y + random.normal(0, 0.3, len(t)), label="person")
        return pd.concat([table.assign(label="car"), walkers])

    incident = Incident("wrong_way", 30)
    detector = TrafficCascade().fit(with_walkers(tracks(400, seed=1), 1))
    events = detector.detect(with_walkers(tracks(90, [incident], seed=2), 2)).events
    assert [event.track_ids[0] for event in events] == [str(incident.track_ids[0])]
    assert detector.model_.grid.speeds[1] < detector.model_.grid.speeds[0] / 4
