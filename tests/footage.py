"""Tiny videos for testing the readers, whose every frame shows its own number."""

import av
import numpy as np

from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions
from anom.sources.video.frames import Sampler

FPS = 10
SIZE = 64, 48
N_BITS = 8


def numbered(number):
    bits = (number >> np.arange(N_BITS)) & 1
    return np.tile((40 + 170 * bits).astype(np.uint8).repeat(SIZE[0] // N_BITS), (SIZE[1], 1))


def number_of(frame):
    row = frame.pyramid[0][SIZE[1] // 2].reshape(N_BITS, -1)
    return int((row.mean(1) > 125) @ (1 << np.arange(N_BITS)))


def record(path, seconds, first_s=0, *, gop=10, lost_s=0, sound_s=0, n_streams=1, codec="libx264", **settings):
    """The scene from `first_s` on. The packets of its first `lost_s` are left out, and with them a keyframe."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", **settings) as container:
        tuning = {"x264-params": f"keyint={gop}:scenecut=0:bframes=0", "threads": "1"} if codec == "libx264" else {}
        videos = [container.add_stream(codec, FPS, tuning) for _ in range(n_streams)]
        for video in videos:
            video.codec_context.width, video.codec_context.height = SIZE
            video.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        packets = []
        if sound_s:
            sound = container.add_stream("aac", 8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound_s), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            packets += sound.encode(silence) + sound.encode()
        for index, video in enumerate(videos):
            numbers = 100 * index + round(first_s * FPS) + np.arange(round(seconds * FPS))
            frames = [av.VideoFrame.from_ndarray(numbered(number), "gray") for number in numbers]
            packets += [packet for frame in [*frames, None] for packet in video.encode(frame)][round(lost_s * FPS) :]
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def found(sources, **options):
    return recordings(sources, ReadOptions(**options))


def frames_of(recording):
    frames = []
    with recording.log.catching_errors():
        frames.extend(recording.frames(Sampler(FPS, SIZE[0] * SIZE[1])))
    return frames


def read(source, **options):
    """The frames and the log of a source that is one recording."""
    (recording,) = found(source, **options)
    return frames_of(recording), recording.log


def gaps_of(log):
    return [(gap.kind, round(gap.start_s, 1), round(gap.end_s, 1)) for gap in log.gaps]
