"""Small array idioms that several stages share."""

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
