"""What to show behind a source's events: its own footage, a backdrop, or a map of the learnt routes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import av
import cv2
import numpy as np
from numpy import ndarray

from anom.alarms.events import Event
from anom.errors import InputError, describe
from anom.outputs.drawing.annotation import annotated, draw_arrow, draw_bystanders
from anom.outputs.drawing.canvas import Canvas
from anom.pipeline.result import Analysis, SourceResult
from anom.pipeline.sketch import Sketch
from anom.sources.inputs import Footage
from anom.sources.log import SourceLog
from anom.sources.options import ReadOptions
from anom.sources.tables.track_table import TrackTable
from anom.sources.video.decoding import Video

Backdrop = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Scenery:
    canvas: Canvas
    footage: Footage | None
    still: ndarray | None  # shown where there is no footage
    routes: Sketch
    bystanders: ndarray  # drawn where there is no footage
    clock_s: float = 0.0  # the source's time at the footage's second 0

    def pictures(
        self, event: Event, start_s: float, end_s: float, fps: int, width: int, caption: bool
    ) -> Iterator[ndarray]:
        """Annotated pictures `width` wide, at a steady `fps`."""
        timed = self._footage(start_s, end_s, fps, width)
        shown, coming = None, next(timed, None)
        start_s = max(start_s, coming[0]) if coming else start_s
        for time_s in np.arange(start_s, max(end_s, start_s + 1 / fps), 1 / fps).tolist():
            fresh = False
            while coming and coming[0] <= time_s + 0.5 / fps:
                shown, coming, fresh = self._sized(coming[1], width), next(timed, None), True
            if shown is None:
                shown = self._map(width)
            elif not (fresh or coming) and self.footage and not self.footage.live and time_s > event.end_s:
                return  # the footage has ended
            yield annotated(self._peopled(shown, time_s), event, time_s, self.canvas, caption)

    def _footage(self, start_s: float, end_s: float, fps: int, width: int) -> Iterator[tuple[float, ndarray]]:
        # Footage that has gone or broken since it was analysed must not cost the whole report.
        with suppress(InputError, OSError, av.FFmpegError):
            if self.footage:
                for time_s, picture in self.footage.pictures(start_s - self.clock_s, end_s - self.clock_s, fps, width):
                    yield time_s + self.clock_s, picture

    def _peopled(self, picture: ndarray, time_s: float) -> ndarray:
        if self.footage:
            return picture
        draw_bystanders(peopled := picture.copy(), self.bystanders, time_s, self.canvas)
        return peopled

    def _sized(self, picture: ndarray, width: int) -> ndarray:
        return cv2.resize(
            np.ascontiguousarray(picture), (width, self.canvas.height(width)), interpolation=cv2.INTER_CUBIC
        )

    def _map(self, width: int) -> ndarray:
        if self.still is not None:
            return self._sized(self.still, width)
        picture = np.full((self.canvas.height(width), width, 3), (24, 28, 36), np.uint8)
        for stroke in self.routes.strokes:
            draw_arrow(picture, replace(self.canvas, degrees=False).pixels(stroke.points, width), (70, 78, 92), 2)
        return picture


def read_backdrop(backdrop: str | os.PathLike[str]) -> tuple[ndarray, Video | None]:
    """A picture, or a video's first one together with the video."""
    video = Video(os.fspath(backdrop), ReadOptions(), SourceLog(""))
    try:
        pictures = [picture for _, picture in video.pictures(0, 1.5, 1, 1 << 14)]
    except (InputError, OSError) as error:
        raise InputError(f"{Path(backdrop)}: {describe(error)}") from None
    if not pictures:
        raise InputError(f"{Path(backdrop)}: no picture could be decoded")
    return pictures[0], video if len(pictures) > 1 else None


def sceneries(result: Analysis, backdrop: Backdrop) -> list[Scenery]:
    """One for each of the result's sources."""
    routes, view = result.fitted.sketches[0], result.fitted.basis.view
    picture, video = read_backdrop(backdrop) if backdrop else (None, None)

    def scenery(source: SourceResult) -> Scenery:
        if not isinstance(source.recording, TrackTable):
            still = cv2.cvtColor(view.picture, cv2.COLOR_GRAY2RGB) if view else None
            return Scenery(
                Canvas((0, 0, *source.log.size) if source.log.size else routes.extent),
                source.recording,
                still,
                routes,
                source.bystanders,
            )
        canvas = Canvas(routes.extent, routes.north_up, result.fitted.basis.axes == "degrees")
        if picture is None:
            return Scenery(canvas.padded(), None, None, routes, source.bystanders)
        if not routes.north_up:
            canvas = Canvas((0, 0, picture.shape[1], picture.shape[0]))
        on_wall_clock = source.log.start_time is not None and len(source.rows) > 0
        clock_s = float(source.rows["start_s"][0]) if on_wall_clock else 0.0
        return Scenery(canvas, video, picture, routes, source.bystanders, clock_s)

    return [scenery(source) for source in result.sources]
