"""Scores and events against labelled intervals."""

import os
import re
import string
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from anom.errors import InputError, describe
from anom.outputs.tables import as_text
from anom.sources.tables.columns import plain
from anom.sources.tables.layouts import parquet
from anom.sources.tables.layouts.files import format_of, naming_damage
from anom.sources.tables.layouts.text import TextTable, first_lines
from anom.sources.tables.values import numbers

MOST_WINDOWS = 50_000_000
INSTANT_S = 0.01  # what a label of a single frame, which ends as it starts, is taken to last
LABEL_COLUMNS = {
    "file": ["file"],
    "start_s": ["starts"],
    "end_s": ["ends"],
    "kind": ["kind", "kinds", "label", "type", "class", "category"],
}
UNSURE_WORDS = {"unsure", "notsure", "uncertain", "unclear", "doubtful", "ambiguous", "maybe", "possibly", "perhaps"}
IGNORED_WORDS = {"ignore", "ignored", "dontcare", "skip", "exclude", "excluded"}
NORMAL_WORDS = {"normal", "ok", "none", "nothing", "noincident", "negative", "falsealarm", "falsepositive"}
UNCLEAR_WORDS = {"unknown", "na", "tbd", "todo", "no", "false"}
LIKE_A_WORD = 0.8  # difflib's ratio, from which a kind may be a slip of the keys


@dataclass(frozen=True)
class Evaluation:
    figures: dict[str, Any]
    roc: ndarray  # (n, 2): the shares of normal and of incident windows flagged


def read_labels(path: Path) -> pd.DataFrame:
    """Columns file, start_s, end_s and kind, which is "unsure", "normal" or the name of a kind of incident."""
    try:
        with naming_damage():
            table = _label_columns(path).dropna(how="all").reindex(columns=list(LABEL_COLUMNS))
        labels = pd.DataFrame({name: table[name].astype("string").fillna("").str.strip() for name in ("file", "kind")})
        labels["start_s"], labels["end_s"] = (numbers(table[name], name) for name in ("start_s", "end_s"))
        if len(bad := labels[~(labels.start_s <= labels.end_s) | (labels.file == "")]):
            raise InputError(f"label {bad.index[0] + 1} needs a file, and a start that is not after its end")
        end_s = labels.end_s.where(labels.end_s > labels.start_s, labels.start_s + INSTANT_S)
        return labels.assign(end_s=end_s, kind=[_kind_of(text) for text in labels.kind])
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {describe(error)}") from None


def _label_columns(path: Path) -> pd.DataFrame:
    if format_of(path) == ".parquet":
        roles = _label_roles(parquet.read_header(path))
        table = parquet.read_columns(path, roles.values())
    elif "".join(lines := first_lines(path)).strip():
        text = TextTable.of(path, lines)
        roles = _label_roles(text.header)
        table = text.read(roles.values(), [roles[role] for role in ("file", "kind") if role in roles])
    else:
        return pd.DataFrame()
    return table.rename(columns={column: role for role, column in roles.items()})


def _label_roles(header: list[str]) -> dict[str, str]:
    columns = {plain(name): name for name in header}
    found = {role: [columns[name] for name in names if name in columns] for role, names in LABEL_COLUMNS.items()}
    if not (found["file"] and found["start_s"] and found["end_s"]):
        raise InputError(f"labels need the columns file, start_s and end_s, not {', '.join(header)}")
    return {role: matches[0] for role, matches in found.items() if matches}


