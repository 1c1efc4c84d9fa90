"""Every second of a file's own clock is a frame or a gap."""

import pytest
from footage import gaps_of, number_of, read, record
from support import ffmpeg


@pytest.mark.parametrize("suffix", ["ts", "mkv", "mp4", "h264"])
@pytest.mark.parametrize("lead_in_s", [1.9, 12])
def test_a_late_first_keyframe_is_a_gap_on_the_files_clock(tmp_path, suffix, lead_in_s):
    path = record(tmp_path / f"a.{suffix}", lead_in_s + 3, gop=round(10 * lead_in_s) + 10, lost_s=1)
    frames, log = read(path)
    assert [frame.time_s for frame in frames] == pytest.approx([number_of(frame) / 10 - 1 for frame in frames])
    assert (len(frames), gaps_of(log), log.error) == (20, [("no_keyframe", 0, lead_in_s)], None)
    assert "between keyframes" in log.notes[0]
    frames, log = read(path, start=lead_in_s + 1)
    assert (number_of(frames[0]), log.gaps, log.notes) == (round(10 * lead_in_s) + 20, [], [])


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
def test_a_clock_left_empty_is_a_gap_unless_the_file_is_a_recorders_piece(tmp_path, suffix):
    first, second = (record(tmp_path / f"{n}.{suffix}", 12 * n + 1, lost_s=12 * n) for n in range(2))
    assert gaps_of(read(second)[1]) == [("no_keyframe", 0, 12)]
    assert not read([first, second], join=True)[1].gaps
    assert not read(second.rename(tmp_path / f"cam_20260301_080012.{suffix}"))[1].gaps


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "flv"])
def test_sound_that_starts_first_and_ends_last_is_no_error(tmp_path, suffix):
    frames, log = read(record(tmp_path / f"a.{suffix}", 5, gop=20, lost_s=2, sound_s=8))
    assert (len(frames), log.error) == (30, None)
    assert [time_s for gap in gaps_of(log) for time_s in gap[1:]] == pytest.approx([0, 2, 5, 8], abs=0.25)


def test_a_file_with_sound_can_still_be_cut_short(tmp_path):
    path = record(tmp_path / "a.mkv", 12, sound_s=14)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut short" in read(path)[1].error


@pytest.mark.parametrize("layout", ["mpjpeg", "mjpeg", "image2pipe"])
def test_a_file_without_times_asks_for_its_rate(tmp_path, layout):
    path = record(tmp_path / "a.mjpg", 1, codec="mjpeg", format=layout)
    assert "--fps" in read(path)[1].error
    frames, log = read(path, fps=5)
    assert [frame.time_s for frame in frames] == pytest.approx([n / 5 for n in range(10)])
    assert not (log.error or log.gaps)


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "ts"])
def test_a_second_video_stream_is_an_error_until_one_is_chosen(tmp_path, suffix):
    path = record(tmp_path / f"a.{suffix}", 1, n_streams=2)
    frames, log = read(path)
    assert len(frames) == 10
    assert "of 2 was analysed" in log.error
    frames, log = read(path, stream=2)
    assert (number_of(frames[0]), log.error) == (100, None)
    assert "no video stream 3" in read(path, stream=3)[1].error


@pytest.mark.parametrize(("name", "disposition"), [("b.mp4", "attached_pic"), ("b.mkv", "default")])
def test_cover_art_is_not_a_stream(tmp_path, name, disposition):
    cover = "-f lavfi -i color=s=320x240:d=0.04 -map 1 -map 0 -c:v:1 copy -c:v:0 mjpeg -disposition:v:0"
    ffmpeg("-i", record(tmp_path / "a.mp4", 1), *cover.split(), disposition, tmp_path / name)
    frames, log = read(tmp_path / name)
    assert (len(frames), log.error) == (10, None)
