"""Writing a result, and showing its top events."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from anom.cli.learnt import readiness_lines
from anom.cli.terminal import complain, printable, progress_bars, say
from anom.common import guard, phrases

if TYPE_CHECKING:
    from anom.detector import Detector
    from anom.outputs.result import Result
    from anom.sources.log import SourceLog

TOP_EVENTS = TOP_NOTES = 8


def run_and_save(
    detector: "Detector", run: Callable[..., "Result"], output: Path, clips: bool, no_report: bool, backdrop: str | None
) -> int:
    """Analyse, write whatever could be analysed, show the top events, and give the exit status."""
    from anom.outputs.drawing.scenery import read_backdrop
    from anom.outputs.result import IncompleteError, output_files
    from anom.storage.scanned import place_for_scanned_model

    if backdrop:
        read_backdrop(backdrop)  # fail before the long part
    guard.require_writable(output_files(output, not no_report, detector.pipeline_type.counts))
    with progress_bars() as progress:
        try:
            result = run(progress=progress)
        except IncompleteError as error:
            result = error.result
        # A run that read nothing at all, such as one with a mistyped name, must not replace earlier results.
        if any(s.log.analysed_s or s.log.blind_s or not s.log.error for s in result.sources) or not any(
            output.iterdir()
        ):
            progress("writing", 0, None)
            result.save(output, report=not no_report, clips=clips, backdrop=backdrop)
    if any(source.log.analysed_s or not source.log.error for source in result.sources):
        show_result(result, output / ("events.csv" if no_report else "report.html"))
        if result.keep_model:
            say(f"The model is kept in {place_for_scanned_model(output)}")
    complain(*result.errors)
    return int(bool(result.errors))


def show_result(result: "Result", written: Path) -> None:
    events = sorted(result.events, key=lambda event: -event.score)
    if events:
        from rich.console import Console
        from rich.table import Table

        names = phrases.short_names(event.file for event in events)
        table = Table("event", "score", "file", "at", "kind", "reason", box=None, pad_edge=False, header_style="bold")
        for event in events[:TOP_EVENTS]:
            cells = names[event.file], phrases.when(event.offset_s, event.start_time), event.kind, event.reason
            table.add_row(str(event.number), f"{event.score:.1f}", *map(printable, cells))
        Console(stderr=True, markup=False, emoji=False, highlight=False).print(table)
    read = [source.log for source in result.sources]
    analysed_s, blind_s = sum(log.analysed_s for log in read), sum(log.blind_s for log in read)
    causes = dict.fromkeys(kind for log in read for kind in (*log.blinded_s, *(gap.kind for gap in log.gaps)))
    blind = f", blind for {phrases.duration(blind_s)} ({', '.join(causes)})" if blind_s >= 0.5 else ""
    say(
        *input_lines(read),
        *readiness_lines(result.fitted, result.fitted.readiness(result.threshold), only_unready=True),
    )
    say(f"{phrases.counted(len(events), 'event')} in {phrases.duration(analysed_s)}{blind}: see {written}")


def input_lines(logs: list["SourceLog"]) -> list[str]:
    """What the readers had to say, short of errors."""
    notes = [f"{log.source}: {note}" for log in logs for note in log.notes]
    lines = notes[:TOP_NOTES] + [f"And {len(notes) - TOP_NOTES} more such notes."] * (len(notes) > TOP_NOTES)
    if n_dropped := sum(log.details.get("rows_dropped", 0) for log in logs):
        lines.append(
            f"Dropped {phrases.counted(n_dropped, 'row')}: repeated, or without a usable id, time or position."
        )
    return lines
