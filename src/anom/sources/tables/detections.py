"""A tracker's output as arrays, whether it comes from a table or is pushed in frame by frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy import ndarray

VEHICLE, PEDESTRIAN, CYCLIST = range(3)
EARTH_RADIUS_M = 6_378_137.0
NO_ID = {"", "-1", "nan", "None", "<NA>", "NA", "null"}
LARGEST = 1e12  # time or coordinate


def id_text(value: object) -> str:
    """A column with blanks is saved as floats, so 7.0 is the id 7."""
    text = str(value).strip()
    whole, point, decimals = text.partition(".")
    return whole if point and decimals and not decimals.strip("0") and whole.lstrip("-").isdigit() else text


def road_user(label: object) -> int:
    """The kind of road user that a tracker's class name stands for."""
    name = str(label).casefold()
    if any(part in name for part in ("pedestrian", "person", "people", "walker")) or name == "ped":
        return PEDESTRIAN
    return CYCLIST if any(part in name for part in ("cycl", "bike", "scooter")) and "motor" not in name else VEHICLE


def to_mercator(lon: ndarray, lat: ndarray) -> tuple[ndarray, ndarray]:
    """Degrees as a plane that keeps angles."""
    lat = np.where(np.abs(lat) < 89.9, lat, np.nan)
    return EARTH_RADIUS_M * np.radians(lon), EARTH_RADIUS_M * np.arctanh(np.sin(np.radians(lat)))


def from_mercator(points: ndarray) -> ndarray:
    return np.degrees(
        np.stack([points[..., 0] / EARTH_RADIUS_M, np.arcsin(np.tanh(points[..., 1] / EARTH_RADIUS_M))], -1)
    )


class Labels(NamedTuple):
    """A column in which row i holds `values[codes[i]]`, so that each distinct value is read once."""

    codes: ndarray
    values: Iterable[Any]

    @classmethod
    def one_each(cls, values: Iterable[Any]) -> "Labels":
        values = list(values)
        return cls(np.arange(len(values)), values)


@dataclass(frozen=True)
class Detections:
    """A tracker's rows. `track` indexes `names`, the input's own ids, and is -1 for a row without one."""

    time_s: ndarray
    track: ndarray
    x: ndarray
    y: ndarray
    user: ndarray  # the kind of road user
    names: ndarray
    axes: str  # "picture" has y down, "map" north up, and "degrees" is longitude and latitude, already projected

    @classmethod
    def of(cls, time_s: ndarray, ids: Labels, x: ndarray, y: ndarray, classes: Labels | None, axes: str) -> Self:
        texts = [id_text(value) for value in ids.values]
        numbers = {text: number for number, text in enumerate(dict.fromkeys(t for t in texts if t not in NO_ID))}
        track = np.array([numbers.get(text, -1) for text in texts], np.int64)[ids.codes]
        user = np.full(len(time_s), VEHICLE, np.int8)
        if classes is not None:
            user = np.array([road_user(label) for label in classes.values], np.int8)[classes.codes]
        if axes == "degrees":
            x, y = to_mercator(x, y)
        return cls(time_s, track, x, y, user, np.array(list(numbers), object), axes)

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: Any) -> "Detections":
        return Detections(
            self.time_s[rows], self.track[rows], self.x[rows], self.y[rows], self.user[rows], self.names, self.axes
        )
