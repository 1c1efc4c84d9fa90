"""Video as recorders really write it."""

import shutil

import numpy as np
import pytest
from footage import read
from support import assert_same_events, ffmpeg

import anom
from anom import IncompleteError, InputError
from anom.synthetic.common import film
from anom.synthetic.walkway import walkway

FAST = "-preset ultrafast -crf 16"
SAME = {
    "variable-rate.mkv": f"-vf select='lt(t,4)+not(mod(n,2))' -fps_mode vfr {FAST}",
    "slower.mp4": f"-r 15 {FAST}",
    "repeats.mp4": f"-vf fps=50 {FAST}",
    "many-repeats.mp4": f"-vf fps=5,fps=25 {FAST}",
    "interlaced.mp4": f"-vf fps=60,interlace -flags +ildct {FAST}",
    "ten-bit.mp4": f"-pix_fmt yuv420p10le {FAST}",
    "thermal.mkv": "-vf format=gray16le,lut=y=val/64+8000 -c:v ffv1",
    "odd-size.mkv": "-vf scale=333:251 -c:v ffv1",
    "mjpeg.avi": "-c:v mjpeg -q:v 3",
    "b-frames.avi": "-c:v mpeg4 -bf 2 -q:v 2",
    "h264.avi": "-c copy",
    "hevc.mp4": "-c:v libx265 -preset ultrafast -crf 18 -x265-params log-level=none",
    "unix-time.mkv": "-c copy -output_ts_offset 1660608841",
    "raw.h264": "-c copy",
    "stream.ts": "-c copy",
}


# These differ only in what the reader hides from both detectors, so one of them is enough.
FOR_CROWDS_ONLY = "ten-bit.mp4", "b-frames.avi", "h264.avi", "hevc.mp4", "unix-time.mkv", "raw.h264", "stream.ts"
FOR_TRAFFIC_ONLY = ("odd-size.mkv",)
CLEAN_EVENTS = {}


@pytest.fixture(params=["crowd", "traffic"])
def case(request):
    model, video = ("crowd_model", "clean_video") if request.param == "crowd" else ("junction_model", "junction_video")
    return anom.load(request.getfixturevalue(model)), request.getfixturevalue(video)


def converted(video, path, options):
    ffmpeg("-i", video, *options.split(), path)
    return path


def partial_result(detector, sources):
    with pytest.raises(IncompleteError) as raised:
        detector.detect(sources)
    return raised.value.result


def clean_events(detector, video):
    key = video, detector.fitted_.basis.view.picture.tobytes()
    if key not in CLEAN_EVENTS:
        CLEAN_EVENTS[key] = detector.detect(video).events
    return CLEAN_EVENTS[key]


def assert_same(detector, events, video, shift_s=0.0):
    # Traffic is scored by the second, so its events move in whole seconds.
    assert_same_events(events, clean_events(detector, video), shift_s, 0.5 if detector.name == "crowd" else 1.01)


@pytest.mark.parametrize(
    ("case", "name"),
    [("crowd", name) for name in SAME if name not in FOR_TRAFFIC_ONLY]
    + [("traffic", name) for name in SAME if name not in FOR_CROWDS_ONLY],
    indirect=["case"],
)
def test_other_encodings_give_the_same_events(case, tmp_path, name):
    detector, video = case
    result = detector.detect(converted(video, tmp_path / name, SAME[name]))
    assert_same(detector, result.events, video)
    assert not result.sources[0].log.conditions


def test_a_larger_copy_gives_the_same_events_in_its_own_pixels(case, tmp_path):
    detector, video = case
    larger = converted(video, tmp_path / "a.mp4", f"-vf scale=1280:-2 {FAST}")
    result = detector.detect(larger)
    assert_same(detector, result.events, video)
    assert not result.sources[0].log.conditions
    (event,), (clean,) = result.events, clean_events(detector, video)
    scale = 1280 / read(video, duration=0.1)[1].size[0]
    assert clean.box[0] - 40 < event.x / scale < clean.box[2] + 40
    assert clean.box[1] - 40 < event.y / scale < clean.box[3] + 40


def test_a_large_picture_does_not_drift_between_distant_keyframes(clean_video, tmp_path):
    """The keyframe that ended such a drift would be taken for a shake."""
    path = converted(clean_video, tmp_path / "a.mp4", "-r 10 -t 8 -preset superfast -bf 0 -crf 34 -g 120")
    exact = converted(path, tmp_path / "b.y4m", "-ss 7.9")
    assert np.array_equal(read(path)[0][-1].pyramid[0], read(exact)[0][-1].pyramid[0])


