"""Where a table's rows are, and which way is up."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from anom.sources.tables.columns import plain
from anom.sources.tables.sheet import Sheet
from anom.sources.tables.values import numbers

LARGEST_PIXEL = 20_000  # a y past this is a northing
MOST_NEGATIVE = 0.2  # share of the points of a picture that may lie above or to the left of it
# Columns that only tables on a map have.
MAP_COLUMNS = {"psirad", "agenttype timestampms", "xcenter heading", "easting", "utmx", "xutm", "latitude", "globalx"}


class Positions(NamedTuple):
    x: ndarray  # or longitude. Of a box, its centre
    y: ndarray
    size: ndarray | None = None  # (n, 2)


def positions(sheet: Sheet, box: str | None) -> Positions:
    def get(*roles: str) -> list[ndarray]:
        return [numbers(sheet.table[role], sheet.roles[role]) for role in roles]

    if "lon" in sheet.roles:
        return Positions(*get("lon", "lat"))
    if "x1" in sheet.roles:
        x0, y0, x1, y1 = get("x0", "y0", "x1", "y1")
        return Positions((x0 + x1) / 2, (y0 + y1) / 2, np.column_stack([x1 - x0, y1 - y0]))
    if "w" not in sheet.roles:
        return Positions(*get("x", "y"))
    x, y, width, height = get("x0", "y0", "w", "h")
    x, y = (x, y) if box == "centre" else (x + width / 2, y + height / 2)
    return Positions(x, y, np.column_stack([width, height]))


def likely_axes(sheet: Sheet, x: ndarray, y: ndarray) -> str:
    """A map's, if the names or the values cannot be a picture's."""
    names = {plain(name) for name in sheet.header}
    far_north = np.count_nonzero(np.abs(y) > LARGEST_PIXEL) > len(y) / 2
    negative = "x" in sheet.roles and np.count_nonzero((x < 0) | (y < 0)) > MOST_NEGATIVE * len(y)
    return "map" if far_north or negative or any(set(mark.split()) <= names for mark in MAP_COLUMNS) else "picture"
