import json
from pathlib import Path
from typing import Any

import click

from anom.cli import options
from anom.cli.terminal import complain, say


@click.command("info", short_help="Show what a model learnt, or how an input is read.")
@click.argument("inputs", nargs=-1, required=True, metavar="MODEL|INPUT...")
@click.option("-o", "--output", type=options.FILE, help="Where to draw what a model learnt.  [default: MODEL.html]")
@options.reading
def command(inputs: tuple[str, ...], output: Path | None, jobs: int | None, **reading: Any) -> int:
    """Print as JSON what a model learnt, and draw it on a page, or print how each input is read."""
    from anom.cli import inspection

    if len(inputs) == 1 and inspection.is_model(inputs[0]):
        page = output or Path(f"{inputs[0]}.html")
        click.echo(json.dumps(inspection.describe_model(Path(inputs[0]), page), indent=2))
        say(f"Drew what was learnt in {page}")
        return 0
    errors = []
    for record in inspection.describe_inputs(inputs, reading):
        click.echo(json.dumps(record, indent=2))
        errors += [f"{record['source']}: {record['error']}"] if record.get("error") else []
    complain(*errors)
    return int(bool(errors))