def test_a_rotation_tag_is_obeyed(case, tmp_path):
    import av

    detector, video = case
    with av.open(converted(video, tmp_path / "t.mp4", f"-vf transpose=1 {FAST}")) as container:
        assert (picture := next(container.decode(video=0))).height > picture.width
    content = (tmp_path / "t.mp4").read_bytes()
    matrix = content.index(b"tkhd") + 44
    quarter_turn = np.array([0, -1 << 16, 0, 1 << 16, 0, 0, 0, 0, 1 << 30], ">i4").tobytes()
    (tmp_path / "a.mp4").write_bytes(content[:matrix] + quarter_turn + content[matrix + 36 :])
    assert_same(detector, detector.detect(tmp_path / "a.mp4").events, video)


def test_a_start_between_keyframes_is_noted(crowd, clean_video, tmp_path):
    raw = converted(clean_video, tmp_path / "a.h264", "-c copy")
    raw.write_bytes(raw.read_bytes()[3000:])
    result = crowd.detect(raw)
    assert_same(crowd, result.events, clean_video)
    assert "between keyframes" in result.sources[0].log.notes[0]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "h264"])
def test_a_stretch_keeps_the_files_clock(crowd, clean_video, tmp_path, suffix):
    path = converted(clean_video, tmp_path / f"a.{suffix}", "-c copy")
    result = crowd.detect(path, start=6.5, duration=5)
    assert_same(crowd, result.events, clean_video)
    assert (result.sources[0].rows["start_s"][0], result.sources[0].log.analysed_s) == pytest.approx((6.5, 5), abs=0.11)
    assert not result.sources[0].log.notes
    with pytest.raises(InputError, match="nothing lies"):
        crowd.detect(path, start=99)


