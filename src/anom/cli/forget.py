from pathlib import Path

import click

from anom.cli import options
from anom.cli.terminal import progress_bars, say
from anom.common import forms, guard, phrases


@click.command("forget", short_help="Undo lessons that were added to a model.")
@click.argument("model", type=options.FILE)
@click.argument("lessons", type=click.IntRange(1), nargs=-1, required=True, metavar="LESSON...")
@click.option("-o", "--output", type=options.FILE, help="The model file to write.  [default: MODEL]")
@options.jobs
def command(model: Path, lessons: tuple[int, ...], output: Path | None, jobs: int | None) -> int:
    """Undo what `teach` or `fit --update` added. `anom info MODEL` lists the lessons by number."""
    from anom import load

    detector, output = load(model).set_params(n_jobs=jobs), output or model
    guard.require_writable({output: forms.MODEL})
    with progress_bars() as progress:
        detector.forget(*lessons, progress=progress)
    detector.save(output)
    say(f"Saved {output}, with {phrases.counted(len(detector.lessons_), 'lesson')} left.")
    return 0
