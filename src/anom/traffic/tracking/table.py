"""The built-in tracker's output for one video, as a table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anom.common.progress import Progress
from anom.errors import InputError
from anom.picture.view import View
from anom.pipeline.account import settle
from anom.pipeline.blocks import Block
from anom.pipeline.extraction import Extraction, read_blocks
from anom.pipeline.stages import Pipeline
from anom.sources.inputs import Footage, Recording, recordings
from anom.sources.options import ReadOptions
from anom.sources.tables.detections import PEDESTRIAN
from anom.sources.tables.track_table import TrackTable

SURVEY_S, MOST_SURVEYS = 60.0, 3  # a shorter video is surveyed again, each time with better sizes
COLUMNS = "time_s", "track_id", "x", "y", "x0", "y0", "x1", "y1", "class"


def one_video(source: Any, options: ReadOptions) -> Footage:
    footage, *others = recordings(source, options, "video")
    if others:
        raise InputError("tracks are made of one video: join consecutive files with --join")
    if isinstance(footage, TrackTable):
        raise InputError(f"{footage.log.source}: this is a track table already")
    if footage.live:
        raise InputError(f"{footage.log.source}: tracks are made of a recording, and this is a camera")
    return footage


def surveyed(pipeline: Pipeline, opened: Callable[[], Recording], threaded: bool) -> View | None:
    """What a model would know of the view, from the start of a video: the empty road, and the sizes of vehicles."""
    view, seen_s = None, 0.0
    for _ in range(MOST_SURVEYS):
        recording = opened()
        recording.options = replace(recording.options, duration=min(recording.options.duration or SURVEY_S, SURVEY_S))
        extraction = Extraction(pipeline, recording.log, view, "video", learning=True, any_view=True)
        with recording.log.catching_errors():
            seen_s += sum(block.end_s - block.start_s for block in extraction.read(recording, threaded))
        view = extraction.picture.view
        if not 0 < seen_s < SURVEY_S / 2:
            break
    return view


def tracked(recording: Recording, extraction: Extraction, threaded: bool, progress: Progress) -> pd.DataFrame:
    """What goes wrong is put in the recording's log."""
    parts, segment = [], 0
    for block in read_blocks(recording, extraction, threaded, progress):
        recording.log.add_analysed(block.start_s, block.end_s)
        segment += block.fresh and not block.resumes  # the tracker's numbers begin again
        parts.append(_rows(block).assign(segment=segment))
    settle(recording)
    if not parts:
        return pd.DataFrame(columns=COLUMNS)
    rows = pd.concat(parts, ignore_index=True).sort_values("time_s", kind="stable", ignore_index=True)
    rows["track_id"] = rows.groupby(["segment", "track_id"], sort=False).ngroup() + 1
    is_walker = rows.groupby("track_id")["class"].transform("mean") > 0.5
    return rows.assign(**{"class": np.where(is_walker, "pedestrian", "vehicle")})[list(COLUMNS)]


def _rows(block: Block) -> pd.DataFrame:
    points = block.arrays["points"]
    # A place in the features counts from the middle of the first pixel, and one in the table from its corner.
    centres = np.column_stack([points["x"], points["y"]]) + 0.5
    halves = np.column_stack([points["width"], points["height"]]) / 2
    places = np.hstack([block.to_input(own) for own in (centres, centres - halves, centres + halves)]).round(1)
    columns = points["time_s"].round(3), points["track"], *places.T, points["user"] == PEDESTRIAN
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
