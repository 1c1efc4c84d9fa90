"""SUMO's floating car data: XML with an element for each time step, and in it one for each road user."""

import math
import re
from array import array
from pathlib import Path
from sys import intern
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from anom.errors import InputError
from anom.sources.tables.layouts.files import open_unpacked, survey
from anom.sources.tables.sheet import Sheet

# Only the options, which SUMO copies into an opening comment, say that x and y are degrees.
IN_DEGREES = re.compile(rb'<fcd-output\.geo value="true"')
OPTIONS_BYTES = 1 << 14


def read(path: Path, named: dict[str, str]) -> Sheet:
    survey(path)
    times: list[str | None] = []
    ids: list[str] = []
    classes: list[str] = []
    x, y = array("d"), array("d")
    with open_unpacked(path) as file:
        across, up = ("lon", "lat") if IN_DEGREES.search(file.read(OPTIONS_BYTES)) else ("x", "y")
        file.seek(0)
        elements = ElementTree.iterparse(file, ("start", "end"))
        _, root = next(elements)
        if root.tag != "fcd-export":
            raise InputError(f"the only XML that is read is SUMO's <fcd-export>, and this is <{root.tag}>")
        for step in (element for edge, element in elements if edge == "end" and element.tag == "timestep"):
            for user in filter(_moves_by_itself, step):
                times.append(step.get("time"))
                ids.append(intern(user.get("id", "")))
                classes.append("person" if user.tag == "person" else intern(user.get("type", "")))
                x.append(float(user.get("x", math.nan)))
                y.append(float(user.get("y", math.nan)))
            root.clear()
    table = pd.DataFrame({"time": times, "id": ids, "type": classes, "x": np.array(x), "y": np.array(y)})
    # Persons and vehicles are numbered apart, so both may have an id 0.
    walks = table["type"] == "person"
    if (shared := walks & table["id"].isin(table["id"][~walks].unique())).any():
        table.loc[shared, "id"] = "person:" + table["id"][shared]
    roles = {"id": "id", "time": "time", "class": "type", across: "x", up: "y"}
    return Sheet.of("SUMO", table, roles, list(table.columns), unit="s", axes="map")


def _moves_by_itself(user: ElementTree.Element) -> bool:
    """Passengers and containers do not."""
    return user.tag == "vehicle" or (user.tag == "person" and not user.get("vehicle"))
