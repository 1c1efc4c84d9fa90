"""What `detect` and `scan` return: the analysis, with the ways to write it."""

import html
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from anom.alarms.events import EVENT_COLUMNS
from anom.common import forms, guard
from anom.common.threads import n_workers
from anom.errors import InputError
from anom.outputs import tables
from anom.outputs.clips import clip_name, remove_stale_clips, write_clips
from anom.pipeline.result import Analysis

if TYPE_CHECKING:
    import pandas as pd


def output_files(folder: Path, report: bool) -> dict[Path, forms.Form]:
    names = {"scores.csv": forms.SCORES, "events.csv": forms.EVENTS, "summary.json": forms.SUMMARY}
    return {folder / name: form for name, form in (names | ({"report.html": forms.PAGE} if report else {})).items()}


@dataclass(frozen=True, repr=False, eq=False)
class Result(Analysis):
    """Scores and events for each source. A notebook shows it as the report."""

    n_jobs: int | None = None  # threads for the report and the clips

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return tables.summary_of(self)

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
        from anom.outputs.report.report import render_report

        return render_report(self, backdrop, n_workers(self.n_jobs))

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        report: bool = True,
        clips: bool = False,
        backdrop: str | os.PathLike[str] | None = None,
    ) -> None:
        """Write scores.csv, events.csv, summary.json and report.html, and with `clips` an MP4 of each event."""
        folder = Path(folder)
        targets = output_files(folder, report)
        if clips:
            named = {folder / "clips" / clip_name(n, event): forms.CLIP for n, event in enumerate(self.events, 1)}
            guard.require_ours(named)
        with guard.replacing(targets) as (scores, events, summary, *page):
            tables.write_scores(scores, ((source.log.source, source.rows) for source in self.sources))
            tables.write_events(events, self.events)
            tables.write_json(summary, self.summary)
            for draft in page:
                draft.write_text(self.report(backdrop), encoding="utf-8")
        written = write_clips(self, folder / "clips", backdrop, n_workers(self.n_jobs)) if clips else set()
        remove_stale_clips(folder / "clips", written)
        if not report:
            guard.remove(folder / "report.html", forms.PAGE)  # it would describe an earlier run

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

    def __reduce__(self) -> tuple[type, tuple[Result]]:
        return type(self), (self.result,)
