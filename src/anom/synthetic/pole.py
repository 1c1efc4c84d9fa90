"""The crossroads as a camera on a pole sees it: far vehicles are small, and near ones and a mast hide them."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy import ndarray

from anom.synthetic.common import Incident
from anom.synthetic.junction import (
    ARM_M,
    COLOURS,
    HEIGHT,
    PIXELS_PER_M,
    WIDTH,
    Vehicle,
    fill,
    ground_from_above,
    rectangle,
    to_pixels,
    traffic,
)

BEARING, DISTANCE = 0.5, 270.0  # radians, and pixels of the view from above
HORIZON, CAMERA_HEIGHT = 30.0, 85.0  # rows: from the top, and from there to the centre
ZOOM = 1.5  # at the centre, beside the view from above
MARGIN = 200  # pixels of ground around that view
SKY, GLASS, WALL, MAST = (176, 196, 220), (48, 58, 70), (168, 150, 132), (44, 44, 48)
CENTRE = complex(WIDTH, HEIGHT) / 2


def from_pole(points: ndarray) -> tuple[ndarray, ndarray]:
    """Where it sees complex `points` of the view from above, and how large, beside at the centre."""
    offset = (points - CENTRE) * np.exp(1j * BEARING)
    nearness = DISTANCE / (DISTANCE - offset.imag)
    return WIDTH / 2 + ZOOM * offset.real * nearness + 1j * (HORIZON + CAMERA_HEIGHT * nearness), nearness


def boxes_from_pole(tracks: dict[str, ndarray]) -> dict[str, ndarray]:
    """`junction_tracks` as a tracker on the pole gives them: a box for each vehicle, to the nearest pixel."""
    foot, nearness = from_pole(tracks["x"] + 1j * tracks["y"])
    edges = foot.real - 9 * nearness, foot.imag - 11 * nearness, foot.real + 9 * nearness, foot.imag + nearness
    boxes = dict(zip(("x0", "y0", "x1", "y1"), np.round(edges), strict=True))
    return {"time_s": tracks["time_s"], "track_id": tracks["track_id"], **boxes}


def pole_pictures(seconds: float, incidents: Sequence[Incident] = (), seed: int = 0) -> Iterator[ndarray]:
    """The crossroads' traffic as RGB pictures."""
    empty = _ground()
    for end in (to_pixels(rectangle(ARM_M - 4, ARM_M + 8, 9) * 1j**arm) for arm in (2, 3)):
        _block(empty, end, 0, 7, WALL)  # the far roads run under buildings
    _block(empty, to_pixels(rectangle(7.8, 8.2, 0.2) + 8j), 0, 6, MAST)
    is_in_front = (empty != _ground()).any(2).view(np.uint8)
    for _, vehicles in traffic(seconds, incidents, seed):
        picture = empty.copy()
        for vehicle in sorted(vehicles, key=lambda own: ((own.at() - CENTRE) * np.exp(1j * BEARING)).imag):
            _car(picture, vehicle)
        yield cv2.copyTo(empty, is_in_front, picture)


def _ground() -> ndarray:
    corners = np.array([0, WIDTH, WIDTH + 1j * HEIGHT, 1j * HEIGHT])
    above, seen = (np.column_stack([own.real, own.imag]).astype(np.float32) for own in (corners, from_pole(corners)[0]))
    view = cv2.getPerspectiveTransform(above + MARGIN, seen)
    ground = cv2.warpPerspective(ground_from_above(MARGIN), view, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    ground[: int(HORIZON + CAMERA_HEIGHT / 3)] = SKY
    return ground


def _car(picture: ndarray, vehicle: Vehicle) -> None:
    colour = COLOURS[vehicle.id % len(COLOURS)]
    _block(picture, vehicle.outline(-2.2, 2.2, 0.95), 0.1, 0.9, colour)
    _block(picture, vehicle.outline(-1.4, 0.9, 0.8), 0.9, 1.5, GLASS if sum(colour) > 300 else SKY, roof=colour)


def _block(
    picture: ndarray, outline: ndarray, low_m: float, high_m: float, colour: Sequence[int], roof: Sequence[int] = ()
) -> None:
    foot, nearness = from_pole(outline)
    if not ((nearness > 0) & (nearness < 8)).all():
        return
    low, high = (foot - 1j * metres * PIXELS_PER_M * ZOOM * nearness for metres in (low_m, high_m))
    for side in np.argsort(nearness + np.roll(nearness, 1))[2:]:
        shade = 0.65 + 0.2 * (side % 2)
        fill(
            picture,
            np.array([low[side - 1], low[side], high[side], high[side - 1]]),
            np.multiply(colour, shade).tolist(),
        )
    fill(picture, high, roof or colour)
