"""A table as read from one input, before its cells become times and positions."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from anom.sources.tables.columns import Rules


@dataclass(frozen=True)
class Sheet:
    layout: str  # as `anom info` names it
    table: pd.DataFrame  # a column for each role
    roles: dict[str, str]  # role -> the input's name for that column
    header: list[str]  # all of the input's columns
    rules: Rules  # what the layout itself settles
    fps: float | None = None
    source: str = ""  # its file, if it has one

    @classmethod
    def of(cls, layout: str, table: pd.DataFrame, roles: dict[str, str], header: list[str], **rules: str) -> Self:
        """`table` has the input's own column names."""
        by_role = pd.DataFrame({role: table[column] for role, column in roles.items()}, copy=False)
        return cls(layout, by_role, roles, header, Rules(**rules))
