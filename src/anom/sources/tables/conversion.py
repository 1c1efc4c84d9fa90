"""From the sheets of one recording to its detections."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy import ndarray

from anom.errors import InputError
from anom.sources.log import SourceLog
from anom.sources.tables import dials
from anom.sources.tables.columns import Rules
from anom.sources.tables.detections import Detections, Labels, id_text
from anom.sources.tables.positions import likely_axes, positions
from anom.sources.tables.sheet import Sheet
from anom.sources.tables.times import seconds
from anom.sources.tables.values import labels

COCO_NAMES = {"0": "person", "1": "bicycle"}
COCO_VEHICLES = {"2", "3", "5", "7"}  # car, motorcycle, bus and truck


def detections_of(sheets: list[Sheet], given: Rules, fps: float | None, log: SourceLog) -> Detections:
    """A cell that cannot be read becomes NaN. The log says which rules were followed."""
    sheet = _joined(sheets)
    rules, ids = given.over(sheet.rules), labels(sheet.table["id"])
    time_s = seconds(sheet, ids.codes, rules.unit, fps or sheet.fps, log)
    if len(sheets) > 1:
        time_s = _on_one_clock(sheets, time_s, log)
    if "case" in sheet.roles:
        _refuse_separate_cases(sheet, time_s)
    x, y, size = positions(sheet, rules.box)
    if "w" in sheet.roles:
        log.details["box"] = rules.box or "corner"
    classes = _classes(sheet.table["class"], rules.classes, log) if "class" in sheet.roles else None
    axes = "degrees" if "lon" in sheet.roles else rules.axes or likely_axes(sheet, x, y)
    return Detections.of(time_s, ids, x, y, classes, axes, size)


def _joined(sheets: list[Sheet]) -> Sheet:
    kinds = {(frozenset(sheet.roles), sheet.rules, sheet.fps) for sheet in sheets}
    if len(kinds) > 1:
        raise InputError("tables can be joined only if they have the same layout and columns")
    if len(sheets) == 1:
        return sheets[0]
    return replace(sheets[0], table=pd.concat([sheet.table for sheet in sheets], ignore_index=True))


def _on_one_clock(sheets: list[Sheet], time_s: ndarray, log: SourceLog) -> ndarray:
    """The log gets each file's first time, and where its own second 0 lies."""
    seams = np.cumsum([len(part.table) for part in sheets[:-1]])
    joined_s = time_s if log.start_time else dials.end_to_end(np.split(time_s, seams))
    files = []
    for sheet, own_s, placed_s in zip(sheets, np.split(time_s, seams), np.split(joined_s, seams), strict=True):
        if sheet.source and np.isfinite(own_s).any():
            start_s = float(np.nanmin(placed_s))
            zero_s = start_s if log.start_time else start_s - float(np.nanmin(own_s))
            files.append({"source": sheet.source, "start_s": start_s, "zero_s": zero_s})
    log.details["files"] = sorted(files, key=lambda file: file["start_s"])
    return joined_s


def _refuse_separate_cases(sheet: Sheet, time_s: ndarray) -> None:
    spans = pd.Series(time_s).groupby(labels(sheet.table["case"]).codes).agg(["min", "max"]).sort_values("min")
    if dials.cover_each_other(spans.to_numpy()[:-1], spans.to_numpy()[1:]).any():
        raise InputError(
            f"column {sheet.roles['case']} parts it into {len(spans):,} recordings whose clocks and ids are their "
            "own: save each as a file"
        )


def _classes(column: pd.Series, rule: str | None, log: SourceLog) -> Labels:
    """Names for the classes. A model of its own may well call cars 0, so COCO's numbers need one of its vehicles."""
    codes, values = labels(column)
    names = [id_text(value) for value in values]
    is_coco = rule == "coco" or (rule == "coco if it fits" and not COCO_VEHICLES.isdisjoint(names))
    log.details["classes"] = "coco" if is_coco else "names"
    return Labels(codes, [COCO_NAMES.get(name, name) for name in names] if is_coco else names)
