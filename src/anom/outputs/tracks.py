"""The tracker's table as a file, and drawn on its video."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy import ndarray

from anom.common import forms, guard
from anom.outputs.drawing.annotation import PLAIN
from anom.outputs.drawing.encoding import write_mp4
from anom.sources.inputs import Footage

FPS, WIDTHS = 10, (720, 1280)
TRAIL_S, LONGEST_GAP_S = 2.0, 0.5
HUE_STEP = 67  # of OpenCV's 180, so that neighbouring numbers look unlike
BOX = ["x0", "y0", "x1", "y1"]


def write_table(path: Path, tracks: pd.DataFrame) -> None:
    with guard.replacing({path: forms.TRACKS}) as (draft,):
        tracks.to_csv(draft, index=False, lineterminator="\r\n")


def write_video(path: Path, tracks: pd.DataFrame, footage: Footage, size: tuple[int, int]) -> None:
    """`size` is that of the footage's own pictures."""
    with guard.replacing({path: forms.TRACKED_FOOTAGE}) as (draft,), draft.open("wb") as file:
        write_mp4(file, _drawn(tracks, footage, size), FPS, crf=25)


def _drawn(tracks: pd.DataFrame, footage: Footage, size: tuple[int, int]) -> Iterator[ndarray]:
    width = int(np.clip(size[0], *WIDTHS))
    zoom, (start_s, end_s) = width / size[0], footage.options.span(footage.log)
    times_s, ids, boxes = tracks["time_s"].to_numpy(float), tracks["track_id"].to_numpy(), tracks[BOX].to_numpy(float)
    is_walker, n_given, first_s = (tracks["class"] == "pedestrian").to_numpy(), 0, None
    for time_s, shown in footage.pictures(max(start_s, 0), end_s, FPS, width):
        picture = cv2.resize(np.ascontiguousarray(shown), (width, round(zoom * size[1])), interpolation=cv2.INTER_CUBIC)
        near = np.arange(*np.searchsorted(times_s, (time_s - TRAIL_S, time_s + LONGEST_GAP_S)))
        for number in np.unique(ids[near]).tolist():
            own = near[ids[near] == number]
            if np.abs(times_s[own] - time_s).min() <= LONGEST_GAP_S / 2:
                _draw(picture, number, bool(is_walker[own[0]]), times_s[own] - time_s, zoom * boxes[own])
        first_s = time_s if first_s is None else first_s
        while n_given <= round((time_s - first_s) * FPS):  # slow footage keeps its pace
            n_given += 1
            yield picture


def _draw(picture: ndarray, number: int, is_walker: bool, times_s: ndarray, boxes: ndarray) -> None:
    """The picture is from time 0."""
    hue = np.array([[[number * HUE_STEP % 180, 220, 255]]], np.uint8)
    colour = PLAIN if is_walker else cv2.cvtColor(hue, cv2.COLOR_HSV2RGB)[0, 0].tolist()
    x0, y0, x1, y1 = (round(np.interp(0, times_s, edge)) for edge in boxes.T)
    trail = np.vstack([boxes[times_s < 0], (x0, y0, x1, y1)]).reshape(-1, 2, 2).mean(1)
    cv2.polylines(picture, [trail.astype(np.int32)], False, colour, 1, cv2.LINE_AA)
    cv2.rectangle(picture, (x0, y0), (x1, y1), colour, 1 if is_walker else 2)
    cv2.putText(picture, str(number), (x0, y0 - 3), cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour, 1, cv2.LINE_AA)
