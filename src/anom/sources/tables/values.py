"""A track table's cells as numbers and labels."""

import numpy as np
import pandas as pd
from numpy import ndarray

from anom.errors import InputError
from anom.sources.tables.detections import Labels

MOST_MISREAD = 0.01  # share of cells with digits that are no number; past it, the column is refused


def numbers(column: pd.Series, name: str) -> ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    # One stray cell, or a first decimal comma far down, leaves a whole column as text.
    text = column.astype("string").str.strip().str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
    values = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    misread = np.isnan(values) & text.str.contains(r"\d", na=False).to_numpy(bool)
    if np.count_nonzero(misread) > MOST_MISREAD * len(misread):
        raise InputError(f"column {name} holds {column[misread].iloc[0]!r}, which is not a plain number")
    return values


def labels(column: pd.Series) -> Labels:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return Labels(codes.astype(np.int32), np.asarray(values, object))
