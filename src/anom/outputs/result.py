"""What `detect` and `scan` return."""

import html
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ndarray

from anom.alarms.events import EVENT_COLUMNS, Event
from anom.atomic import replacing
from anom.errors import InputError
from anom.outputs import tables
from anom.sources.inputs import Recording
from anom.sources.log import SourceLog

if TYPE_CHECKING:
    import pandas as pd

    from anom.stages import Model


@dataclass(frozen=True)
class SourceResult:
    log: SourceLog
    rows: ndarray  # start_s, end_s, score, alarm
    events: tuple[Event, ...]
    recording: Recording  # to fetch pictures of the events


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """Scores and events for each source. A notebook shows it as the report."""

    detector: str
    threshold: float
    sources: tuple[SourceResult, ...]
    model: "Model"
    backed_s: float
    view: ndarray | None = field(default=None)  # the camera's usual picture

    @property
    def events(self) -> list[Event]:
        """In order of source and time."""
        return [event for source in self.sources for event in source.events]

    @property
    def errors(self) -> list[str]:
        return [f"{source.log.source}: {source.log.error}" for source in self.sources if source.log.error]

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return {
            "detector": self.detector,
            "false_alarms_per_hour": float(f"{10**-self.threshold:.6g}"),
            "threshold": round(self.threshold, 3) + 0.0,
            "calibrated_on_s": round(self.backed_s, 1),
            "sources": [tables.log_record(part.log) | {"events": len(part.events)} for part in self.sources],
        }

    def events_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([event.record() for event in self.events], columns=list(EVENT_COLUMNS))

    def scores_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(np.concatenate([source.rows for source in self.sources])).astype({"alarm": int})
        frame.insert(0, "source", np.repeat([s.log.source for s in self.sources], [len(s.rows) for s in self.sources]))
        return frame

    def report(self, backdrop: str | os.PathLike[str] | None = None) -> str:
        """The page as HTML. `backdrop` is a picture or video to draw tracks over."""
        from anom.outputs.report import render_report

        return render_report(self, backdrop)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        report: bool = True,
        clips: bool = False,
        backdrop: str | os.PathLike[str] | None = None,
    ) -> None:
        """Write scores.csv, events.csv, summary.json and report.html, and with `clips` an MP4 of each event."""
        from anom.outputs.clips import remove_stale_clips, write_clips

        folder = Path(folder)
        targets = [folder / name for name in ("scores.csv", "events.csv", "summary.json", "report.html")]
        with replacing(*targets[: 3 + report]) as drafts:
            tables.write_scores(drafts[0], ((source.log.source, source.rows) for source in self.sources))
            tables.write_events(drafts[1], self.events)
            tables.write_json(drafts[2], self.summary)
            if report:
                drafts[3].write_text(self.report(backdrop), encoding="utf-8")
        remove_stale_clips(folder / "clips", write_clips(self, folder / "clips", backdrop) if clips else set())
        if not report:
            targets[3].unlink(missing_ok=True)  # it would describe an earlier run

    def __repr__(self) -> str:
        seconds = sum(source.log.analysed_s for source in self.sources)
        return f"<Result: {len(self.events)} events in {seconds:.0f} s of {len(self.sources)} sources>"

    def _repr_html_(self) -> str:
        page = html.escape(self.report())
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:640px;border:0" srcdoc="{page}"></iframe>'


class IncompleteError(InputError):
    """Some input could not be analysed. `result` holds all that could, and says what could not."""

    def __init__(self, result: Result) -> None:
        super().__init__("\n".join(result.errors))
        self.result = result
