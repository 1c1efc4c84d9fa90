"""Footage without timestamps: a folder of pictures, or an array of frames."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy import ndarray

from anom.errors import InputError
from anom.sources.log import SourceLog
from anom.sources.options import ReadOptions
from anom.sources.video.frames import Frame, Sampler, check_size, grey_of, shrink
from anom.sources.video.opening import open_video
from anom.sources.video.pixels import luma_of

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}


def read_picture(path: Path, pixel_format: str | None = None) -> ndarray:
    """A picture file in the given format, or as brightness at its own depth."""
    with open_video(str(path)) as (container, stream):
        check_size(stream.codec_context.width, stream.codec_context.height)
        try:
            frame = next(container.decode(stream))
        except (av.FFmpegError, StopIteration):
            raise InputError("the picture cannot be decoded") from None
        return frame.to_ndarray(format=pixel_format) if pixel_format else luma_of(frame)


class Stills:
    """Paths of pictures or arrays, `fps` of them a second."""

    live = False

    def __init__(self, items: Sequence[Any] | ndarray, options: ReadOptions, log: SourceLog) -> None:
        self.items, self.options, self.log = items, options, log
        self.end_s = 0.0

    def frames(self, sampler: Sampler) -> Iterator[Frame]:
        if self.options.fps is None:
            raise InputError("pictures carry no times: give their rate with --fps")
        self.log.fps, self.log.duration_s = self.options.fps, len(self.items) / self.options.fps
        for time_s, item in self._timed(*self.options.span(self.log)):
            self.end_s = time_s + 1 / self.options.fps
            if not sampler.wants(time_s):
                continue
            try:
                grey = read_picture(item) if isinstance(item, Path) else grey_of(item)
            except (InputError, OSError) as error:
                if not isinstance(item, Path):
                    raise
                self.log.decode_errors += 1
                self.log.add_gap("damaged", time_s, self.end_s)
                self.log.error = f"{item.name}: {error}"
                continue
            self.log.size = grey.shape[1], grey.shape[0]
            yield sampler.take(time_s, grey, self.log.size)

    def _timed(self, start_s: float, end_s: float) -> Iterator[tuple[float, Any]]:
        fps = self.options.fps or 1.0
        for index in range(max(0, math.ceil(start_s * fps)), math.ceil(min(len(self.items), end_s * fps))):
            yield index / fps, self.items[index]

    def pictures(self, start_s: float, end_s: float, rate: float, width: int) -> Iterator[tuple[float, ndarray]]:
        ticks, shown_s = Sampler(rate, 0), -math.inf
        for time_s, item in self._timed(start_s, end_s):
            if ticks.opens_tick(time_s, shown_s):
                picture = read_picture(item, "rgb24") if isinstance(item, Path) else np.asarray(item)
                if picture.dtype != np.uint8 or picture.shape[2:] != (3,):
                    grey = cv2.normalize(grey_of(picture), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
                    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
                shown_s, scale = time_s, min(1, width / picture.shape[1])
                yield time_s, shrink(picture, (round(picture.shape[1] * scale), round(picture.shape[0] * scale)))
