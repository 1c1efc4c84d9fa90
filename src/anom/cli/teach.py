import shlex
from pathlib import Path

import click

from anom.cli import options
from anom.cli.learnt import lesson_line
from anom.cli.terminal import progress_bars, say
from anom.common import forms, guard


@click.command("teach", short_help="Teach a model that some of a result's events were false alarms.")
@click.argument("folder", type=options.FOLDER, metavar="DIR")
@click.argument("events", type=click.IntRange(1), nargs=-1, required=True, metavar="EVENT...")
@click.option("-o", "--output", type=options.FILE, help="The model file to write.  [default: the model itself]")
@click.option("--model", type=options.FILE, help="The model to teach.  [default: the one that made the result]")
@options.jobs
def command(folder: Path, events: tuple[int, ...], output: Path | None, model: Path | None, jobs: int | None) -> int:
    """Keep things like these events quiet, in their places. EVENT is a number from the report or events.csv."""
    from anom import load
    from anom.outputs.saved import SavedResult

    model = model or SavedResult.read(folder).model
    if model is None:
        raise click.UsageError(f"{folder} was made by a model that was not in a file: give it with --model")
    detector, output = load(model).set_params(n_jobs=jobs), output or model
    guard.require_writable({output: forms.MODEL})
    n_before = len(detector.lessons_)
    with progress_bars() as progress:
        detector.teach(folder, *events, progress=progress)
    detector.save(output)
    lessons = detector.lessons_[n_before:]
    say(f"Saved {output}.", *map(lesson_line, lessons))
    say(f"To undo it: anom forget {shlex.join([str(output), *(str(lesson['lesson']) for lesson in lessons)])}")
    return 0
