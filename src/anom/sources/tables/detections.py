"""A tracker's output as arrays, whether it comes from a table or is pushed in frame by frame."""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy import ndarray

VEHICLE, PEDESTRIAN, CYCLIST = range(3)
USER_NAMES = "vehicle", "pedestrian", "cyclist"
EARTH_RADIUS_M = 6_378_137.0
NO_ID = {"", "-1", "nan", "None", "<NA>", "NA", "null"}
LARGEST = 1e12  # time or coordinate
# The first that matches wins. "Person" must be a whole word, for it also begins Personenauto and personal car.
CLASS_WORDS = (
    (VEHICLE, r"motor|recycl|\b(car|carrier|mover|van|truck|bus)\b"),
    (PEDESTRIAN, r"pedestrian|walker|fussg(ä|ae)nger|voetganger|pi[ée]ton|peat[oó]n"),
    (PEDESTRIAN, r"\b(persons?|personen|persona|personne|people|peds?|pedtype|human)\b"),
    (CYCLIST, r"cycl|bike|scooter|fahrrad|radfahrer|\b(fiets|fietser|v[ée]lo|bici|bicicleta)\b"),
)


def id_text(value: object) -> str:
    """A column with blanks is saved as floats, so 7.0 is the id 7."""
    text = str(value).strip()
    whole, point, decimals = text.partition(".")
    return whole if point and decimals and not decimals.strip("0") and whole.lstrip("-").isdigit() else text


@lru_cache(maxsize=1024)
def road_user(label: str) -> int:
    """The kind of road user that a tracker's class name stands for."""
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).casefold()))
    return next((kind for kind, pattern in CLASS_WORDS if re.search(pattern, words)), VEHICLE)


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


@dataclass
class Detections:
    """A tracker's rows. `names` has the input's own id for each `track`, which is -1 for a row without one.

    As read, each id is one track. Cleaning numbers the tracks anew, and several may then share an id.
    """

    time_s: ndarray
    track: ndarray
    x: ndarray
    y: ndarray
    user: ndarray  # the kind of road user
    names: Mapping[int, str]
    axes: str  # "picture" has y down, "map" north up, and "degrees" is longitude and latitude, already projected
    size: ndarray | None = None  # (n, 2): the width and height of the boxes that x, y are the centres of

    @classmethod
    def of(
        cls,
        time_s: ndarray,
        ids: Labels,
        x: ndarray,
        y: ndarray,
        classes: Labels | None,
        axes: str,
        size: ndarray | None = None,
    ) -> Self:
        texts = [id_text(value) for value in ids.values]
        numbers = {text: number for number, text in enumerate(dict.fromkeys(t for t in texts if t not in NO_ID))}
        track = np.array([numbers.get(text, -1) for text in texts], np.int32)[ids.codes]
        user = np.full(len(time_s), VEHICLE, np.int8)
        if classes is not None:
            user = np.array([road_user(str(label)) for label in classes.values], np.int8)[classes.codes]
        if axes == "degrees":
            x, y = to_mercator(x, y)
        if size is not None:
            size = np.where(np.abs(size) < LARGEST, np.abs(size), 0).astype(np.float32)
        return cls(time_s, track, x, y, user, dict(enumerate(numbers)), axes, size)

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: Any) -> Self:
        part = copy(self)
        part.keep(rows)
        return part

    def keep(self, rows: Any) -> None:
        """Drop all other rows, a column at a time, so that a long table is never held twice."""
        self.time_s = self.time_s[rows]
        self.track = self.track[rows]
        self.x = self.x[rows]
        self.y = self.y[rows]
        self.user = self.user[rows]
        self.size = None if self.size is None else self.size[rows]
