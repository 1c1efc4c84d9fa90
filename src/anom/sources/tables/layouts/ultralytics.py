"""Ultralytics' save_txt: VIDEO_FRAME.txt for each frame with detections. A line is class, box, confidence and id.

The box is its centre and size as shares of the picture. The confidence and the id are each optional.
"""

import io
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anom.errors import InputError
from anom.sources.tables.layouts.files import check_rows
from anom.sources.tables.sheet import Sheet

FRAME_NAME = re.compile(r"(.*?)(\d+)\.txt", re.IGNORECASE)
FIELDS = ["frame", "class", "x", "y", "width", "height", "sixth", "seventh"]
GLANCE_BYTES, GLANCE_LINES = 4096, 20
LARGEST_SHARE = 1.5  # of the picture: a tracker's box may stick out of it


@dataclass
class FrameFiles:
    """The files of one video, by frame number."""

    folder: Path
    prefix: str
    frames: list[tuple[int, Path]] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [path for _, path in self.frames]


def gather_frames(parts: list[Any]) -> list[Any]:
    """`parts`, with one `FrameFiles` in the place of each video's files."""
    series: dict[tuple[Path, str], FrameFiles] = {}
    for part in parts:
        if isinstance(part, Path) and (name := FRAME_NAME.fullmatch(part.name)):
            files = series.setdefault((part.parent, name[1]), FrameFiles(part.parent, name[1]))
            files.frames.append((int(name[2]), part))
    owners = {path: files for files in filter(_holds_boxes, series.values()) for path in files.paths}
    class_lists = {folder / "classes.txt" for folder, _ in series} if owners else set()
    gathered = []
    for part in parts:
        if not isinstance(part, Path) or not (part in owners or part in class_lists):
            gathered.append(part)
        elif part in owners and part is owners[part].frames[0][1]:
            gathered.append(owners[part])
    return gathered


def is_box_line(cells: list[str]) -> bool:
    """Whether a class number is followed by four shares, not all of them whole."""
    with suppress(ValueError):
        shares = [float(cell) for cell in cells[1:5]]
        inside = len(shares) == 4 and all(abs(share) <= LARGEST_SHARE for share in shares)
        return inside and float(cells[0]).is_integer() and not all(map(float.is_integer, shares))
    return False


def _holds_boxes(files: FrameFiles) -> bool:
    lines: list[list[str]] = []
    for path in files.paths:
        with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
            lines += [line.split() for line in file.readlines(GLANCE_BYTES) if line.strip()]
        if len(lines) >= GLANCE_LINES:
            break
    # MOT in shares of the picture differs in its second column, which is an id.
    return bool(lines) and all(map(is_box_line, lines)) and not all(cells[1].isdigit() for cells in lines)


def read(files: FrameFiles) -> Sheet:
    text, n_rows = io.StringIO(), 0
    for frame, path in files.frames:
        lines = [cells for line in path.read_text("utf-8-sig").splitlines() if (cells := line.split())]
        if any(len(cells) >= len(FIELDS) for cells in lines):
            raise InputError(f"{path.name} holds outlines, poses or rotated boxes, and only plain boxes are read")
        text.writelines(f"{frame} {' '.join(cells)}\n" for cells in lines)
        check_rows(n_rows := n_rows + len(lines))
    text.seek(0)
    table = pd.read_csv(text, sep=" ", names=FIELDS, dtype=float)
    # Until a tracker has confirmed a track, its lines have no id.
    last = table["seventh"] if table["seventh"].notna().any() else table["sixth"]
    if last.isna().all() or np.any(last % 1 > 0):
        raise InputError("these Ultralytics labels have no track ids: save them with `yolo track`, not `yolo predict`")
    roles = {role: role for role in ("id", "frame", "class", "x", "y")}
    return Sheet.of("Ultralytics", table.assign(id=last), roles, FIELDS, axes="picture", classes="coco if it fits")
