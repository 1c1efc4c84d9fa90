"""scores.csv, events.csv, movements.csv and summary.json."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from numpy import ndarray

from anom.alarms.events import EVENT_COLUMNS, Event
from anom.pipeline.fitted import Fitted
from anom.pipeline.result import Analysis
from anom.sources.log import SourceLog

SCORE_COLUMNS = ("source", "start_s", "end_s", "score", "alarm")
MOVEMENT_COLUMNS = ("source", "start_s", "end_s", "from", "to", "class", "count", "analysed_s", "start_time")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBERS = re.compile(r"[-+]?\d+(\.\d+)?( \d+)*")


def as_text(value: Any) -> Any:
    """A spreadsheet would run a cell such as =1+1; after an apostrophe it stays text."""
    risky = isinstance(value, str) and _FORMULA.match(value) and not _NUMBERS.fullmatch(value)
    return f"'{value}" if risky else value


def write_scores(path: Path, sources: Iterable[tuple[str, ndarray]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(SCORE_COLUMNS)
        for source, rows in sources:
            name = as_text(source)
            for first in range(0, len(rows), 10_000):
                part = rows[first : first + 10_000].tolist()
                writer.writerows((name, f"{a:.3f}", f"{b:.3f}", score, int(alarm)) for a, b, score, alarm in part)


def write_events(path: Path, events: Iterable[Event]) -> None:
    write_rows(path, EVENT_COLUMNS, (event.record().values() for event in events))


def write_rows(path: Path, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(as_text, row) for row in rows)


def movement_rows(analysis: Analysis) -> Iterator[tuple[Any, ...]]:
    for source in analysis.sources:
        for start_s, end_s, movement, n_passed, analysed_s in source.counts:
            span = round(start_s, 3), round(end_s, 3)
            yield source.log.source, *span, *movement, n_passed, round(analysed_s, 1), source.log.wall_time(start_s)


def summary_of(analysis: Analysis) -> dict[str, Any]:
    return {
        "detector": analysis.fitted.pipeline.name,
        "false_alarms_per_hour": float(f"{10**-analysis.threshold:.6g}"),
        "threshold": round(analysis.threshold, 3) + 0.0,
        "ignored": sorted(analysis.ignored),
        "calibrated_on_s": round(analysis.fitted.calibration.backed_s, 1),
        "readiness": readiness_record(analysis.fitted, analysis.threshold),
        "sources": [log_record(part.log) | {"events": len(part.events)} for part in analysis.sources],
    }


def readiness_record(fitted: Fitted, threshold: float) -> dict[str, dict[str, Any]]:
    """For each kind of event: its title, whether the model is ready to see it, and if not, why."""
    return {
        kind: {"title": fitted.model.channels[kind].title, "ready": why is None, "why": why}
        for kind, why in fitted.readiness(threshold).items()
    }


def log_record(log: SourceLog) -> dict[str, Any]:
    """A source's entry in summary.json."""
    record = asdict(log) | {"start_time": log.wall_time(0)}
    return _rounded(record | log.details)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items() if key != "details"}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 3) if isinstance(value, float) else value


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
