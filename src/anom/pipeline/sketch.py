"""Drawings of what a model learnt, as data that any output can render."""

from dataclasses import dataclass

from numpy import ndarray


@dataclass(frozen=True)
class Stroke:
    """An arrow along `points` (n, 2), or a dot if there is one point."""

    points: ndarray
    weight: float  # 0 to 1
    ends: tuple[str, ...] = ()  # the names of the places that it comes from and goes to
    label: str = ""
    label_at: int = 0  # the point at which it is written


@dataclass(frozen=True)
class Sketch:
    """One picture. Sketches with the same `group` are shown together, in order."""

    group: str
    title: str
    extent: tuple[float, float, float, float]  # x0, y0, x1, y1 in the features' coordinates
    strokes: tuple[Stroke, ...]
    north_up: bool = False
    farthest_row: float | None = None  # what lies above it is too far away to be judged
    places: tuple[tuple[str, float, float], ...] = ()  # names, each with its x and y
