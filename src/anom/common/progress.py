"""How long work tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]  # a task's name, how much is done, and its total if known


def silent(task: str, done: float, total: float | None) -> None:
    pass
