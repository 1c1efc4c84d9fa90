"""What `detect` and `scan` return: the analysis, with the ways to write it."""

import html
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from anom.alarms.events import EVENT_COLUMNS
from anom.common import forms, guard
from anom.common.threads import n_workers
from anom.errors import InputError
from anom.outputs import tables
from anom.outputs.clips import CLIPS, media_name, remove_stale_media, write_clips
from anom.outputs.home import Home, InSite
from anom.pipeline.result import Analysis
from anom.sources.log import printable_name

if TYPE_CHECKING:
    import pandas as pd


def output_files(folder: Path, report: bool, movements: bool = False) -> dict[Path, forms.Form]:
    names = {"scores.csv": forms.SCORES, "events.csv": forms.EVENTS, "summary.json": forms.SUMMARY}
    names |= {"movements.csv": forms.MOVEMENTS} if movements else {}
    return {folder / name: form for name, form in (names | ({"report.html": forms.PAGE} if report else {})).items()}


@dataclass(frozen=True, repr=False, eq=False)
class Result(Analysis):
    """Scores and events for each source. A notebook shows it as the report."""

    n_jobs: int | None = None  # threads for the report and the clips
    model: Path | None = None  # the file of the model that made it
    keep_model: Callable[[Path], Path] | None = None  # after `scan`: saves the model in a folder, and says where
    directory: Path = field(default_factory=Path.cwd)  # that the sources' names start from

    @property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json. Its last entries let `teach` find the model, and read the input again."""
        options = self.sources[0].recording.options
        columns = dict(options.columns) if isinstance(options.columns, Mapping) else options.columns
        return tables.summary_of(self) | {
            "model": self.model and printable_name(str(self.model)),
            "directory": printable_name(str(self.directory)),
            "reading": {"fps": options.fps and float(options.fps), "columns": columns, "stream": options.stream},
        }

    def movements_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(tables.movement_rows(self)), columns=list(tables.MOVEMENT_COLUMNS))

    def events_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([event.record() for event in self.events], columns=list(EVENT_COLUMNS))

    def scores_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(np.concatenate([source.rows for source in self.sources])).astype({"alarm": int})
        frame.insert(0, "source", np.repeat([s.log.source for s in self.sources], [len(s.rows) for s in self.sources]))
        return frame

    def report(self, backdrop: str | os.PathLike[str] | None = None, home: Home | None = None) -> str:
        """The page as HTML. `backdrop` is a picture or video to draw tracks over."""
        from anom.outputs.report.report import render_report

        return render_report(self, backdrop, home or Home(None, self.model), n_workers(self.n_jobs))

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        report: bool = True,
        clips: bool = False,
        backdrop: str | os.PathLike[str] | None = None,
        site: InSite | None = None,
    ) -> None:
        """Write the tables, summary.json and report.html, and with `clips` an MP4 of each event."""
        folder, counts = Path(folder), self.fitted.pipeline.counts
        targets = output_files(folder, report, counts)
        if clips:
            guard.require_ours({folder / CLIPS / media_name(event): forms.CLIP for event in self.events})
        with guard.replacing(targets) as (scores, events, summary, *others):
            tables.write_scores(scores, ((source.log.source, source.rows) for source in self.sources))
            tables.write_events(events, self.events)
            model = self.keep_model(folder) if self.keep_model else self.model
            # A model in the folder moves with it.
            beside = {"model": model.name} if model and model.parent.resolve() == folder.resolve() else {}
            tables.write_json(summary, self.summary | beside)
            if counts:
                tables.write_rows(others[0], tables.MOVEMENT_COLUMNS, tables.movement_rows(self))
            if report:
                home = Home(folder.absolute(), model, self.directory, clips, site)
                others[-1].write_bytes(self.report(backdrop, home).encode(errors="replace"))
        written = write_clips(self, folder / CLIPS, backdrop, n_workers(self.n_jobs)) if clips else set()
        remove_stale_media(folder / CLIPS, written)
        for path, form in output_files(folder, report=True, movements=True).items():
            if path not in targets:
                guard.remove(path, form)  # it would describe an earlier run

    def __repr__(self) -> str:
        seconds = sum(source.log.analysed_s for source in self.sources)
        return f"<Result: {len(self.events)} events in {seconds:.0f} s of {len(self.sources)} sources>"

    def _repr_html_(self) -> str:
        page = html.escape(self.report())
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:720px;border:0" srcdoc="{page}"></iframe>'


class IncompleteError(InputError):
    """Some input could not be analysed. `result` holds all that could, and says what could not."""

    def __init__(self, result: Result) -> None:
        super().__init__("\n".join(result.errors))
        self.result = result

    def __reduce__(self) -> tuple[type, tuple[Result]]:
        return type(self), (self.result,)
