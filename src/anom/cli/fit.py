import shlex
import warnings
from pathlib import Path
from typing import Any

import click

from anom.cli import options
from anom.cli.learnt import backing_lines, cost_lines, lesson_line, readiness_lines
from anom.cli.results import input_lines
from anom.cli.terminal import complain, progress_bars, say
from anom.common import forms, guard
from anom.errors import InputError, InputWarning


@click.command("fit", short_help="Learn from normal footage.")
@options.detector
@options.inputs
@click.option("-o", "--output", type=options.FILE, help="The model file to write.  [default: the one to --update]")
@click.option(
    "--update",
    type=options.FILE,
    metavar="MODEL",
    help="Add the input to this model as a lesson: it is trusted to be normal.",
)
@options.learning
@options.false_alarms
@options.reading
def command(
    kind: str,
    inputs: tuple[str, ...],
    output: Path | None,
    update: Path | None,
    paper: bool,
    seed: int | None,
    mask: str | None,
    false_alarms_per_hour: float | None,
    jobs: int | None,
    **reading: Any,
) -> int:
    """Learn from footage that is normal but for a few incidents.

    INPUT is a video, folder, glob or camera URL, or for traffic also a track table.
    """
    from anom import load
    from anom.alarms.calibration import threshold_for

    output = output or update
    if output is None or (paper and update):
        raise click.UsageError("--paper cannot change an existing model" if output else "give the model file with -o")
    guard.require_writable({output: forms.MODEL})
    params = {"random_state": seed, "mask": mask, "false_alarms_per_hour": false_alarms_per_hour, "n_jobs": jobs}
    detector = (
        load(update).set_params(**options.given(**params)) if update else options.new_detector(kind, paper, **params)
    )
    if detector.name != kind:
        raise InputError(f"{update}: this is a {detector.name} model")
    before = detector.fitted_ if update else None
    with progress_bars() as progress, warnings.catch_warnings(action="ignore", category=InputWarning):
        (detector.partial_fit if update else detector.fit)(inputs, progress=progress, **reading)
    detector.save(output)
    say(f"Saved {output}.", *backing_lines(detector), *readiness_lines(detector.fitted_, detector.readiness_))
    if before:
        lesson, threshold = detector.lessons_[-1], threshold_for(detector.false_alarms_per_hour)
        say(lesson_line(lesson), *cost_lines(before, detector.fitted_, threshold))
        say(f"To undo it: anom forget {shlex.quote(str(output))} {lesson['lesson']}")
    say(*input_lines(detector.sources_))
    errors = [f"{log.source}: {log.error}" for log in detector.sources_ if log.error]
    complain(*errors)
    return int(bool(errors))
