"""A saved result, read back: which model made it, and where the input around each of its events lies."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from anom.common.phrases import counted
from anom.errors import InputError, describe
from anom.pipeline.fitted import Focus
from anom.sources.tables.layouts.files import naming_damage
from anom.sources.tables.layouts.text import TextTable, first_lines
from anom.sources.tables.values import numbers

NUMBERS = ["event", "start_s", "end_s", "peak_s", "x", "y"]
LEAD_OUT_S, LONGEST_S = 3.0, 600.0  # of an event, that is taught


@dataclass(frozen=True)
class Excerpt:
    """The input around one event."""

    number: int
    paths: list[Path]
    reading: dict[str, Any]
    focus: Focus


@dataclass(frozen=True)
class SavedResult:
    folder: Path
    summary: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            summary = json.loads((folder / "summary.json").read_bytes())
        except (OSError, ValueError):
            summary = None
        if not (isinstance(summary, dict) and "sources" in summary):
            raise InputError(f"{folder}: not the output of detect or scan: it has no summary.json that can be read")
        if "reading" not in summary:
            raise InputError(f"{folder}: an earlier version wrote it, without event numbers: run detect again")
        return cls(folder, summary)

    @property
    def model(self) -> Path | None:
        return self.summary["model"] and self.folder / self.summary["model"]

    def excerpts(self, wanted: Iterable[int], lead_in_s: float) -> Iterator[Excerpt]:
        events, sources = self._events(), self.summary["sources"]
        last_numbers = np.cumsum([source["events"] for source in sources])
        for number in dict.fromkeys(wanted):
            if number not in events or number > last_numbers[-1]:
                raise InputError(f"{self.folder}: there is no event {number} among its {counted(len(events), 'event')}")
            yield self._excerpt(number, events[number], sources[np.searchsorted(last_numbers, number)], lead_in_s)

    def _events(self) -> dict[int, dict[str, Any]]:
        """By number. The table may have been through a spreadsheet."""
        path = self.folder / "events.csv"
        try:
            with naming_damage():
                text = TextTable.of(path, first_lines(path))
                text = replace(text, header=[name.casefold() for name in text.header])
                if missing := {"kind", *NUMBERS}.difference(text.header):
                    raise InputError(f"it has no column {min(missing)}")
                table = text.read(["kind", *NUMBERS], ["kind"])
                table = table.assign(**{name: numbers(table[name], name) for name in NUMBERS}).dropna(subset="event")
                if len(bad := table[~np.isfinite(table[NUMBERS]).all(axis=1) | table.kind.isna()]):
                    raise InputError(f"event {bad.event.iloc[0]:g} lacks its kind, a time or its place")
        except (InputError, OSError) as error:
            raise InputError(f"{path}: {describe(error)}") from None
        return {int(row["event"]): row for row in table.to_dict("records")}

    def _excerpt(self, number: int, event: dict[str, Any], source: dict[str, Any], lead_in_s: float) -> Excerpt:
        start_s = max(event["start_s"], event["peak_s"] - LONGEST_S / 2) - lead_in_s
        end_s = min(event["end_s"] + LEAD_OUT_S, start_s + LONGEST_S)
        files, zero_s = source.get("files") or [{"source": source["source"], "start_s": 0.0}], 0.0
        if source["kind"] == "video":  # of a joined recording, only the files that hold the stretch
            first = max(sum(file["start_s"] <= start_s for file in files) - 1, 0)
            files = [file for file in files[first:] if file["start_s"] < end_s]
            zero_s = files[0]["start_s"]
        paths = [Path(self.summary["directory"], file["source"]) for file in files]
        for path, file in zip(paths, files, strict=True):
            if not path.exists():
                raise InputError(f"event {number}: its input, {file['source']}, is not there to be read again")
        stretch = {"start": start_s - zero_s, "duration": end_s - start_s, "join": "files" in source}
        focus = Focus(event["kind"].strip().casefold(), event["peak_s"] - zero_s, event["x"], event["y"])
        return Excerpt(number, paths, self.summary["reading"] | stretch, focus)
