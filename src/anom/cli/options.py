"""Arguments and options that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from anom.errors import InputError
from anom.sources.typed_times import moment_in, seconds_in

ABOVE_ZERO = click.FloatRange(0, 1e12, min_open=True)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

Decorator = Callable[[Any], Any]


class _Time(click.ParamType):
    name = "time"

    def __init__(self, read: Callable[[str], Any]) -> None:
        self._read = read

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._read(value)
        except InputError as error:
            self.fail(str(error), param, ctx)


def _length(text: str) -> float:
    return float(ABOVE_ZERO.convert(seconds_in(text), None, None))


def _together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


detector = click.argument("kind", type=click.Choice(["crowd", "traffic"]))
inputs = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
folder = click.option("-o", "--output", type=FOLDER, required=True, help="The folder to write to.")
jobs = click.option("--jobs", type=click.IntRange(1), help="Cores to use.  [default: all]")
false_alarms = click.option(
    "--false-alarms-per-hour",
    type=click.FloatRange(0, 3600, min_open=True),
    help="How often normal footage may raise an event.  [default: the model's, or 1]",
)
ignore = click.option(
    "--ignore", metavar="KIND", multiple=True, help="Raise no event of this kind. It may be repeated."
)
alarms = _together(false_alarms, ignore)
mask = click.option(
    "--mask", help="What to ignore: a picture that is white there, or JSON polygons in 0-1 coordinates."
)
reading = _together(
    click.option("--fps", type=ABOVE_ZERO, help="The frame rate, where the input has none or a wrong one."),
    click.option("--columns", metavar="ROLE=NAME,...", help="A table's columns, such as id=car,time=t,x=east,y=north."),
    click.option("--start", type=_Time(moment_in), help="Skip what comes before: 8, 0:08 or '2026-03-01 08:00:04'."),
    click.option("--duration", type=_Time(_length), help="Read no more than this: 90, 1:30 or '2 min'."),
    click.option("--join", is_flag=True, help="Treat the inputs as consecutive files of one recording."),
    click.option("--stream", type=click.IntRange(1), metavar="N", help="Which video stream, in a file with several."),
    click.option(
        "--source-certificate",
        type=click.Path(exists=True, dir_okay=False),
        help="A PEM file to trust for HTTPS and RTSPS: the camera's own, or its authority's.",
    ),
    jobs,
)
learning = _together(
    click.option("--paper", is_flag=True, help="Run the method as published, not the more accurate default."),
    click.option("--seed", type=click.IntRange(0, 2**31 - 100), help="For the random numbers.  [default: 0]"),
    mask,
)
writing = _together(
    folder,
    click.option("--clips", is_flag=True, help="Also write an annotated MP4 of each event."),
    click.option("--no-report", is_flag=True, help="Skip report.html."),
    click.option(
        "--backdrop", type=click.Path(exists=True, dir_okay=False), help="A picture or video to draw tracks over."
    ),
)


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def new_detector(kind: str, paper: bool, **params: Any) -> Any:
    from anom import detector_type

    detector_class: Any = detector_type(kind)
    return (detector_class.paper if paper else detector_class)(**given(**params))
