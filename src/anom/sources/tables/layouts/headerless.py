"""Tables without a header, known by what their columns hold: MOTChallenge, KITTI and NGSIM."""

import re

import numpy as np
import pandas as pd

from anom.errors import InputError
from anom.sources.tables.layouts.text import NUMBER, TextTable
from anom.sources.tables.layouts.ultralytics import is_box_line
from anom.sources.tables.sheet import Sheet
from anom.sources.tables.values import numbers

MOT = {"frame": "1", "id": "2", "x0": "3", "y0": "4", "w": "5", "h": "6"}
KITTI = {"frame": "1", "id": "2", "class": "3", "x0": "7", "y0": "8", "x1": "9", "y1": "10"}
NGSIM = {"id": "1", "time": "4", "x": "5", "y": "6"}
MOT_FLAG = "7"  # in ground truth, 0 marks a row to ignore; a tracker puts its confidence here
KITTI_WIDTHS, NGSIM_WIDTHS = (17, 18), (18, 24)  # columns: with and without a score; freeways and streets
UNIX_MILLISECONDS = r"\d{13}"
NO_WORD = r"[^a-zA-Z]*([eE][-+]?\d+)?"
CHECKED_ROWS = 20_000
LEAST_ROWS = 100  # to judge columns by their spread
LEAST_SIZED = 0.9  # share of boxes with a width and a height
MOST_OBLONG = 20  # a usual box's longer side over its shorter
FEW_VALUES = 10  # a column with no more is a class, if the other coordinate has many times more


def read(text: TextTable) -> Sheet:
    width = len(text.header)

    def mostly(pattern: str | re.Pattern[str], column: str) -> bool:
        cells = [row[int(column) - 1] for row in text.sample if len(row) >= int(column)]
        return sum(re.fullmatch(pattern, cell) is not None for cell in cells) > len(cells) / 2

    if width in KITTI_WIDTHS and not mostly(NUMBER, KITTI["class"]):
        return Sheet.of("KITTI", text.read(KITTI.values(), ["2", "3"]), KITTI, text.header, axes="picture")
    if width in NGSIM_WIDTHS and mostly(UNIX_MILLISECONDS, NGSIM["time"]):
        return Sheet.of("NGSIM", text.read(NGSIM.values(), ["1"]), NGSIM, text.header, axes="map")
    if all(map(is_box_line, text.sample)) and not all(row[1].isdigit() for row in text.sample):
        raise InputError("it holds Ultralytics labels, whose files must end in the frame number, as in video_12.txt")
    if width < len(MOT):
        raise _unknown(f"it has only {width} columns")
    if not all(mostly(NO_WORD, column) for role, column in MOT.items() if role != "id"):
        raise _unknown("its first columns hold words")
    table = text.read(text.header[: len(MOT) + 1], [MOT["id"]])
    sheet = Sheet.of("MOTChallenge", table, MOT, text.header, axes="picture")
    if difference := _unlike_mot(sheet.table[:CHECKED_ROWS]):
        raise _unknown(difference)
    if MOT_FLAG in table:
        flags = pd.to_numeric(table[MOT_FLAG], errors="coerce")
        if (flags == 0).any() and set(flags.dropna().unique()) == {0, 1}:
            sheet.table["id"] = sheet.table["id"].where(flags != 0)
    return sheet


def _unknown(difference: str) -> InputError:
    return InputError(
        f"it has no header, and is not MOTChallenge's frame, id, left, top, width, height ({difference}): "
        "name its columns by number, as in --columns frame=1,id=2,x=3,y=4"
    )


def _unlike_mot(table: pd.DataFrame) -> str | None:
    """What speaks against these columns being a frame, an id and a box."""
    rows = pd.DataFrame({role: numbers(table[role], MOT[role]) for role in MOT if role != "id"})
    rows = rows.assign(id=table["id"].astype("string").to_numpy()).dropna()
    if rows.empty:
        return None
    if (rows.frame % 1 != 0).any() or rows.id.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").any():
        return "its first two columns are not whole numbers"
    sized = rows[(rows.w > 0) & (rows.h > 0)]
    if len(sized) < LEAST_SIZED * len(rows) or not 1 / MOST_OBLONG < (sized.w / sized.h).median() < MOST_OBLONG:
        return "columns 5 and 6 are not sizes"
    if len(rows) < LEAST_ROWS:
        return None
    if (sized.w > sized.x0).all() and (sized.h > sized.y0).all() and sized.x0.std() > 2 * (sized.w - sized.x0).std():
        return "columns 5 and 6 are a second corner"
    if rows.x0.nunique() <= FEW_VALUES < rows.w.nunique() / FEW_VALUES:
        return "column 3 is not a position"
    tracked = rows[rows.id != "-1"]
    if _usual_step(tracked, "frame") < _usual_step(tracked, "id") / 2:
        return "column 1 follows things as an id does"
    return None


def _usual_step(rows: pd.DataFrame, key: str) -> float:
    """The median distance between consecutive rows that share `key`, once they are in order of the other number."""
    ordered = rows.assign(number=pd.to_numeric(rows.id, errors="coerce")).sort_values(["frame", "number"])
    steps = ordered.groupby(key)[["x0", "y0"]].diff().dropna()
    return float(np.median(np.hypot(steps.x0, steps.y0))) if len(steps) else np.inf
