"""One table from the chunks in which it is read, without holding it twice."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy import ndarray


def stacked(chunks: Iterable[pd.DataFrame], most_rows: int) -> pd.DataFrame:
    """Like `pd.concat`, which needs all the chunks at once and would turn categories that differ into text."""
    columns: dict[str, ndarray] = {}
    categories: dict[str, dict[str, int]] = {}
    n_rows = 0
    for chunk in chunks:
        for name, column in chunk.items():
            is_coded = isinstance(column.dtype, pd.CategoricalDtype)
            values = _codes(column, categories.setdefault(name, {})) if is_coded else column.to_numpy()
            whole = columns.get(name, values[:0])
            if name not in columns or np.result_type(whole, values) != whole.dtype:
                columns[name] = np.empty(most_rows, np.result_type(whole, values))  # spare rows take no memory
                columns[name][:n_rows] = whole[:n_rows]
            columns[name][n_rows : n_rows + len(chunk)] = values
        n_rows += len(chunk)
    filled = {name: whole[:n_rows] for name, whole in columns.items()}
    coded = {name: pd.Categorical.from_codes(filled[name], list(known)) for name, known in categories.items()}
    return pd.DataFrame(filled | coded, copy=False)


def _codes(column: pd.Series, known: dict[str, int]) -> ndarray:
    """By `known`, which gains the new categories. A blank stays -1."""
    codes = [known.setdefault(text, len(known)) for text in column.cat.categories.tolist()]
    return np.array([*codes, -1], np.int32)[column.cat.codes]
