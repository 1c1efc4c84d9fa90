"""Where a table's rows are, and which way is up."""

import numpy as np
from numpy import ndarray

from anom.sources.tables.columns import plain
from anom.sources.tables.sheet import Sheet
from anom.sources.tables.values import numbers

LARGEST_PIXEL = 20_000  # a y past this is a northing
MOST_NEGATIVE = 0.2  # share of the points of a picture that may lie above or to the left of it
# Columns that only tables on a map have.
MAP_COLUMNS = {"psirad", "agenttype timestampms", "xcenter heading", "easting", "utmx", "xutm", "latitude", "globalx"}


def positions(sheet: Sheet, box: str | None) -> tuple[ndarray, ndarray]:
    """x and y, or longitude and latitude. Of a box, its centre."""

    def get(role: str) -> ndarray:
        return numbers(sheet.table[role], sheet.roles[role])

    if "lon" in sheet.roles:
        return get("lon"), get("lat")
    if "x1" in sheet.roles:
        return (get("x0") + get("x1")) / 2, (get("y0") + get("y1")) / 2
    if "w" not in sheet.roles:
        return get("x"), get("y")
    if box == "centre":
        return get("x0"), get("y0")
    return get("x0") + get("w") / 2, get("y0") + get("h") / 2


def likely_axes(sheet: Sheet, x: ndarray, y: ndarray) -> str:
    """A map's, if the names or the values cannot be a picture's."""
    names = {plain(name) for name in sheet.header}
    far_north = np.count_nonzero(np.abs(y) > LARGEST_PIXEL) > len(y) / 2
    negative = "x" in sheet.roles and np.count_nonzero((x < 0) | (y < 0)) > MOST_NEGATIVE * len(y)
    return "map" if far_north or negative or any(set(mark.split()) <= names for mark in MAP_COLUMNS) else "picture"
