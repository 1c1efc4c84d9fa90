"""Analysing one recording of a site, in any process. Good results are never replaced by worse."""

from pathlib import Path

from anom.common import guard
from anom.outputs.home import InSite
from anom.outputs.result import IncompleteError, Result, output_files
from anom.site import records
from anom.site.folders import RECORD_NAME, Placed, read_record, read_summary
from anom.site.models import load_camera
from anom.site.records import Record, digest, stamp
from anom.sources.secrets import is_url

KEPT = "its earlier results are kept"


def analyse(placed: Placed, output: Path) -> str | None:
    """Skipped if the results are whole and nothing has changed since. Returns what went wrong."""
    camera, noted_at = placed.camera, placed.folder / RECORD_NAME
    names = records.locations(placed.recording)
    files, earlier = records.stamps(names), read_record(placed.folder) or read_summary(placed.folder)
    if earlier and earlier.purged and (len(earlier.files) > 1 or not files):
        return None if len(files) == len(names) else f"{'part of it' if files else 'it'} is missing; {KEPT}"

    settings = camera.false_alarms_per_hour, stamp(camera.mask), camera.reading, *sorted(camera.ignore)
    inputs = digest(*map(stamp, names), stamp(camera.model_path(output)), settings)
    products = output_files(placed.folder, report=True)
    if earlier and earlier.inputs == inputs and all(path.exists() and path.stat().st_size for path in products):
        worth_another_try = earlier.error and (not earlier.analysed_s or is_url(names[0]))
        is_of_0_1 = earlier.analysed_s and not earlier.span_s  # its events have no numbers to teach them by
        if not (worth_another_try or is_of_0_1):
            return earlier.error

    guard.require_writable(products | {noted_at: records.FORM})
    result = _detect(placed, output)
    (source,), log = result.sources, result.sources[0].log
    span_s = [*source.rows["start_s"][:1].tolist(), *source.rows["end_s"][-1:].tolist()]
    record = Record(
        source=placed.label,
        error=log.error,
        analysed_s=log.analysed_s,
        blind_s=log.blind_s,
        events=[event.record() for event in sorted(result.events, key=lambda event: -event.score)],
        span_s=span_s,
        start_time=log.wall_time(span_s[0]) if span_s else None,
        is_playable=source.is_playable,
        files=files,
        inputs=inputs,
    )
    if earlier and earlier.is_better_than(record):
        return f"{record.error or 'it is now empty'}; {KEPT}"
    result.save(placed.folder, site=InSite(placed.site, camera.name, placed.name))
    record.write(noted_at)
    return record.error


def _detect(placed: Placed, output: Path) -> Result:
    detector = load_camera(placed.camera, output, n_jobs=1)
    try:
        return detector.detect(placed.recording, **placed.camera.alarm_settings(detector))
    except IncompleteError as error:
        return error.result
