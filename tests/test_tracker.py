"""The built-in tracker, and `anom tracks`."""

import cv2
import numpy as np
import pandas as pd
import pytest
from support import distance_from, run

import anom
from anom import InputError, TrafficCascade
from anom.picture.sizes import Sizes
from anom.synthetic.common import Incident, film, fine, textured
from anom.synthetic.junction import FPS, traffic
from anom.synthetic.pole import HORIZON, from_pole, pole_pictures

ROAD = textured(np.full((256, 336, 3), 120, np.uint8), 1, 3)


def draw_car(picture, x, y, length=30, angle=0.0, grey=225):
    for size, shade in (((length, length / 2), grey), ((length / 3, length / 3), 255 - grey)):
        cv2.fillConvexPoly(picture, np.int32(16 * cv2.boxPoints(((x, y), size, angle))), (shade,) * 3, cv2.LINE_AA, 4)
    for along in np.arange(-length / 2 + 12, length / 2 - 11, 12):  # a long one has a row of windows
        window = complex(x, y) + complex(along, length / 5) * np.exp(1j * np.radians(angle))
        cv2.circle(picture, fine(window.real, window.imag), 40, (255 - grey,) * 3, -1, cv2.LINE_AA, 4)


def tracked(draw, seconds, **params):
    """The tracks of a road on which `draw(picture, time_s)` puts things."""
    random, frames = np.random.default_rng(0), []
    for index in range(seconds * FPS):
        picture = ROAD.copy()
        draw(picture, index / FPS)
        frames.append(picture[..., 0] + random.integers(0, 3, ROAD.shape[:2], np.uint8))
    return TrafficCascade(**params).tracks(frames, fps=FPS)


def lasting(tracks, seconds=1.0):
    return [own for _, own in tracks.groupby("track_id") if np.ptp(own.time_s) >= seconds]


@pytest.mark.parametrize("length", [12, 40, 120])
def test_a_vehicle_of_any_size_is_one_track_with_its_box_and_passes_behind_a_pole(length):
    def draw(picture, time_s):
        draw_car(picture, 45 * time_s - 260, 128, length)
        picture[:, 200:204] = 30

    (track,) = lasting(tracked(draw, 14))
    inside = track[(45 * track.time_s - 260).between(110, 260)]  # a box takes a second to grow over what has come in
    assert track.x.min() < 100 and track.x.max() > 270
    assert np.abs(inside.x - (45 * inside.time_s - 260)).max() < 2 + length / 8
    assert (inside.x1 - inside.x0).median() == pytest.approx(length, rel=0.35)


def test_a_vehicle_that_stops_dead_and_is_hidden_by_a_lorry_drives_on_under_its_own_number():
    def draw(picture, time_s):
        draw_car(picture, 50 * min(time_s, 4) + 10 * max(time_s - 14, 0) ** 2 - 40, 120)
        draw_car(picture, 70 * (time_s % 5), 85)  # or the camera would seem to have frozen
        draw_car(picture, 800 - 70 * time_s, 126, 64, grey=40)

    car = next(own for own in lasting(tracked(draw, 18)) if own.x.iloc[0] < 100 and own.y.iloc[0] > 105)
    standing = car.x[car.time_s.between(5, 13.5)]
    assert len(standing) > 40 and (standing - 160).abs().max() < 4
    assert car.x.iloc[-1] > 280


def test_a_sharp_u_turn_is_one_track():
    def draw(picture, time_s):
        angle = np.clip(time_s - 5, 0, 1.5) / 1.5 * np.pi
        x = 180 + 14 * np.sin(angle) - 40 * max(5 - time_s, time_s - 6.5, 0)
        draw_car(picture, x, 128 + 14 * np.cos(angle), angle=-np.degrees(angle))

    (track,) = lasting(tracked(draw, 10))
    assert track.time_s.min() < 2 and track.time_s.max() > 9


def test_a_swaying_branch_and_a_cloud_are_no_vehicles_and_a_walker_is_a_pedestrian():
    def draw(picture, time_s):
        draw_car(picture, 60 * (time_s % 7) - 40, 100, 24)
        cv2.circle(picture, (round(60 + 4 * np.sin(4 * time_s)), 30), 9, (40, 40, 40), -1)
        cv2.rectangle(picture, (round(40 + 9 * time_s), 122), (round(46 + 9 * time_s), 138), (20, 20, 20), -1)
        shade = 1 - 0.2 * np.exp(-(((np.arange(336) - 20 * time_s) / 50) ** 2))
        picture[:] = picture * shade[:, None]

    found = [(own["class"].iloc[0], round(own.y.median(), -1)) for own in lasting(tracked(draw, 21), 2)]
    assert sorted(found) == [("pedestrian", 130), *[("vehicle", 100)] * 3]