def _kind_of(text: str) -> str:
    """Case, spacing and punctuation do not count. A kind that may or may not be meant as an incident is refused."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    phrase = "".join(words)
    if "?" in text or phrase in UNSURE_WORDS or UNSURE_WORDS & {*words, *map("".join, pairwise(words))}:
        return "unsure"
    if phrase in NORMAL_WORDS or phrase in IGNORED_WORDS:
        return "normal" if phrase in NORMAL_WORDS else "unsure"
    misspelt = get_close_matches(phrase, ["unsure", "uncertain", "normal"], cutoff=LIKE_A_WORD)
    if phrase in UNCLEAR_WORDS or (misspelt and not phrase.endswith("normal")):
        raise InputError(f"the kind {text!r} is unclear: write unsure, normal or the name of an incident")
    return " ".join(text.casefold().split()).strip(string.punctuation + " ") or "incident"


def _owners(names: pd.Series, sources: list[str]) -> list[str]:
    """The source that each label names, by its whole path or its last parts."""
    owners = {}
    for name in names.unique():
        endings = [PureWindowsPath(spelling).parts for spelling in (name, as_text(name))]
        matches = [s for s in sources if any(PureWindowsPath(s).parts[-len(parts) :] == parts for parts in endings)]
        if len(matches) != 1:
            problem = (
                "could be several sources: give more of its path" if matches else "is not among the scored sources"
            )
            raise InputError(f"the labelled file {name!r} {problem}")
        owners[name] = matches[0]
    return [owners[name] for name in names]


def _windows(rows: pd.DataFrame, labels: pd.DataFrame, window_s: float) -> tuple[ndarray, ndarray]:
    """The top score of each analysed window, and its kind: "" if normal, and "unsure" if only grazed by a label."""
    slack = min(window_s, 1.0) / 4
    middle = (rows.start_s + rows.end_s).to_numpy() / 2
    first = np.floor(np.minimum(rows.start_s.to_numpy() + slack, middle) / window_s).astype(np.int64)
    count = np.floor(np.maximum(rows.end_s.to_numpy() - slack, middle) / window_s).astype(np.int64) - first + 1
    if count.sum() > MOST_WINDOWS:
        raise InputError(f"windows of {window_s:g} s are too many: give a longer --window")
    number = np.repeat(first - np.cumsum(count) + count, count) + np.arange(count.sum())
    top = pd.Series(np.repeat(rows.score.to_numpy(), count)).groupby(number).max()
    starts, kinds = top.index.to_numpy() * window_s, np.full(len(top), "", object)
    for kind, start_s, end_s in labels[["kind", "start_s", "end_s"]].itertuples(index=False):
        shared = np.minimum(starts + window_s, end_s) - np.maximum(starts, start_s)
        kinds[(shared > 0.002) & (kinds == "")] = "unsure"
        if kind != "unsure":
            kinds[shared >= min(window_s / 3, (end_s - start_s) / 2) - 0.002] = kind
    return top.to_numpy(), kinds


def evaluate(
    folder: str | os.PathLike[str], labels: str | os.PathLike[str], window_s: float | None = None
) -> Evaluation:
    """Judge the output files in `folder`. Sources without labels are normal throughout.

    AUROC is over windows of `window_s`, by default the usual length of a row, pooled over sources.
    """
    from sklearn.metrics import roc_auc_score, roc_curve

    try:
        rows, events = (
            pd.read_csv(Path(folder, name), dtype={"source": str}, usecols=["source", "start_s", "end_s", column])
            for name, column in (("scores.csv", "score"), ("events.csv", "raised_s"))
        )
    except ValueError as error:
        raise InputError(f"{folder}: not the output of detect ({error})") from None
    if rows.empty:
        raise InputError(f"{folder}: nothing was scored")
    table = read_labels(Path(labels))
    table["source"] = _owners(table.file, list(rows.source.unique()))
    table = table[table.kind != "normal"]
    window_s = window_s or max(round(float((rows.end_s - rows.start_s).median()), 3), 0.001)
    windows, delays, n_false = [], [], 0
    for source, own_rows in rows.groupby("source"):
        own, raised = table[table.source == source], events[events.source == source]
        windows.append(_windows(own_rows, own, window_s))
        touches = (raised.start_s.to_numpy()[:, None] < own.end_s.to_numpy()) & (
            raised.end_s.to_numpy()[:, None] > own.start_s.to_numpy()
        )
        n_false += int((~touches.any(1)).sum())
        earliest = np.where(touches, raised.raised_s.to_numpy(float)[:, None], np.inf).min(0, initial=np.inf)
        delays += np.maximum(earliest - own.start_s.to_numpy(), 0)[(own.kind != "unsure").to_numpy(bool)].tolist()
    scores, kinds = map(np.concatenate, zip(*windows, strict=True))
    normal, sure, found = kinds == "", kinds != "unsure", [delay for delay in delays if delay < np.inf]

    def auroc(chosen: ndarray) -> float | None:
        return (
            round(float(roc_auc_score(~normal[chosen], scores[chosen])), 4) if len(set(normal[chosen])) == 2 else None
        )

    hours = float(normal.sum()) * window_s / 3600
    figures = {
        "auroc": auroc(sure),
        "auroc_by_kind": {kind: auroc(normal | (kinds == kind)) for kind in sorted(set(kinds) - {"", "unsure"})},
        "window_s": window_s,
        "incidents": len(delays),
        "found": len(found),
        "recall": round(len(found) / len(delays), 4) if delays else None,
        "median_delay_s": round(float(np.median(found)), 2) if found else None,
        "false_alarms": n_false,
        "normal_hours": round(hours, 4),
        "false_alarms_per_hour": round(n_false / hours, 2) if hours else None,
    }
    curve = (
        np.column_stack(roc_curve(~normal[sure], scores[sure])[:2])
        if figures["auroc"] is not None
        else np.zeros((1, 2))
    )
    return Evaluation(figures, curve)
