from types import SimpleNamespace

import numpy as np
import pytest
from support import assert_same_events, distance_from, during

from anom import CrowdDetector, InputError
from anom.crowd.channels.base import Finding
from anom.crowd.codebook import Descriptions, learn_codebook
from anom.crowd.lineup import SCENE, Lineup
from anom.synthetic import walkers
from anom.synthetic.common import Incident, film
from anom.synthetic.walkway import walkway


@pytest.mark.parametrize("kind", ["running", "fast_mover", "counter_flow", "intrusion", "jam", "odd_shape"])
def test_each_kind_of_incident_is_one_event_with_a_place_and_a_reason(crowd, tmp_path, kind):
    incident = Incident(kind, 12)
    events = crowd.detect(film(tmp_path / "a.mp4", walkway(36, [incident], seed=4), 10)).events
    assert [event.kind for event in events] == [kind]
    (event,) = during(events, incident)
    assert event.box[0] <= event.x <= event.box[2]
    assert event.box[1] <= event.y <= event.box[3]
    assert len(event.reason.split()) > 5
    if incident.path:
        assert distance_from(event, incident) < 20


def test_topics_reveal_counter_flow_where_the_flow_turns_with_the_tide(tmp_path):
    normal = film(tmp_path / "normal.mp4", walkway(300, seed=1, tide_s=50), 10)
    incident = Incident("counter_flow", 20)
    eventful = film(tmp_path / "a.mp4", walkway(35, [incident], seed=2, tide_s=50), 10)
    assert [e.kind for e in during(CrowdDetector().fit(normal).detect(eventful).events, incident)] == ["counter_flow"]
    assert not CrowdDetector(n_topics=1).fit(normal).detect(eventful).events


@pytest.mark.parametrize("fps", [4, 12, 25])
def test_short_rows_tile_the_time_from_the_first_frame(crowd, fps):
    rows = crowd.detect(np.array(list(walkway(5, fps=fps))), fps=fps).sources[0].rows
    assert rows["start_s"][0] == 0
    assert rows["end_s"][-1] == pytest.approx(5, abs=0.16)
    np.testing.assert_allclose(rows["start_s"][1:], rows["end_s"][:-1])
    assert (rows["end_s"] - rows["start_s"]).max() < 0.251


@pytest.mark.parametrize("cuboids", ["projections", "fixed"])
def test_the_papers_settings_score_clips_of_thirty_frames(clean_video, tmp_path, cuboids):
    normal = film(tmp_path / "normal.mp4", walkway(20, fps=30), 30)
    detector = CrowdDetector.paper(cuboids=cuboids).fit(normal)
    rows = detector.detect(clean_video).sources[0].rows
    np.testing.assert_allclose(np.diff(rows["start_s"]), 1, atol=1e-3)
    assert len(detector.model_.topics) == 4
    assert np.ptp(rows["score"]) > 0


def test_the_codebook_compares_a_new_length_with_the_nearest_class():
    def described(*runs):
        return Descriptions(
            np.float32(np.concatenate(runs)), np.array([*map(len, runs)]), np.zeros((len(runs), 0), "f4")
        )

    shapes = [np.linspace(a, 1 - a, n) for n in (5, 20) for a in (0, 1)]
    codebook = learn_codebook(described(*shapes * 5), 4, 2, None, 0)
    known = codebook.encode(described(*shapes))
    words = codebook.encode(described(np.linspace(1, 0, 6), np.linspace(0, 1, 17)))
    assert codebook.classes.tolist() == [5, 20]
    assert len(set(known)) == 4
    assert words.tolist() == known[1:3].tolist()


@pytest.mark.parametrize("mask", [[[[0, 0.55], [1, 0.55], [1, 1], [0, 1]]], "picture"])
def test_a_mask_hides_events_and_is_kept_in_the_model(crowd, crowd_model, tmp_path, mask):
    import cv2

    import anom

    if mask == "picture":
        mask = tmp_path / "mask.png"
        cv2.imwrite(str(mask), np.uint8(np.indices((100, 120))[0] > 55) * 255)
    CrowdDetector(mask=mask).fit(crowd_model.with_name("normal.mp4"), duration=60).save(tmp_path / "m.anom")
    eventful = film(tmp_path / "a.mp4", walkway(8, [Incident("fast_mover", 3)], seed=4), 10)
    assert crowd.detect(eventful).events
    assert not anom.load(tmp_path / "m.anom").detect(eventful).events


def test_frames_as_floats_or_grey_give_the_same_events(crowd):
    frames = np.array(list(walkway(8, [Incident("running", 4)], seed=3)))
    expected = crowd.detect(frames, fps=10).events
    assert_same_events(crowd.detect(frames / np.float32(255), fps=10).events, expected)
    assert_same_events(crowd.detect(list(frames[..., 1]), fps=10).events, expected)


def test_too_little_footage_says_how_much_is_needed(crowd):
    frames = np.array(list(walkway(2)))
    still = frames[[0] * 100]
    for footage in (frames, still):
        with pytest.raises(InputError, match="at least 5 s"):
            CrowdDetector().fit(footage, fps=10)
        assert not crowd.detect(footage, fps=10).events
    assert not crowd.detect(frames[:1], fps=10).events


def test_a_persons_height_is_learnt_for_each_row(crowd):
    perspective, shrunk = crowd.model_.perspective, crowd.model_.size[1] / walkers.HEIGHT
    for distance_m in (8.5, 13.5):
        feet_y = shrunk * walkers.Walker(0, distance_m, 0, (), 0).feet[1]
        assert perspective.height_above(feet_y) == pytest.approx(shrunk * walkers.FOCAL * 1.8 / distance_m, rel=0.15)


def test_a_cart_at_walking_pace_is_found_only_with_the_codebook_and_its_event_covers_its_way(crowd, crowd_model):
    incident = Incident("odd_shape", 12)
    frames = np.array(list(walkway(24, [incident], seed=6)))
    (event,) = crowd.detect(frames, fps=10).events
    assert event.end_s - event.start_s > 0.8 * (incident.end_s - incident.start_s)
    assert "broader" in event.reason
    assert not CrowdDetector(n_words=1).fit(crowd_model.with_name("normal.mp4")).detect(frames, fps=10).events


def test_one_trespasser_in_training_does_not_make_the_lawn_normal():
    detector = CrowdDetector().fit(np.array(list(walkway(180, [Incident("intrusion", 60)], seed=1)))[..., 1], fps=10)
    frames = np.array(list(walkway(10, [Incident("intrusion", 2)], seed=4)))
    assert [event.kind for event in detector.detect(frames, fps=10).events] == ["intrusion"]


@pytest.mark.parametrize("seed", [4, 5, 6])
def test_one_runner_is_not_people(crowd, seed):
    (event,) = crowd.detect(np.array(list(walkway(8, [Incident("fast_mover", 2)], seed=seed))), fps=10).events
    assert (event.kind, event.reason.split()[0]) == ("fast_mover", "something")


def test_one_window_in_which_nothing_moves_keeps_the_score_of_the_one_before():
    seen = SimpleNamespace(offsets=np.array([0, 0, 1, 1, 1]), place=np.zeros((1, 2)))
    finding = Finding(np.array([0, 3.0, 0, 0]), np.array([3.0]))
    assert Lineup(1, 1.0, 5.0).push(seen, finding, by_place=True).values[:, SCENE].tolist() == [0, 3, 3, 0]
