"""levelX (highD, inD, rounD, exiD) keeps classes and the frame rate in two files beside NN_tracks.csv."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from anom.errors import InputError
from anom.sources.tables.columns import plain
from anom.sources.tables.detections import id_text
from anom.sources.tables.layouts.text import TextTable, first_lines
from anom.sources.tables.sheet import Sheet

TRACKS = re.compile(r"(?<=_)tracks(?=\.csv)")
META = re.compile(r"(?<=_)(tracks|recording)Meta(?=\.csv)")


def is_meta(path: Path) -> bool:
    return META.search(path.name) is not None


def refuse_meta(path: Path) -> None:
    if is_meta(path):
        raise InputError(f"it only describes the tracks in {META.sub('tracks', path.name)}: give that file")


def with_meta(sheet: Sheet, path: Path) -> Sheet:
    """The sheet of `path`, with what the files beside it add."""
    tracks, recording = _read_meta(path, "tracksMeta"), _read_meta(path, "recordingMeta")
    key = plain(sheet.roles["id"])
    if "class" not in sheet.roles and {key, "class"} <= set(tracks):
        classes = dict(zip(map(id_text, tracks[key]), tracks["class"], strict=True))
        table = sheet.table.assign(**{"class": sheet.table["id"].map(lambda name: classes.get(id_text(name)))})
        sheet = replace(sheet, layout="levelX", table=table, roles=sheet.roles | {"class": "class, in tracksMeta"})
    if "framerate" in recording and len(recording) and (fps := float(recording["framerate"].iloc[0])) > 0:
        sheet = replace(sheet, layout="levelX", fps=fps)
    return sheet


def _read_meta(path: Path, kind: str) -> pd.DataFrame:
    """With plain column names, and empty if there is no such file."""
    meta = path.with_name(TRACKS.sub(kind, path.name))
    if meta == path or not meta.is_file():
        return pd.DataFrame()
    text = TextTable.of(meta, first_lines(meta))
    return text.read(text.header, texts=()).rename(columns=plain)
