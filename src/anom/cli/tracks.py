import warnings
from pathlib import Path
from typing import Any

import click

from anom.cli import options
from anom.cli.terminal import complain, progress_bars, say
from anom.common import forms, guard, phrases
from anom.errors import InputError, InputWarning


@click.command("tracks", short_help="Write the built-in tracker's table for a video.")
@options.inputs
@click.option("-o", "--output", type=options.FILE, required=True, help="The CSV file to write.")
@click.option("--model", type=options.FILE, help="A traffic model of this view, whose road, sizes and mask are used.")
@click.option("--video", type=options.FILE, help="Also write an MP4 with the tracks drawn on it.")
@options.mask
@options.reading
def command(
    inputs: tuple[str, ...],
    output: Path,
    model: Path | None,
    video: Path | None,
    mask: str | None,
    jobs: int | None,
    **reading: Any,
) -> int:
    """Track the vehicles and walkers in one video, and write a row for each five times a second."""
    from anom import TrafficCascade, load

    if model and mask:
        raise click.UsageError("a model has its own mask: give --mask to fit")
    if video and video.resolve() == output.resolve():
        raise click.UsageError("--video and -o need different files")
    guard.require_writable({output: forms.TRACKS} | ({video: forms.TRACKED_FOOTAGE} if video else {}))
    detector = load(model) if model else TrafficCascade(mask=mask)
    if not isinstance(detector, TrafficCascade):
        raise InputError(f"{model}: this is a {detector.name} model")
    with progress_bars() as progress, warnings.catch_warnings(record=True, action="always") as warned:
        tracks = detector.set_params(n_jobs=jobs).tracks(inputs, output, video=video, progress=progress, **reading)
    counts = tracks.groupby("class")["track_id"].nunique()
    found = (phrases.counted(int(counts.get(name, 0)), name) for name in ("vehicle", "pedestrian"))
    say(f"{' and '.join(found)}: see {output}{f' and {video}' if video else ''}")
    errors = [str(warning.message) for warning in warned if warning.category is InputWarning]
    complain(*errors)
    return int(bool(errors))
