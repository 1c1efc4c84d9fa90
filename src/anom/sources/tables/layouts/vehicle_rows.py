"""DataFromSky and pNEUMA: a row for each vehicle, whose last columns repeat for each of its points."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray

from anom.sources.tables.columns import assign_roles, bare, role_names
from anom.sources.tables.layouts.files import check_rows, survey
from anom.sources.tables.layouts.text import NUMBER, open_text
from anom.sources.tables.sheet import Sheet

GROUP_OPENING = re.compile(r"trajectory\s*\(", re.IGNORECASE)  # DataFromSky brackets the names that repeat
GROUP_STARTS = {"x", "y", "lat", "lon", "latitude", "longitude"}
TITLE_LINES = 10  # at most, above the header


class Header(NamedTuple):
    line: int
    delimiter: str
    once: list[str]
    repeated: list[str]


def find_header(lines: list[str]) -> Header | None:
    """None unless most rows go on past the header, with numbers for at least one more point."""
    for number, line in enumerate(lines[:TITLE_LINES]):
        delimiter = max(";,\t", key=line.count)
        bracketed = GROUP_OPENING.search(line) is not None
        names = _cells(GROUP_OPENING.sub("", line).rstrip(f' )"\n{delimiter}') if bracketed else line, delimiter)
        start = next((i for i, name in enumerate(names) if bare(name) in GROUP_STARTS), len(names))
        if not {bare(name) for name in names[start:]} & role_names("time", "frame"):
            continue
        rows = [cells for row in lines[number + 1 :] if (cells := _cells(row, delimiter))]
        beyond = [sum(NUMBER.fullmatch(cell) is not None for cell in row[len(names) :]) for row in rows]
        if bracketed or sum(count >= len(names) - start for count in beyond) > len(rows) / 2:
            return Header(number, delimiter, names[:start], names[start:])
    return None


def read(path: Path, header: Header, named: dict[str, str]) -> Sheet:
    survey(path)
    names = header.once + header.repeated
    roles = assign_roles(names, named)
    places = {name: header.repeated.index(name) for name in roles.values() if name in header.repeated}
    vehicles, points, n_rows = [], [], 0
    with open_text(path) as text:
        for number, line in enumerate(text):
            if number > header.line and (cells := _cells(line, header.delimiter)):
                vehicles.append(dict(zip(header.once, cells, strict=False)))
                points.append(_points(cells[len(header.once) :], len(header.repeated), list(places.values())))
                check_rows(n_rows := n_rows + len(points[-1]))
    table = pd.DataFrame(np.concatenate([np.zeros((0, len(places))), *points]), columns=list(places))
    owner = np.repeat(np.arange(len(points)), [len(own) for own in points])
    for name in set(roles.values()) - set(places):
        table[name] = pd.Categorical([vehicle.get(name) for vehicle in vehicles])[owner]
    return Sheet.of("a row a vehicle", table, roles, names)


def _cells(line: str, delimiter: str) -> list[str]:
    cells = [cell.strip() for cell in line.replace('"', "").rstrip(f" \n{delimiter}").split(delimiter)]
    return cells if any(cells) else []


def _points(cells: list[str], n_repeated: int, places: list[int]) -> ndarray:
    """(points, places). Cells that make no whole number of points may have shifted, so they give NaN."""
    if len(cells) % n_repeated:
        return np.full((len(cells) // n_repeated + 1, len(places)), np.nan)
    groups = np.array(cells, object).reshape(-1, n_repeated)
    texts = [cell.replace(",", ".") for cell in groups[:, places].ravel()]
    return np.asarray(pd.to_numeric(texts, errors="coerce"), float).reshape(-1, len(places))
