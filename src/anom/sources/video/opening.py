"""Opening a file, a device or an address, and choosing its video stream."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from anom.errors import InputError
from anom.sources.secrets import expanded, is_url
from anom.sources.video.certificates import Trust, objection_to, trust_for
from anom.sources.video.frames import MAX_PIXELS

TIMEOUT_S = 5.0
PROBE_S = 1.0  # of a stream, read to learn what it holds
LONGEST_STILL_S = 0.2  # a stream no longer than this is a picture
PLAYLIST_FORMATS = {"hls", "dash"}
ILLUSTRATION = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
# Tags need not be UTF-8. PyAV 19 always allows for that, and no longer takes the option.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}

TrustedFile = str | os.PathLike[str] | None


def is_device(location: str) -> bool:
    return not is_url(location) and Path(location).is_char_device()


def is_endless(location: str) -> bool:
    """Whether it is surely a camera. An HTTP address may be a file."""
    return is_device(location) or (is_url(location) and not location.lower().startswith(("http", "file")))


@contextmanager
def open_video(location: str, number: int | None = None, trusted: TrustedFile = None) -> Iterator[tuple[Any, Any]]:
    """The container and its main video stream, or the one of that `number`. Errors give only the cause."""
    with _open_address(expanded(location), trusted) if is_url(location) else _open_local(location) as container:
        streams = video_streams(container)
        if number and len(streams) < number:
            raise InputError(f"it has no video stream {number}, only {len(streams)}")
        best = container.streams.best("video")
        stream = streams[number - 1] if number else best if best in streams else next(iter(streams), None)
        if stream is None or stream.codec_context is None or container.format.name == "tty":
            raise InputError("it holds no video that can be decoded")
        yield container, stream


def video_streams(container: Any) -> list[Any]:
    """Without cover art and thumbnails."""
    streams = [stream for stream in container.streams.video if not stream.disposition & ILLUSTRATION]
    moving = [stream for stream in streams if stream.frames != 1 and not 0 < _length_s(stream) <= LONGEST_STILL_S]
    return moving or streams


def _length_s(stream: Any) -> float:
    """0 if it is not stated. Matroska has it in a tag."""
    with suppress(ValueError):
        hours, minutes, seconds = map(float, stream.metadata.get("DURATION", "").split(":"))
        return 3600 * hours + 60 * minutes + seconds
    return float(stream.duration * stream.time_base) if stream.duration else 0.0


def _attempt(file: str, **settings: Any) -> Any:
    """The container, or else the error. That is never raised, since PyAV's errors hold the whole URL."""
    try:
        return av.open(file, **settings, **LENIENT_TAGS)
    except (av.FFmpegError, OSError) as error:
        return error


def _open_local(location: str) -> Any:
    if is_device(location):
        opened = _attempt(location, format="v4l2")
    elif Path(location).stat().st_size == 0 and Path(location).is_file():
        raise InputError("the file is empty")
    else:
        # The prefix keeps a colon in the name from being read as a protocol.
        opened = _attempt(f"file:{location}", options={"pattern_type": "none", "max_pixels": str(MAX_PIXELS)})
    if isinstance(opened, av.InvalidDataError):
        raise InputError("not a video, or its index is missing because the recording was cut short")
    if isinstance(opened, av.FFmpegError | OSError):
        raise InputError(opened.strerror or "cannot be opened")
    return opened


@contextmanager
def _open_address(url: str, trusted: TrustedFile) -> Iterator[Any]:
    trust, fetcher = trust_for(url, trusted, TIMEOUT_S), None
    options = {"rtsp_transport": "tcp", "analyzeduration": f"{PROBE_S * 1e6:.0f}", **trust.ffmpeg_options()}
    on_web = url.lower().startswith("http")
    no_playlists = {"format_whitelist": ",".join(av.formats_available - PLAYLIST_FORMATS)} if on_web else {}
    began = time.monotonic()
    opened = _attempt(url, timeout=TIMEOUT_S, options=options | no_playlists)
    if on_web and getattr(opened, "errno", None) == errno.EINVAL:  # its format is not on the list
        from anom.sources.video.playlists import Fetcher

        fetcher = Fetcher(trust, TIMEOUT_S)
        options |= {"http_persistent": "0", "http_multiple": "0"}  # these need FFmpeg's own connections
        opened = _attempt(fetcher.home_of(url), timeout=TIMEOUT_S, options=options, io_open=fetcher.open)
    if isinstance(opened, av.FFmpegError | OSError):
        raise InputError((fetcher and fetcher.failure) or _why_not(opened, time.monotonic() - began, url, trust))
    with opened:
        yield opened
    if fetcher and fetcher.failure:
        raise InputError(fetcher.failure)


def _why_not(error: av.FFmpegError | OSError, waited_s: float, url: str, trust: Trust) -> str:
    if waited_s >= TIMEOUT_S:  # each protocol has another error for it
        return f"no answer within {TIMEOUT_S:g} s"
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "it answers, but not with video, or with a file that lacks its index"
    if error.errno == errno.EIO:
        unknown = "the connection broke, or was sent on to a server whose certificate is not trusted"
        return objection_to(url, trust, TIMEOUT_S) or unknown
    return error.strerror or "cannot be opened"
