import json
from pathlib import Path

import click

from anom.cli import options
from anom.cli.terminal import say


@click.command("evaluate", short_help="Judge results against labelled intervals.")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), metavar="DIR")
@click.option("--labels", type=options.FILE, required=True, help="A CSV of file, start_s, end_s and optionally kind.")
@click.option("--window", type=options.ABOVE_ZERO, metavar="SECONDS", help="For AUROC.  [default: one row of scores]")
def command(folder: Path, labels: Path, window: float | None) -> int:
    """Print AUROC, recall, delay and false alarms an hour as JSON, and draw DIR/roc.svg.

    Intervals of the kind "unsure" count neither for nor against.
    """
    from anom.common import forms, guard
    from anom.evaluation import evaluate
    from anom.outputs.report import pages

    evaluation = evaluate(folder, labels, window)
    curve = pages.svg_path(pages.WIDTH * (evaluation.roc * (1, -1) + (0, 1)))
    drawing = pages.render("roc.svg", curve=curve, auroc=evaluation.figures["auroc"])
    guard.write_text(folder / "roc.svg", forms.ROC, drawing)
    click.echo(json.dumps(evaluation.figures, indent=2))
    say(f"Drew {folder / 'roc.svg'}")
    return 0
