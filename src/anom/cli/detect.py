from functools import partial
from pathlib import Path
from typing import Any

import click

from anom.cli import options
from anom.cli.results import run_and_save


@click.command("detect", short_help="Find events with a model.")
@click.argument("model", type=options.FILE)
@options.inputs
@options.writing
@options.alarms
@options.reading
def command(
    model: Path,
    inputs: tuple[str, ...],
    output: Path,
    clips: bool,
    no_report: bool,
    backdrop: str | None,
    **settings: Any,
) -> int:
    """Find events, and write the tables, summary.json and report.html."""
    from anom import load

    detector = load(model).set_params(n_jobs=settings.pop("jobs"))
    return run_and_save(detector, partial(detector.detect, inputs, **settings), output, clips, no_report, backdrop)
