"""Drawing an event's cause on a picture."""

import cv2
import numpy as np
from numpy import ndarray

from anom.alarms.events import Event
from anom.alarms.evidence import Blobs, Cause
from anom.outputs.drawing.canvas import Canvas
from anom.sources.video.frames import Frame

CULPRIT, FLOW, PLAIN = (255, 64, 56), (64, 200, 255), (235, 235, 235)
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
    """A copy of an RGB picture from `time_s`, showing the force and cuboids, or the path and the flow it broke."""
    picture = np.array(picture, order="C")
    cause = min(event.trail, key=lambda cause: abs(cause.time_s - time_s))
    if cause.drive:
        _draw_paths(picture, event, time_s, canvas)
    elif cause.shown_s is not None or abs(cause.time_s - time_s) <= SHOWN_S + (event.end_s - event.start_s) / len(
        event.trail
    ):
        _draw_force(picture, cause, canvas)
    if caption:
        scale, text = picture.shape[1] / 1100 + 0.1, f"{event.kind.replace('_', ' ')}   {time_s:.1f} s"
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


def _thickness(picture: ndarray) -> int:
    return max(round(picture.shape[1] / 260), 1)


def _draw_force(picture: ndarray, cause: Cause, canvas: Canvas) -> None:
    height, width = picture.shape[:2]
    if cause.blobs:
        _draw_blobs(picture, cause.blobs.mapped(lambda points: canvas.pixels(points, width, height)))
    corners = canvas.pixels(np.array(cause.box), width, height) + np.array([[-2], [2]]) * _thickness(picture)
    cv2.rectangle(picture, *corners.astype(int).tolist(), CULPRIT, _thickness(picture), cv2.LINE_AA)


def _draw_blobs(picture: ndarray, blobs: Blobs) -> None:
    (height, width), (x0, y0, x1, y1) = picture.shape[:2], blobs.boxes.T[..., None]
    across, down = (
        np.exp(-0.5 * ((np.arange(size) - (low + high) / 2) / ((high - low) / 2.5)) ** 2)
        for size, low, high in ((width, x0, x1), (height, y0, y1))
    )
    heat = np.minimum((down.T * blobs.force / max(blobs.force.max(), 1e-9)) @ across, 1).astype(np.float32)
    colours = cv2.cvtColor(
        cv2.applyColorMap((90 + heat * 150).astype(np.uint8), cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB
    )
    picture[:] = cv2.blendLinear(picture, colours, 1 - 0.55 * heat, 0.55 * heat)
    for corners in blobs.boxes[blobs.blamed].astype(int).reshape(-1, 2, 2).tolist():
        cv2.rectangle(picture, *corners, PLAIN, 1)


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
