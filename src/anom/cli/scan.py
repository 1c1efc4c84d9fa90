from functools import partial
from pathlib import Path
from typing import Any

import click

from anom.cli import options
from anom.cli.results import run_and_save


@click.command("scan", short_help="Learn from unvetted footage and find its events, in one go.")
@options.detector
@options.inputs
@options.writing
@options.learning
@options.alarms
@options.reading
def command(
    kind: str,
    inputs: tuple[str, ...],
    output: Path,
    clips: bool,
    no_report: bool,
    backdrop: str | None,
    **settings: Any,
) -> int:
    """Learn from the input itself, discounting its rare incidents, and then find them. The model is kept."""
    params = {"random_state": settings.pop("seed"), "mask": settings.pop("mask"), "n_jobs": settings.pop("jobs")}
    detector = options.new_detector(kind, settings.pop("paper"), **params)
    return run_and_save(detector, partial(detector.scan, inputs, **settings), output, clips, no_report, backdrop)
