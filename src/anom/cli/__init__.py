"""The `anom` command. Each subcommand imports what it needs only when it runs."""

import os
import sys

import click

from anom.cli import batch, demo, detect, evaluate, fit, forget, info, scan, teach, tracks, watch
from anom.cli.terminal import complain, printable
from anom.errors import InputError, OverwriteError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="anomcore")
def anom() -> None:
    """Learn what is normal for a fixed camera, and report when, where and why behaviour departs from it.

    Start with `anom demo`, or with `anom scan crowd|traffic FILES -o out` on footage of your own.
    """


for module in (demo, scan, fit, detect, teach, forget, watch, batch, tracks, evaluate, info):
    anom.add_command(module.command)


def main() -> None:
    # Set before the libraries load, so that they never start threads that would only spin.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    try:
        sys.exit(anom.main(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        click.UsageError(printable(error.format_message()), error.ctx).show()
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        complain("interrupted")
        sys.stdout.flush()
        os._exit(130)  # drafts are already cleared away, and worker threads are not worth waiting for
    except InputError as error:
        complain(*str(error).splitlines())
        sys.exit(2 if isinstance(error, OverwriteError) else 1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    sys.exit(1)
