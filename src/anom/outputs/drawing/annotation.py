"""Drawing an event's cause on a picture."""

from datetime import datetime, timedelta

import cv2
import numpy as np
from numpy import ndarray

from anom.alarms.events import Event
from anom.alarms.evidence import Cause
from anom.common import phrases
from anom.outputs.drawing.canvas import Canvas
from anom.sources.video.frames import Frame

CULPRIT, FLOW, MOVEMENT, PLAIN = (255, 64, 56), (64, 200, 255), (255, 214, 64), (235, 235, 235)
RING = 0.7  # of a blob's size
SEEN_S = 1.1  # within which a road user's points give its place
SNAPSHOT_WIDTH = 1280
SHOWN_S = 0.35  # a crowd's cause is drawn on pictures this near in time


def draw_arrow(picture: ndarray, points: ndarray, colour: tuple[int, ...], thickness: int) -> None:
    line = np.round(points).astype(np.int32)
    cv2.polylines(picture, [line], False, colour, thickness, cv2.LINE_AA)
    far = np.flatnonzero(np.hypot(*(points - points[-1]).T) > 4 * thickness)
    if len(far):
        way = complex(*(points[-1] - points[far[-1]]))
        head = complex(*points[-1]) + way / abs(way) * 2.2 * thickness * np.array([1, -1 + 1j, -1 - 1j])
        cv2.fillConvexPoly(picture, np.column_stack([head.real, head.imag]).astype(np.int32), colour, cv2.LINE_AA)


def annotated(picture: ndarray, event: Event, time_s: float, canvas: Canvas, caption: bool = False) -> ndarray:
    """A copy of an RGB picture from `time_s`, showing the blamed movement, or the path and the flow it broke."""
    picture = np.array(picture, order="C")
    cause = min(event.trail, key=lambda cause: abs(cause.time_s - time_s))
    if cause.drive:
        _draw_paths(picture, event, time_s, canvas)
    elif cause.shown_s is not None or abs(cause.time_s - time_s) <= SHOWN_S + (event.end_s - event.start_s) / len(
        event.trail
    ):
        _draw_movement(picture, cause, canvas)
    if caption:
        scale, text = picture.shape[1] / 1100 + 0.1, _caption(event, time_s)
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
        picture[-2 * height :, : width + 2 * height] //= 4
        origin = height, picture.shape[0] - height // 2
        cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, PLAIN, 1, cv2.LINE_AA)
    return picture


def snapshot(frame: Frame, event: Event) -> ndarray:
    """A live frame with its event drawn on it."""
    small, (scale_x, scale_y) = frame.pyramid[0], frame.scale
    picture = frame.picture(SNAPSHOT_WIDTH) if frame.picture else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)
    canvas = Canvas((0, 0, small.shape[1] * scale_x, small.shape[0] * scale_y))
    return annotated(picture, event, frame.time_s, canvas, caption=True)


def _caption(event: Event, time_s: float) -> str:
    """Its number and kind, and the picture's time as the report would give it."""
    since_s = time_s - event.start_s
    wall = event.start_time and (datetime.fromisoformat(event.start_time) + timedelta(seconds=since_s)).isoformat()
    return f"{event.number}  {event.kind.replace('_', ' ')}   {phrases.when(event.offset_s + since_s, wall)}"


def _thickness(picture: ndarray) -> int:
    return max(round(picture.shape[1] / 260), 1)


def _draw_movement(picture: ndarray, cause: Cause, canvas: Canvas) -> None:
    height, width = picture.shape[:2]
    if cause.blobs:
        blobs = cause.blobs.mapped(lambda points: canvas.pixels(points, width, height))
        _draw_blobs(picture, blobs.boxes[blobs.blamed])
    corners = canvas.pixels(np.array(cause.box), width, height) + np.array([[-2], [2]]) * _thickness(picture)
    cv2.rectangle(picture, *corners.astype(int).tolist(), CULPRIT, _thickness(picture), cv2.LINE_AA)


def _draw_blobs(picture: ndarray, boxes: ndarray) -> None:
    """Only a ring round each, so that the people stay in plain view."""
    for low, high in boxes.reshape(-1, 2, 2):
        centre, radii = (np.round(own).astype(int).tolist() for own in ((low + high) / 2, RING * (high - low)))
        cv2.ellipse(picture, centre, radii, 0, 0, 360, MOVEMENT, 1, cv2.LINE_AA)


def draw_bystanders(picture: ndarray, bystanders: ndarray, time_s: float, canvas: Canvas) -> None:
    """Each of a table's road users where it was at that time: as its box, or else as a dot."""
    height, width = picture.shape[:2]
    near = bystanders[slice(*np.searchsorted(bystanders["time_s"], (time_s - SEEN_S, time_s + SEEN_S)))]
    for track in np.unique(near["track"]):
        own = near[near["track"] == track]
        if own["time_s"][0] - SHOWN_S <= time_s <= own["time_s"][-1] + SHOWN_S:
            x, y, across, down = (np.interp(time_s, own["time_s"], own[name]) for name in ("x", "y", "width", "height"))
            corners = canvas.pixels(np.array([x, y]) + np.outer((-0.5, 0.5), (across, down)), width, height)
            if across:
                cv2.rectangle(picture, *np.round(corners).astype(int).tolist(), PLAIN, 1)
            else:
                centre = np.round(corners[0]).astype(int).tolist()
                cv2.circle(picture, centre, 2 * _thickness(picture), PLAIN, -1, cv2.LINE_AA)


def _draw_paths(picture: ndarray, event: Event, time_s: float, canvas: Canvas) -> None:
    height, width = picture.shape[:2]
    peak = event.peak_cause
    own = [
        cause for cause in event.trail if cause.track_ids[0] in peak.track_ids or peak.track_ids[0] in cause.track_ids
    ]
    cause = next((cause for cause in own if cause.time_s >= time_s), own[-1])
    assert peak.drive is not None and cause.drive is not None
    for flow in peak.drive.flows:
        draw_arrow(picture, canvas.pixels(flow, width, height), FLOW, _thickness(picture))
    path = canvas.pixels(cause.drive.path, width, height)[cause.drive.times_s <= time_s + 0.1]
    if len(path):
        draw_arrow(picture, path, CULPRIT, _thickness(picture))
        if time_s <= cause.time_s + 0.5:
            cv2.circle(picture, path[-1].astype(int).tolist(), width // 24, CULPRIT, _thickness(picture), cv2.LINE_AA)
