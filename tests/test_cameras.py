"""Video from an address: its clock, its failures and its certificate."""

import queue
import socket
import time
from contextlib import closing

import cameras
import numpy as np
import pytest
from cameras import certificate, serving
from footage import found, gaps_of, number_of, read, record
from support import ffmpeg

from anom.sources.video import opening
from anom.sources.video.clocks import ArrivalClock
from anom.sources.video.feed import Feed
from anom.sources.video.frames import Sampler


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(opening, "TIMEOUT_S", 0.4)


def feed_of(address, on_outage=lambda cause: None):
    (video,) = found(address)
    return closing(Feed(address, video.options, video.log, Sampler(10, 64 * 48), on_outage, False))


def rate_of(frames):
    return np.polyfit([frame.time_s for frame in frames], list(map(number_of, frames)), 1)[0]


def test_mjpeg_is_timed_by_arrival_however_slowly_it_is_analysed():
    with serving(cameras.mjpeg(fps=10)) as host, feed_of(f"http://{host}/video") as feed:
        (video,) = found(f"http://{host}/video", duration=1.2)
        frames = []
        for frame in video.frames(Sampler(10, 64 * 48)):
            time.sleep(0 if frames else 0.8)
            frames.append(frame)
        watched = [feed.next(5) for _ in range(8)]
    assert (rate_of(frames), rate_of(watched)) == pytest.approx((10, 10), rel=0.2)
    assert not (video.log.error or video.log.gaps)


def test_jitter_and_the_backlog_after_a_stall_do_not_look_like_speed():
    sent = np.arange(100) / 10
    arrived = np.maximum(sent + np.random.default_rng(0).uniform(0, 0.08, 100), np.where(sent >= 5, 7, 0))
    times = np.array(list(map(ArrivalClock().advance, arrived)), float)
    assert np.isnan(times[50:70]).all()
    assert np.diff([times[10:30], times[80:]]) == pytest.approx(0.1, abs=0.025)


def test_a_file_without_times_asks_for_its_rate_over_http_too(tmp_path):
    record(tmp_path / "a.mjpg", 1, codec="mjpeg", format="mpjpeg")
    with serving(cameras.files(tmp_path)) as host:
        assert "--fps" in read(f"http://{host}/a.mjpg", duration=5)[1].error


def test_video_that_stops_while_its_sound_goes_on_is_an_outage(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "TIMEOUT_S", 1.0)
    monkeypatch.setattr(opening, "PROBE_S", 0.1)
    outages = queue.Queue()
    with serving(cameras.rtsp(record(tmp_path / "a.h264", 3))) as host, feed_of(f"rtsp://{host}/1", outages.put):
        frames, log = read(f"rtsp://{host}/1", duration=60)
        assert "no video for" in outages.get(timeout=3)
        assert outages.get(timeout=5) is None
    assert len(frames) > 25
    assert "no video for" in log.error
    assert gaps_of(log) == [("outage", pytest.approx(3, abs=0.3), 60)]


@pytest.mark.parametrize("scheme", ["rtsp", "https"])
def test_a_silent_server_is_said_to_be_silent(impatient, scheme):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "no answer" in read(f"{scheme}://127.0.0.1:{server.getsockname()[1]}/1", duration=1)[1].error


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A video in several forms, a camera's own certificate, an authority, and two certificates that it signed."""
    folder = tmp_path_factory.mktemp("site")
    record(folder / "a.h264", 2)
    (folder / "key").write_bytes(bytes(range(16)))
    (folder / "key.txt").write_text(f"key\n{folder / 'key'}\n")
    playlist = "-c", "copy", "-hls_time", 1
    ffmpeg(
        *("-i", record(folder / "a.ts", 2), *playlist, folder / "plain.m3u8"),
        *(*playlist, "-hls_key_info_file", folder / "key.txt", folder / "locked.m3u8"),
    )
    certificate(folder, "ipcam", "-addext", "basicConstraints=CA:FALSE")
    signed = "-CA", certificate(folder, "authority"), "-CAkey", folder / "authority.key"
    certificate(folder, "right", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certificate(folder, "misnamed", *signed, "-addext", "subjectAltName=IP:127.0.0.2")
    return folder


@pytest.mark.parametrize("address", ["https://{}/a.ts", "https://{}/plain.m3u8", "rtsps://{}/1"])
@pytest.mark.parametrize(
    ("shown", "trusted", "objection"),
    [
        ("ipcam", None, "self-signed"),
        ("ipcam", "ipcam", None),
        ("right", "ipcam", "not trusted"),
        ("right", "authority", None),
        ("misnamed", "authority", "another name"),
    ],
)
def test_a_server_must_show_a_trusted_certificate(site, address, shown, trusted, objection):
    handler = cameras.rtsp(site / "a.h264") if address.startswith("rtsps") else cameras.files(site)
    options = {"source_certificate": site / f"{trusted}.pem"} if trusted else {}
    with serving(handler, site / f"{shown}.pem") as host:
        frames, log = read(address.format(host), duration=1, **options)
    assert len(frames) == (0 if objection else 10)
    assert objection in log.error if objection else log.error is None


@pytest.mark.parametrize("way", ["redirect", "playlist"])
@pytest.mark.parametrize("shown", ["right", "ipcam"])
def test_servers_that_an_address_leads_on_to_are_checked_too(site, monkeypatch, way, shown):
    monkeypatch.setenv("SSL_CERT_FILE", str(site / "authority.pem"))
    with (
        serving(cameras.files(site), site / "right.pem") as host,
        serving(cameras.files(site), site / f"{shown}.pem") as other,
    ):
        (site / "b.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nhttps://{other}/a.ts\n#EXT-X-ENDLIST\n"
        )
        frames, log = read(f"https://{host}/" + (f"to/https://{other}/a.ts" if way == "redirect" else "b.m3u8"))
    assert (len(frames), "not trusted" in (log.error or "")) == ((20, False) if shown == "right" else (0, True))


def test_a_playlist_may_be_encrypted_and_need_a_login(site):
    with serving(cameras.files(site, login="Basic dTpw")) as host:
        frames, log = read(f"http://u:p@{host}/locked.m3u8")
    assert (list(map(number_of, frames)), log.error) == (list(range(20)), None)
