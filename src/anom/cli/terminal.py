"""Progress and messages, on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from anom.sources.secrets import redacted_text


def printable(text: str) -> str:
    """File names and ids must not steer the terminal, nor an address in the wrong place show its password."""
    return "".join(character if character.isprintable() else "?" for character in redacted_text(text))


def say(*lines: str) -> None:
    sys.stderr.write("".join(f"{printable(line)}\n" for line in lines))


def complain(*lines: str) -> None:
    say(*(f"anom: {line}" for line in lines))


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float, float | None], None]]:
    """A bar for each task under way, if a person is looking."""
    if not sys.stderr.isatty():
        yield lambda task, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    tasks: dict[str, Any] = {}
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:

        def update(task: str, done: float, total: float | None) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(printable(Path(task).name))
            bars.update(tasks[task], completed=done, total=total, visible=total is None or done < total)

        yield update
