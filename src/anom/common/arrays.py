"""Small array idioms that several stages share."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray


def offsets_of(lengths: ndarray) -> ndarray:
    """Where each of a series of runs starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def run_starts(*keys: ndarray) -> ndarray:
    """True wherever any of `keys` differs from its previous value, and at the start."""
    starts = np.zeros(len(keys[0]), bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def run_ends(*keys: ndarray) -> ndarray:
    """True wherever any of `keys` differs from its next value, and at the end."""
    return np.roll(run_starts(*keys), -1)


def group_max(groups: ndarray, values: ndarray, n_groups: int, empty: float = 0.0) -> ndarray:
    """The largest of `values` in each group, and at least `empty`."""
    result = np.full(n_groups, empty)
    np.maximum.at(result, groups, values.astype(float, copy=False))
    return result


def normalised(weights: ndarray, axis: int = -1) -> ndarray:
    """`weights` scaled to sum to 1 along `axis`. Zeros stay zeros."""
    return weights / np.maximum(weights.sum(axis, keepdims=True), 1e-30)


def require_shape(array: ndarray, *shape: int | None) -> None:
    """Refuse an array of another shape. None stands for any size."""
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        raise ValueError(f"an array has shape {array.shape} where {shape} is needed")


def take_or(values: ndarray, indices: ndarray, missing: float) -> ndarray:
    """`values[indices]`, with `missing` wherever an index is -1."""
    return np.append(values, values.dtype.type(missing))[indices]


def number_chosen(chosen: ndarray) -> ndarray:
    """0, 1, 2 and so on where `chosen` is true, and -1 elsewhere."""
    return np.where(chosen, np.cumsum(chosen) - 1, -1)


def ramp(values: ndarray, low: float, high: float) -> ndarray:
    """0 up to `low`, rising steadily to 1 at `high`."""
    return np.clip((values - low) / (high - low), 0, 1)


def join_records(parts: Sequence[ndarray], dtype: np.dtype) -> ndarray:
    """`np.concatenate` for arrays of records, which are copied far faster as plain bytes."""
    return np.concatenate([np.zeros(0, np.uint8), *(part.view(np.uint8) for part in parts)]).view(dtype)


def as_pairs(vectors: ndarray) -> ndarray:
    """Complex numbers x + iy as an array whose last axis is (x, y)."""
    return np.stack([vectors.real, vectors.imag], -1)


def weighted_quantile(values: ndarray, weights: ndarray, quantile: float) -> float:
    """Over all of two arrays of one shape."""
    return float(np.quantile(values.ravel(), quantile, weights=weights.ravel() + 1e-30, method="inverted_cdf"))