def test_a_trimmed_copy_raises_no_complaint(crowd, clean_video, tmp_path):
    ffmpeg("-ss", 0.6, "-i", clean_video, "-c", "copy", tmp_path / "a.mp4")
    assert_same(crowd, crowd.detect(tmp_path / "a.mp4").events, clean_video, shift_s=-0.6)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_damage_is_a_reported_gap_and_no_event(case, tmp_path, suffix):
    detector, video = case
    path = converted(video, tmp_path / f"a.{suffix}", "-c copy")
    content = bytearray(path.read_bytes())
    content[len(content) // 8 : len(content) // 8 + 6000] = np.random.default_rng(0).bytes(6000)
    path.write_bytes(content)
    result = partial_result(detector, path)
    assert_same(detector, result.events, video)
    assert 0 < result.sources[0].log.blind_s < 5
    assert "damaged" in result.errors[0]


@pytest.mark.parametrize(("suffix", "options"), [("mp4", "-movflags faststart"), ("mkv", ""), ("avi", "")])
def test_a_file_cut_short_is_reported(crowd, clean_video, tmp_path, suffix, options):
    path = converted(clean_video, tmp_path / f"a.{suffix}", f"-c copy {options}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    log = partial_result(crowd, path).sources[0].log
    assert log.analysed_s > 5
    assert log.analysed_s + log.blind_s == pytest.approx(14, abs=0.5)


def test_unreadable_files_are_named_and_the_others_still_run(crowd, clean_video, tmp_path):
    (tmp_path / "no-index.mp4").write_bytes(clean_video.read_bytes()[:20_000])
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video\n" * 50)
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "audio.mp4")
    causes = {"no-index": "index", "empty": "empty", "text": "not a video", "audio": "no video", "absent": "No such"}
    result = partial_result(crowd, [*(tmp_path / f"{name}.mp4" for name in causes), clean_video])
    for (name, cause), error in zip(causes.items(), result.errors, strict=True):
        assert f"{name}.mp4: " in error
        assert cause in error.partition(": ")[2]
    assert len(result.events) == 1


def test_a_change_of_size_and_clock_starts_a_segment_without_an_event(crowd, clean_video, tmp_path):
    first = converted(clean_video, tmp_path / "a.ts", f"-t 5 -c:v libx264 -vf scale=640:-2 {FAST}")
    (tmp_path / "both.ts").write_bytes(
        first.read_bytes() + converted(clean_video, tmp_path / "b.ts", "-c copy").read_bytes()
    )
    assert_same(crowd, crowd.detect(tmp_path / "both.ts").events, clean_video, shift_s=5)


def test_a_stretch_that_silently_gives_no_frames_is_reported(crowd, clean_video, tmp_path):
    parts = [converted(clean_video, tmp_path / f"{n}.ts", f"-c:v {c}") for n, c in enumerate(["mpeg2video", "copy"])]
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    try:
        log = crowd.detect(tmp_path / "both.ts").sources[0].log
    except IncompleteError as error:
        log = error.result.sources[0].log
    assert log.analysed_s + log.blind_s > 25


def test_a_folder_of_pictures_needs_a_rate(crowd, clean_video, tmp_path):
    converted(clean_video, tmp_path / "%d.png", "-r 15")
    for name in ("Thumbs.db", "._1.png"):
        (tmp_path / name).write_bytes(b"junk")
    assert_same(crowd, crowd.detect(tmp_path, fps=15).events, clean_video)
    with pytest.raises(InputError, match="--fps"):
        crowd.detect(tmp_path)


@pytest.mark.parametrize("name", ["cam1:north.mp4", "é 100%d [a].mp4"])
def test_awkward_names_and_tags(crowd, clean_video, tmp_path, monkeypatch, name):
    tagged = converted(clean_video, tmp_path / "a.mp4", "-c copy -metadata title=XXXX")
    (tmp_path / name).write_bytes(tagged.read_bytes().replace(b"XXXX", b"\xff\xfe\xe9\xe9"))
    monkeypatch.chdir(tmp_path)
    assert [event.source for event in crowd.detect(name).events] == [name]


SHIFTED = "pad=iw+40:ih+40:20:20:gray,crop=iw-40:ih-40:"
CONDITIONS = {
    "light_change": "eq=brightness=-0.25:enable='gte(t,3)'",
    "light_change infrared": "negate=enable='gte(t,3)'",
    "light_change flicker": "eq=brightness='0.08*sin(t*17)':eval=frame:enable='between(t,2,4)'",
    "black": "drawbox=c=black:t=fill:enable='between(t,2,4)'",
    "frozen": "split[a][b];[a][b]freezeframes=first=2*{fps}:last=4*{fps}:replace=2*{fps}",
    "shake": SHIFTED + "'20+between(t,2,4)*5*sin(t*23)':'20+between(t,2,4)*4*cos(t*19)'",
    "view_moved": SHIFTED + "'20+12*gte(t,3)':'20-8*gte(t,3)'",
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_camera_conditions_are_records_and_detection_resumes(case, tmp_path, condition):
    detector, video = case
    fps = 30 if detector.name == "crowd" else 10
    graph = CONDITIONS[condition].replace("2*{fps}", str(2 * fps)).replace("4*{fps}", str(4 * fps))
    result = detector.detect(converted(video, tmp_path / "a.mp4", f"-vf {graph} {FAST}"))
    log = result.sources[0].log
    assert_same(detector, result.events, video)
    assert any(c.kind == condition.split()[0] and 1.7 < c.start_s < 4 for c in log.conditions)
    assert log.blind_s < 3.2
    assert log.analysed_s + log.blind_s == pytest.approx(log.duration_s, abs=0.5)


def test_a_stampede_that_fills_the_frame_is_still_an_event(crowd):
    frames, random = np.array(list(walkway(8, seed=3))), np.random.default_rng(0)
    bodies = random.integers(0, 255, (20, 80, 3), np.uint8).repeat(12, 0).repeat(8, 1)
    for step, frame in enumerate(frames[40:]):
        for lane in range(10):
            rows = slice(24 * lane, 24 * lane + 24)
            frame[rows, : 40 * step] = np.roll(bodies[rows], (5 + lane) * step, 1)[:, :320][:, : 40 * step]
    assert crowd.detect(frames, fps=10).events


def test_training_on_day_and_night_together(crowd_model, clean_video, tmp_path):
    night, normal = "-vf eq=contrast=0.45:brightness=-0.25:saturation=0 " + FAST, crowd_model.with_name("normal.mp4")
    detector = anom.CrowdDetector().fit([normal, converted(normal, tmp_path / "night.mp4", night)], duration=60)
    assert_same(detector, detector.detect(converted(clean_video, tmp_path / "a.mp4", night)).events, clean_video)


def test_another_cameras_footage_is_refused(crowd, junction_video):
    result = partial_result(crowd, junction_video)
    assert "view does not match" in result.errors[0]
    assert not result.events
    assert result.sources[0].log.blind_s > 19


def test_consecutive_files_can_be_one_recording_with_wall_clock_times(crowd, clean_video, tmp_path):
    converted(clean_video, tmp_path / "cam_20260301_080000.mp4", f"-t 10 {FAST}")
    converted(clean_video, tmp_path / "cam_20260301_080010.mp4", f"-ss 10 {FAST}")
    shutil.copy(clean_video, tmp_path / "cam_20260301_090000.mp4")
    (tmp_path / "notes.txt").write_text("gate camera")
    assert len(crowd.detect(str(tmp_path / "cam_*.mp4")).sources) == 3
    result = crowd.detect(tmp_path, join=True)
    assert [event.start_time[:18] for event in result.events] == ["2026-03-01T08:00:0", "2026-03-01T09:00:0"]
    assert result.events[0].end_s > 11
    assert [(gap.start_s, gap.end_s) for gap in result.sources[0].log.gaps] == [pytest.approx((14, 3600), abs=0.1)]


def test_frames_past_the_limit_are_refused(crowd, tmp_path):
    with pytest.raises(InputError, match="limit"):
        crowd.detect(np.broadcast_to(np.uint8(0), (2, 40, 20_000)), fps=1)
    with pytest.raises(InputError, match="too small"):
        crowd.detect(film(tmp_path / "a.mp4", np.zeros((5, 16, 16, 3), np.uint8), 10))