def test_nothing_is_tracked_under_the_mask():
    def draw(picture, time_s):
        draw_car(picture, 60 * time_s - 40, 60)
        draw_car(picture, 60 * time_s - 40, 200)

    tracks = tracked(draw, 6, mask=[[0, 0], [1, 0], [1, 0.5], [0, 0.5]])
    assert len(tracks) > 15 and tracks.y.min() > 190


def test_the_usual_size_is_that_of_most_boxes_whatever_the_buses_and_scraps():
    random, sizes = np.random.default_rng(0), Sizes()
    down = random.uniform(0.25, 1, 900)
    size = (50 * down - 4) * random.choice([1, 1, 1, 2.2, 0.3], 900) * random.lognormal(0, 0.1, 900)
    sizes.add(down, 1.3 * size, size / 1.3, np.ones(900))
    assert sizes.usual(200).by_row(200)[[80, 180], 0] == pytest.approx([1.3 * 16, 1.3 * 41], rel=0.15)


@pytest.fixture(scope="session")
def pole_video(once):
    return once("pole-video", lambda folder: film(folder / "pole.mp4", pole_pictures(100, seed=3), FPS))


def test_from_a_pole_most_vehicles_are_one_track_through_the_junction(pole_video):
    tracks = TrafficCascade().tracks(pole_video)
    owners = {}
    for time_s, vehicles in traffic(100, seed=3):
        now = tracks[(tracks.time_s - time_s).abs() < 0.06]
        for vehicle in (own for own in vehicles if 35 < own.along < 80 and own.speed > 3 and len(now)):
            foot, nearness = from_pole(np.array(vehicle.at()))
            apart = np.abs(now.x + 1j * now.y - (foot - 4j * nearness))
            owners.setdefault(vehicle.id, []).append(now.track_id[apart.idxmin()] if apart.min() < 9 * nearness else 0)
    shares = [np.bincount(own, minlength=2)[1:].max() / len(own) for own in owners.values()]
    assert len(shares) > 30 and np.mean(shares) > 0.8


def test_offences_are_located_in_video_from_a_pole(tmp_path):
    detector = TrafficCascade().fit(film(tmp_path / "normal.mp4", pole_pictures(420, seed=1), FPS))
    ground = detector.model_.ground
    assert ground.middle[1] - 1 / ground.tilt == pytest.approx(HORIZON, abs=25)
    detector.save(tmp_path / "pole.anom")
    assert anom.load(tmp_path / "pole.anom").view_.sizes.usual(256) == detector.view_.sizes.usual(256)
    incidents = [Incident("wrong_way", 10), Incident("stalled", 50)]
    events = detector.detect(film(tmp_path / "a.mp4", pole_pictures(95, incidents, 2), FPS)).events
    assert [event.kind for event in events] == ["wrong_way", "stalled"]
    for event, incident in zip(events, incidents, strict=True):
        times_s, x, y = np.array(incident.path).T
        seen = from_pole(x + 1j * y)[0]
        incident.path = list(zip(times_s, seen.real, seen.imag, strict=True))
        assert distance_from(event, incident) < 12


def test_the_command_writes_a_table_that_is_read_back_and_a_video(junction_model, junction_video, tmp_path):
    table, video = tmp_path / "tracks.csv", tmp_path / "tracks.mp4"
    for options in (["--model", junction_model], ["--video", video], ["--video", video]):
        assert run("tracks", junction_video, "-o", table, *options).returncode == 0
        assert pd.read_csv(table).track_id.nunique() > 5
    assert '"x1": "x1"' in run("info", table).stdout
    assert cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_COUNT) == pytest.approx(200, abs=2)


def test_the_command_replaces_no_file_of_the_users(junction_video, tmp_path):
    (tmp_path / "mine.csv").write_text("time_s,track_id,x,y\n")
    assert run("tracks", junction_video, "-o", tmp_path / "mine.csv").returncode == 2
    assert run("tracks", junction_video, "-o", tmp_path / "new.csv", "--video", junction_video).returncode == 2
    assert [path.name for path in tmp_path.iterdir()] == ["mine.csv"]


def test_what_cannot_be_tracked_is_named(traffic, clean_table, junction_video, tmp_path):
    for detector, source, cause in (
        (traffic, junction_video, "learnt from tracks"),
        (TrafficCascade(), clean_table, "track table already"),
        (TrafficCascade(), [junction_video, tmp_path / "b.mp4"], "one video"),
        (TrafficCascade(), tmp_path / "missing.mp4", "missing.mp4"),
        (TrafficCascade(), "rtsp://127.0.0.1:9/stream", "this is a camera"),
    ):
        with pytest.raises(InputError, match=cause):
            detector.tracks(source, tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())
