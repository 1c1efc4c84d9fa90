from pathlib import Path

import click

from anom.cli import options
from anom.cli.terminal import complain, progress_bars, say


@click.command("batch", short_help="Analyse the recordings of a whole site.")
@click.argument("site", type=options.FILE, metavar="SITE.toml")
@options.folder
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler whose workers see the same files.")
@options.ignore
@options.jobs
def command(site: Path, output: Path, scheduler: str | None, ignore: tuple[str, ...], jobs: int | None) -> int:
    """Train and run each camera of a site, and write one index page. Run it again to resume, or to add new files."""
    import logging

    from anom.site.batch import run_site

    logging.disable()  # Dask logs a traceback for each broken connection, of which run_site tells in a line
    with progress_bars() as progress:
        errors = run_site(site, output, scheduler, jobs, progress, complain, ignore)
    say(f"See {output / 'index.html'}")
    complain(*errors)
    return int(bool(errors))
