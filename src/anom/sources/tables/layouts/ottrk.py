"""OpenTrafficCam's .ottrk: compressed JSON."""

import json
from pathlib import Path

import pandas as pd

from anom.sources.tables.columns import assign_roles
from anom.sources.tables.layouts.files import open_unpacked, survey
from anom.sources.tables.sheet import Sheet

LAST_WITH_CENTRES = 1, 0  # otdet_version


def read(path: Path, named: dict[str, str]) -> Sheet | None:
    survey(path)
    with open_unpacked(path) as file:
        content = json.load(file)
    table = pd.DataFrame(content["data"]["detections"])
    if table.empty:
        return None
    version = content.get("metadata", {}).get("otdet_version")
    centred = version is not None and tuple(map(int, str(version).split(".")[:2])) <= LAST_WITH_CENTRES
    header = list(table.columns)
    return Sheet.of("OpenTrafficCam", table, assign_roles(header, named), header, box="centre" if centred else "corner")
