import warnings
from pathlib import Path
from typing import Any

import click

from anom.cli import options
from anom.cli.terminal import complain, progress_bars, say
from anom.common import forms, guard, phrases
from anom.errors import InputError, InputWarning


@click.command("fit", short_help="Learn from normal footage.")
@options.detector
@options.inputs
@click.option("-o", "--output", type=options.FILE, help="The model file to write.  [default: the one to --update]")
@click.option(
    "--update", type=options.FILE, metavar="MODEL", help="Add the input to this model, as trusted to be normal."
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
    with progress_bars() as progress, warnings.catch_warnings(action="ignore", category=InputWarning):
        (detector.partial_fit if update else detector.fit)(inputs, progress=progress, **reading)
    detector.save(output)
    backed_s, rate = detector.calibration_.backed_s, detector.false_alarms_per_hour
    say(f"Saved {output}. False alarms: {rate:g} an hour, backed by {phrases.duration(backed_s)} of left-out footage.")
    if backed_s * rate < 3600:
        say(f"That rate is extrapolated: {phrases.duration(3600 / rate)} of footage or more would measure it.")
    if detector.discounted_s_:
        say(f"{phrases.duration(detector.discounted_s_)} looked like incidents, and was discounted.")
    errors = [f"{log.source}: {log.error}" for log in detector.sources_ if log.error]
    complain(*errors)
    return int(bool(errors))
